# SPDX-License-Identifier: GPL-2.0
"""Fit a view's columns into a width, and write its titles and rows."""

from .figures import Figures, Item, is_unused, number
from .style import DOWN, UP, Line, Span, Style, bar, colour, shorten, show
from .views import COPY, NAME, Choice, Column, Kind


def is_flush_left(column: Column) -> bool:
    return column.kind in (Kind.TEXT, Kind.BAR)


def gap(column: Column) -> int:
    if column == NAME:
        return 0
    return 2 if is_flush_left(column) else 1


def is_of_use(column: Column, figures: Figures) -> bool:
    if column == COPY:
        return any(copy.carried for copy in figures.now.copies)
    if column.name in ("guard", "peak"):
        return figures.knows(column.name)
    return True


class Grid:
    def __init__(self, figures: Figures, choice: Choice, width: int) -> None:
        self.choice = choice
        self.items = figures.sorted_items(choice)
        self.widths = self.fit([column for column in choice.view.columns
                                if column == choice.sort or is_of_use(column, figures)], width)

    def full_width(self, column: Column) -> int:
        if column.kind == Kind.BAR:
            return 15
        if column.kind == Kind.TEXT:
            texts = [str(item.get(column.name) or "-") for item in self.items]
            return max(map(len, [column.name + UP, *texts]))
        return max(len(column.name), 6 if column.kind == Kind.SIGNED else 5)

    def rank(self, column: Column) -> int:
        if column in (NAME, self.choice.sort):
            return 0
        if column.busy_rank and any(number(item, column.name) > 0 for item in self.items):
            return column.busy_rank
        return column.rank

    def fit(self, columns: list[Column], room: int) -> dict[Column, int]:
        """Text and the bar start short, and grow into what the other columns leave."""
        wanted = {column: self.full_width(column) for column in columns}
        given = {}
        for column in sorted(columns, key=self.rank):
            share = 0.3 if column == NAME else 0.4
            take = min(wanted[column], max(10, int(room * share)))
            if column == NAME or gap(column) + take <= room:
                given[column] = min(take, room)
                room -= gap(column) + given[column]
        widths = {}
        for column in columns:
            if column in given:
                widths[column] = min(wanted[column], given[column] + room)
                room -= widths[column] - given[column]
        return widths

    def pad(self, text: str, column: Column) -> str:
        """Fill the column and the gap before it."""
        if is_flush_left(column):
            return " " * gap(column) + text.ljust(self.widths[column])
        return text.rjust(gap(column) + self.widths[column])

    def titles(self) -> Line:
        return [Span(self.pad(column.name.upper(), column), (Style.BOLD,))
                for column in self.widths]

    def live_titles(self) -> Line:
        """The sorted column has an arrow, and each column's key is underlined."""
        arrow = DOWN if self.choice.descending else UP
        line = []
        for column, width in self.widths.items():
            title = column.name.upper()
            styles: tuple[Style, ...] = (Style.REVERSE,)
            if column == self.choice.sort:
                title = title + arrow if is_flush_left(column) else arrow + title
                styles += (Style.BOLD,)
            title = self.pad(title, column)[:gap(column) + width]
            left, key, right = title.partition(column.key.upper())
            line += [Span(left, styles), Span(key, (*styles, Style.UNDERLINE)), Span(right, styles)]
        return line

    def row(self, item: Item) -> Line:
        return [span for column in self.widths for span in self.cell(item, column)]

    def cell(self, item: Item, column: Column) -> Line:
        figure = item.get(column.name)
        styles: tuple[Style, ...] = (Style.DIM,) if is_unused(item) else ()
        if isinstance(figure, str):
            return [Span(self.pad(shorten(figure, self.widths[column]), column), styles)]
        if column.kind == Kind.BAR:
            return [Span(" " * gap(column)), *bar(figure, self.widths[column])]
        if figure and (figure < 0 or column.kind == Kind.ALARM):
            styles = colour(Style.RED, Style.BOLD)
        elif figure and column.kind == Kind.SWITCH:
            styles = colour(Style.CYAN, Style.BOLD)
        return [Span(self.pad(show(figure, column.kind), column), styles)]
