# SPDX-License-Identifier: GPL-2.0
"""The live screen and its keys."""

import contextlib
import curses
import os
import signal
import sys
import time
from typing import Optional

from .figures import Figures
from .grid import Grid
from .source import Sample, Source
from .style import Line, Style, phrases
from .summary import totals, why_empty
from .tables import Error
from .views import VIEWS, Choice, View, find_view, usual_choice

# Python handles a signal only once curses has stopped waiting for a key.
WAIT_MS = 200
ESCAPE = 27


def attributes() -> dict[Style, int]:
    known = {Style.BOLD: curses.A_BOLD, Style.DIM: curses.A_DIM,
             Style.UNDERLINE: curses.A_UNDERLINE, Style.REVERSE: curses.A_REVERSE}
    colours = {Style.RED: curses.COLOR_RED, Style.GREEN: curses.COLOR_GREEN,
               Style.YELLOW: curses.COLOR_YELLOW, Style.CYAN: curses.COLOR_CYAN}
    with contextlib.suppress(curses.error):  # The terminal may have no colours.
        curses.use_default_colors()
        for pair, (style, colour) in enumerate(colours.items(), 1):
            curses.init_pair(pair, colour, -1)
            known[style] = curses.color_pair(pair)
    return known


class Screen:
    def __init__(self, window: "curses.window", source: Source, choice: Choice,
                 first: Sample) -> None:
        self.window = window
        self.source = source
        self.choice = choice
        self.attributes = attributes()
        self.figures = Figures(None, first)
        self.patient = False
        self.top = 0  # the number of rows that are scrolled away
        self.page = 1
        self.rows = 0

    def run(self, delay: int) -> None:
        with contextlib.suppress(curses.error):
            curses.curs_set(0)
        curses.set_escdelay(WAIT_MS)
        while True:
            self.draw()
            key = self.wait_for_key(self.figures.now.time + delay)
            if key in (ord("q"), ord("Q")):
                return
            if key is not None:
                self.press(key)
            if time.monotonic() >= self.figures.now.time + delay:
                self.take_sample()

    def take_sample(self) -> None:
        # Whoever watches a carried copy is likely to load it again, so the screen waits.
        before = self.figures.now
        self.patient |= any(copy.carried for copy in before.copies)
        self.figures = Figures(before, self.source.sample(self.choice.view.name, self.patient))

    def wait_for_key(self, deadline: float) -> Optional[int]:
        self.window.timeout(WAIT_MS)
        while True:
            key = self.window.getch()
            if key != curses.ERR:
                return key
            if not sys.stdin.isatty():
                raise Error("the terminal has gone")
            if time.monotonic() >= deadline:
                return None

    def skip_sequence(self) -> None:
        """Drop a key that terminfo does not know, whose digits and letters would act as keys."""
        key = self.window.getch()
        if key in (ord("["), ord("O")):
            while ord(" ") <= self.window.getch() < ord("@"):
                pass
        elif key != curses.ERR:
            curses.ungetch(key)

    def press(self, key: int) -> None:
        moves = {ord("j"): 1, curses.KEY_DOWN: 1, ord("k"): -1, curses.KEY_UP: -1,
                 curses.KEY_NPAGE: self.page, curses.KEY_PPAGE: -self.page,
                 ord("G"): self.rows, curses.KEY_END: self.rows,
                 ord("g"): -self.rows, curses.KEY_HOME: -self.rows}
        view = find_view(chr(key))
        column = self.choice.view.column(chr(key))
        if key in moves:
            self.top += moves[key]
        elif key == ESCAPE:
            self.skip_sequence()
        elif key == ord(" "):
            self.take_sample()
        elif key == ord("\t"):
            self.go_to(VIEWS[(VIEWS.index(self.choice.view) + 1) % len(VIEWS)])
        elif view:
            self.go_to(view)
        elif column:
            reverse = column == self.choice.sort and not self.choice.reverse
            self.choice = Choice(self.choice.view, column, reverse)
            self.top = 0

    def go_to(self, view: View) -> None:
        self.choice = usual_choice(view)
        self.top = 0
        self.take_sample()

    def footer(self) -> list[str]:
        views = [f"[{view.key} {view.name}]" if view == self.choice.view
                 else f"{view.key} {view.name}" for view in VIEWS]
        if self.rows <= self.page:
            return ["q quit", *views, "a-z sort by underline"]
        place = f"{self.top + 1}-{self.top + self.page} of {self.rows}"
        return ["q quit", place, *views, "a-z sort", "j/k scroll"]

    def draw(self) -> None:
        height, width = self.window.getmaxyx()
        grid = Grid(self.figures, self.choice, width)
        lines = totals(self.figures, width) if height >= 10 else []
        lines.append(grid.live_titles())
        self.rows = len(grid.items)
        self.page = max(height - len(lines) - 1, 1)
        self.top = max(0, min(self.top, self.rows - self.page))
        body = [grid.row(item) for item in grid.items[self.top:self.top + self.page]]
        if not body:
            body = why_empty(self.figures.now, self.choice.view.name, self.source.debugfs, width)
        self.window.erase()
        for y, line in enumerate(lines + body[:self.page]):
            self.put(y, line)
        if height > 2:
            self.put(height - 1, phrases(self.footer(), width))
        self.window.refresh()

    def put(self, y: int, line: Line) -> None:
        # curses reports an error after it has filled the last cell of the screen.
        with contextlib.suppress(curses.error):
            self.window.move(y, 0)
            for text, styles in line:
                self.window.addstr(text, sum(self.attributes.get(style, 0) for style in styles))


def choose_terminal() -> None:
    for name in (os.environ.get("TERM", ""), "vt100"):
        with contextlib.suppress(curses.error):
            curses.setupterm(name)
            os.environ["TERM"] = name
            return
    raise Error("terminfo does not know this terminal. Try: sgipool-top --once")


def watch(source: Source, choice: Choice, delay: int) -> None:
    first = source.sample(choice.view.name)
    choose_terminal()
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        curses.wrapper(lambda window: Screen(window, source, choice, first).run(delay))
    except curses.error as error:
        raise Error(f"cannot use this terminal: {error}") from None
