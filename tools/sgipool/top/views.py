# SPDX-License-Identifier: GPL-2.0
"""The views, their columns, and what the user has chosen among them."""

from enum import Enum, auto
from typing import NamedTuple, Optional


class Kind(Enum):
    TEXT = auto()
    COUNT = auto()
    ALARM = auto()  # a count that should be 0
    BYTES = auto()
    SIGNED = auto()  # bytes, with a sign
    BAR = auto()
    SWITCH = auto()


class Column(NamedTuple):
    name: str
    key: str
    kind: Kind
    rank: int  # A narrow terminal loses the highest rank first.
    busy_rank: Optional[int] = None  # the rank while some row is above 0


class View(NamedTuple):
    name: str
    key: str
    sort: str
    columns: list[Column]

    def column(self, word: str) -> Optional[Column]:
        """The column with this name or key."""
        return next((c for c in self.columns if word in (c.name, c.key)), None)


NAME = Column("name", "n", Kind.TEXT, 0)
COPY = Column("copy", "p", Kind.TEXT, 1)
POOLS = [
    NAME,
    COPY,
    Column("size", "s", Kind.COUNT, 9),
    Column("live", "l", Kind.COUNT, 3),
    Column("free", "f", Kind.COUNT, 10),
    Column("allocs/s", "a", Kind.COUNT, 7),
    Column("frees/s", "e", Kind.COUNT, 13),
    Column("held", "h", Kind.BYTES, 2),
    Column("peak", "P", Kind.BYTES, 11),
    Column("releasable", "r", Kind.BYTES, 12),
    Column("saved", "v", Kind.SIGNED, 8),
    Column("full", "u", Kind.BAR, 6),
    Column("failures", "i", Kind.ALARM, 16, busy_rank=4),
    Column("module", "m", Kind.TEXT, 14),
    Column("backing", "b", Kind.TEXT, 15),
    Column("guard", "d", Kind.SWITCH, 17, busy_rank=5),
    Column("over_limit", "o", Kind.ALARM, 18),
    Column("no_memory", "y", Kind.ALARM, 19),
    Column("injected", "c", Kind.ALARM, 20),
]
FAILURES = [
    NAME,
    COPY,
    Column("failures", "i", Kind.ALARM, 2),
    Column("over_limit", "o", Kind.ALARM, 3),
    Column("no_memory", "y", Kind.ALARM, 4),
    Column("injected", "c", Kind.ALARM, 5),
    Column("live", "l", Kind.COUNT, 6),
    Column("limit", "t", Kind.COUNT, 7),
    Column("module", "m", Kind.TEXT, 8),
]
HOLDERS = [
    NAME,
    COPY,
    Column("function", "f", Kind.TEXT, 2),
    Column("module", "m", Kind.TEXT, 5),
    Column("live", "l", Kind.COUNT, 4),
    Column("bytes", "b", Kind.BYTES, 3),
]
VIEWS = [
    View("pools", "1", "held", POOLS),
    View("failures", "2", "failures", FAILURES),
    View("holders", "3", "bytes", HOLDERS),
    View("profile", "4", "bytes", HOLDERS),
]


def find_view(word: str) -> Optional[View]:
    """The view with this name or key."""
    return next((view for view in VIEWS if word in (view.name, view.key)), None)


class Choice(NamedTuple):
    """A view, and the order of its rows."""

    view: View
    sort: Column
    reverse: bool = False

    @property
    def descending(self) -> bool:
        return (self.sort.kind != Kind.TEXT) != self.reverse


def usual_choice(view: View) -> Choice:
    sort = view.column(view.sort)
    assert sort
    return Choice(view, sort)
