# SPDX-License-Identifier: GPL-2.0
"""Work out a view's rows, and the totals, from the last two samples."""

import math
import re
from typing import Optional, Union

from .source import Copy, Sample
from .tables import Row
from .views import Choice, Kind

Figure = Union[float, str, None]
# A row of a view, by the names of its columns.
Item = dict[str, Figure]


def number(item: Item, column: str) -> float:
    """The figure, for a sum: a dash adds nothing."""
    figure = item.get(column)
    return figure if isinstance(figure, (int, float)) else 0


def is_unused(item: Item) -> bool:
    return item.get("held") == 0 and item["live"] == 0 and not item["allocs/s"]


def natural(name: str) -> str:
    """Pad the numbers in a name, so that class:8 sorts before class:16."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(10), name)


def fallbacks(copy: Copy) -> int:
    return sum(row.count("allocs") for row in copy.tables["fallback"])


class Figures:
    def __init__(self, before: Optional[Sample], now: Sample) -> None:
        self.now = now
        self.seconds = now.time - before.time if before else 0
        self.pools: list[Item] = []
        self.allocs = self.fallbacks = 0
        earlier = {copy.folder: copy for copy in before.copies} if before else {}
        for copy in now.copies:
            self.add_copy(copy, earlier.get(copy.folder))

    def add_copy(self, copy: Copy, earlier: Optional[Copy]) -> None:
        # A count that went back belongs to a new copy, or a new cache, with an old name.
        self.fallbacks += fallbacks(copy)
        if earlier and fallbacks(earlier) <= fallbacks(copy):
            self.fallbacks -= fallbacks(earlier)
        old_rows = dict(earlier.pools()) if earlier else {}
        for key, row in copy.pools():
            old = old_rows.get(key)
            if not old or old.count("allocs") > row.count("allocs"):
                old = Row(allocs=0, live=0)
            self.add_pool(copy, row, old)

    def add_pool(self, copy: Copy, row: Row, old: Row) -> None:
        allocs = row.count("allocs") - old.count("allocs")
        live, old_live = row.number("live"), old.number("live")
        item: Item = {**row, "copy": copy.host, "guard": copy.guarded(row)}
        item["limit"] = row.number("limit") or None
        item["allocs/s"] = None if row["allocs"] is None else self.rate(allocs)
        if live is not None and old_live is not None:
            item["frees/s"] = self.rate(allocs - (live - old_live))
        if live is not None and row["held"] and live + row.count("free"):
            item["full"] = live / (live + row.count("free"))
        self.allocs += allocs
        self.pools.append(item)

    def rate(self, change: int) -> Optional[float]:
        return max(change, 0) / self.seconds if self.seconds else None

    def total(self, column: str) -> float:
        return sum(number(item, column) for item in self.pools)

    def knows(self, column: str) -> bool:
        return any(item.get(column) is not None for item in self.pools)

    def items(self, view: str) -> list[Item]:
        if view == "pools":
            return self.pools
        if view == "failures":
            return [item for item in self.pools if item["failures"]]
        return [{**row, "copy": copy.host}
                for copy in self.now.copies for row in copy.tables.get(view, [])]

    def sorted_items(self, choice: Choice) -> list[Item]:
        """Among equals, unused rows go last. The rest keep their order, and do not jump."""
        column = choice.sort.name

        def text_key(item: Item) -> str:
            text = str(item.get(column) or "-")
            return natural(text) if column == "name" else text

        def number_key(item: Item) -> float:
            return -math.inf if item.get(column) is None else number(item, column)

        items = sorted(self.items(choice.view.name), key=is_unused)
        if choice.sort.kind == Kind.TEXT:
            return sorted(items, key=text_key, reverse=choice.descending)
        return sorted(items, key=number_key, reverse=choice.descending)
