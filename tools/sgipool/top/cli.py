# SPDX-License-Identifier: GPL-2.0
"""The options of sgipool-top, and what it prints when it is not live."""

import argparse
import os
import re
import signal
import sys
import time
from pathlib import Path

from .export import as_json, as_prometheus
from .figures import Figures
from .grid import Grid
from .screen import watch
from .source import Source
from .style import plain, with_escapes
from .summary import totals, why_empty
from .tables import Error, printable
from .views import VIEWS, Choice, View, find_view

ABOUT = """\
Show the classes and caches of sgipool.ko, and of each module that carries its
own copy of sgipool, live."""
KEYS = """\
Keys: q quits; j, k, the arrows, Page Up, Page Down, Home and End scroll;
1 to 4 and Tab change the view; space samples now. A column's key sorts by
it, and again reverses:"""


def list_keys() -> str:
    lines = [KEYS]
    for view in VIEWS:
        lines += ["", f"{view.name}, sorted by {view.sort}:"]
        cells = [f"  {column.key} {column.name:11}" for column in view.columns]
        lines += ["".join(cells[start:start + 5]).rstrip() for start in range(0, len(cells), 5)]
    return "\n".join(lines)


def view_option(word: str) -> View:
    view = find_view(word)
    if not view:
        names = " ".join(view.name for view in VIEWS)
        raise argparse.ArgumentTypeError(f"no view {word!r}. There are: {names}")
    return view


def delay_option(word: str) -> int:
    if not re.fullmatch(r"0|[1-9][0-9]{0,4}", word):
        raise argparse.ArgumentTypeError(f"the delay is 0 to 99999 whole seconds, not {word!r}")
    return int(word)


def folder_option(word: str) -> Path:
    if not word:
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return Path(word)


def parse_options() -> tuple[argparse.Namespace, Choice]:
    parser = argparse.ArgumentParser(
        prog="sgipool-top", usage="%(prog)s [OPTION]...", description=ABOUT, epilog=list_keys(),
        formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    parser.add_argument("-v", "--view", type=view_option, default="pools",
                        help="pools, failures, holders or profile; default: pools")
    parser.add_argument("-d", "--delay", type=delay_option, default=1, metavar="SECONDS",
                        help="time between samples; default: 1")
    parser.add_argument("-s", "--sort", metavar="COLUMN",
                        help="sort by this column of the view, or its key")
    parser.add_argument("-r", "--reverse", action="store_true", help="reverse the order")
    parser.add_argument("-o", "--once", action="store_true", help="print one report and exit")
    parser.add_argument("-t", "--tables", type=folder_option, metavar="FOLDER",
                        help="read the tables there, not in debugfs")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one sample as JSON and exit")
    formats.add_argument("--prometheus", action="store_true",
                         help="print one sample as Prometheus metrics and exit")
    options = parser.parse_args()
    view = options.view
    sort = view.column(view.sort if options.sort is None else options.sort)
    if not sort:
        parser.error(f"no column {options.sort!r} in the view '{view.name}'. "
                     "Try: sgipool-top --help")
    return options, Choice(view, sort, options.reverse)


def is_styled() -> bool:
    return os.isatty(1) and os.environ.get("TERM") != "dumb"


def report(source: Source, choice: Choice, delay: int) -> str:
    view = choice.view.name
    before = None
    if delay:
        before = source.sample(view)
        time.sleep(delay)
    figures = Figures(before, source.sample(view))
    width = sys.maxsize
    if os.isatty(1):
        width = os.get_terminal_size(1).columns or 80  # A serial console often has no size.
    grid = Grid(figures, choice, width)
    body = [grid.row(item) for item in grid.items]
    if not body:
        body = why_empty(figures.now, view, source.debugfs, width)
    lines = [*totals(figures, width), grid.titles(), *body]
    return "\n".join(map(with_escapes if is_styled() else plain, lines))


def write(text: str) -> None:
    """A full disk must show in the exit status, or half a file would pass for a sample."""
    try:
        with open(1, "w", encoding="utf-8", errors="replace", closefd=False) as output:
            print(text, file=output)
    except OSError as error:
        raise Error(f"cannot write: {error.strerror}") from None


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    options, choice = parse_options()
    source = Source(options.tables)
    try:
        if options.json:
            write(as_json(source.sample(choice.view.name)))
        elif options.prometheus:
            write(as_prometheus(source.sample("pools")))
        elif not options.once and is_styled() and os.isatty(0):
            watch(source, choice, options.delay)
        else:
            write(report(source, choice, options.delay))
    except Error as error:
        print("sgipool-top:", printable(os.fsencode(str(error))), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
