#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""coverage.py ROOT TARGET: merge gcov's JSON documents, one a line, into a table.

A line counts once, however many objects and runs it is part of. Fails if less
than TARGET percent of the product's lines were reached.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

PRODUCT = ("sgipool", "core/", "include/")


def merge(documents: Iterable[str], root: Path) -> dict[str, dict[int, int]]:
    """For each file of the product, how often each of its lines ran."""
    files: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for document in map(json.loads, documents):
        for source in document["files"]:
            path = Path(document["current_working_directory"], source["file"]).resolve()
            name = str(path).removeprefix(f"{root}/")
            if name.startswith(PRODUCT) and not name.endswith(".mod.c"):
                for line in source["lines"]:
                    files[name][line["line_number"]] += line["count"]
    return files


def missed(lines: dict[int, int]) -> str:
    """The runs of lines that were never reached, as in "7 12-15"."""
    runs = [list(run) for hit, run in groupby(sorted(lines), lambda n: lines[n] > 0) if not hit]
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def print_row(name: str, counts: list[int], note: str) -> float:
    reached = sum(count > 0 for count in counts)
    percent = 100 * reached / len(counts)
    print(f"{name:24} {len(counts):6} {reached:8} {percent:8.1f}  {note}".rstrip())
    return percent


def main() -> None:
    target = float(sys.argv[2])
    files = merge(sys.stdin, Path(sys.argv[1]).resolve())
    if not files:
        sys.exit("error: gcov counted no line of sgipool")
    print(f"{'file':24} {'lines':>6} {'reached':>8} {'percent':>8}  missed")
    for name, lines in sorted(files.items()):
        print_row(name, list(lines.values()), missed(lines))
    counts = [count for lines in files.values() for count in lines.values()]
    if print_row("total", counts, "") < target:
        sys.exit(f"error: that is less than {target:g}%")


if __name__ == "__main__":
    if sys.argv[1:] == ["--help"]:
        print(__doc__.strip())
        sys.exit()
    main()
