# SPDX-License-Identifier: GPL-2.0
"""Parse a table of docs/debugfs.md."""

import re
from typing import Optional, Union

# None stands for a dash: a figure that sgipool does not have.
Cell = Union[int, str, None]

TEXT = {"name", "module", "backing", "function", "reason"}
REASONS = ("over_limit", "no_memory", "injected")
COUNTS = {"size", "live", "free", "allocs", "held", "releasable", "saved", "failures", *REASONS}
# "peak" is not among them, since a module may carry a copy that is older than that column.
REQUIRED = {
    "classes": {"name"} | COUNTS,
    "caches": {"name", "module", "backing", "limit"} | COUNTS,
    "fallback": {"reason", "allocs"},
    "guard": {"name"},
    "holders": {"name", "function", "module", "live", "bytes"},
    "profile": {"name", "function", "module", "live", "bytes"},
}
NUMBERS = COUNTS | {"pages", "peak", "reserve", "limit", "bytes"}
INTEGER = re.compile(r"-?[0-9]{1,20}")


class Error(Exception):
    """Why there is nothing to show, in words for the user."""


class Row(dict[str, Cell]):
    """A row's cells, by the names of their columns."""

    def number(self, column: str) -> Optional[int]:
        cell = self.get(column)
        return cell if isinstance(cell, int) else None

    def count(self, column: str) -> int:
        """The number, for a sum: a dash adds nothing."""
        return self.number(column) or 0

    def text(self, column: str) -> str:
        return str(self.get(column) or "-")


def printable(data: bytes) -> str:
    """Escape bytes as the kernel does, so that not even a forged table can act on a terminal."""
    return re.sub(rb"[^ -~\n]", lambda match: b"\\%03o" % match[0][0], data).decode("ascii")


def parse_cell(column: str, word: str) -> Cell:
    if word == "-" and column != "name":
        return None
    if column not in TEXT and INTEGER.fullmatch(word):
        return int(word)
    if column in NUMBERS:
        raise Error(f'has "{word}" in the column "{column}"')
    return word


def parse(table: str, data: bytes) -> list[Row]:
    header, *lines = printable(data).split("\n")
    columns = header.split()
    missing = REQUIRED[table].difference(columns)
    if missing:
        raise Error(f'has no column "{min(missing)}"')
    rows = []
    for words in filter(None, map(str.split, lines)):
        if len(words) != len(columns):
            raise Error(f"has a row of {len(words)} values under {len(columns)} columns")
        rows.append(Row(zip(columns, map(parse_cell, columns, words))))
    return rows
