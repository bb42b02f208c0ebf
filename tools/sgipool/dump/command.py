# SPDX-License-Identifier: GPL-2.0
"""Look at sgipool in a crash dump or a live kernel."""

import argparse
import sys

from drgn import FaultError, Program

from .address import identify
from .caches import SlabBackedError, find_cache, for_each_cache
from .copies import load_copies
from .guard import History
from .kernel import DamageError, symbolize
from .survey import Survey, check_cache

ROW = "{:<12} {:<20} {:>6} {:>9} {:>7}  {:<8} {}"


def list_caches(prog: Program, args: argparse.Namespace) -> int:
    print(ROW.format("copy", "name", "size", "live", "pages", "backing", "module"))
    for cache in for_each_cache(prog):
        try:
            live = cache.live()
            figures = ["-" if live is None else live, cache.pages()]
        except (FaultError, DamageError):
            figures = ["?", "?"]
        names = cache.copy.name, cache.name
        print(ROW.format(*names, cache.size, *figures, cache.backing(), cache.module))
    return 0


def print_history(prog: Program, history: History) -> None:
    print(f"Allocated with size {history.size} by {history.allocated_by}")
    for address in history.allocation_stack:
        print("   ", symbolize(prog, address))
    if history.freed_by:
        print("Freed by", symbolize(prog, history.freed_by))
        for address in history.free_stack:
            print("   ", symbolize(prog, address))


def describe(prog: Program, args: argparse.Namespace) -> int:
    for address in args.addresses:
        info = identify(prog, address)
        if info is None:
            print(f"{address:#x} is in no pool page.", end=" ")
            print("For slab memory, use slab_object_info() of drgn.helpers.linux.slab")
            continue
        print(f"{address:#x} is {info.description}")
        if info.history:
            print_history(prog, info.history)
    return 0


def list_objects(prog: Program, args: argparse.Namespace) -> int:
    survey = Survey(find_cache(prog, args.cache, args.copy))
    for pointer in survey.live_objects(args.type or "void"):
        print(pointer.format_(columns=100) if args.type else hex(pointer))
    for finding in survey.findings:
        if not finding.busy:
            print(f"warning: the list may be wrong: {finding}", file=sys.stderr)
    return 0


def check(prog: Program, args: argparse.Namespace) -> int:
    caches = damaged = 0
    for cache in for_each_cache(prog):
        findings = check_cache(cache)
        for finding in findings:
            print(finding)
        caches += 1
        damaged += not all(finding.busy for finding in findings)
    print(f"{caches} caches checked, {damaged} damaged")
    return 1 if damaged else 0


def address(word: str) -> int:
    value = int(word, 16)
    if not 0 <= value < 1 << 64:
        raise ValueError(word)
    return value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sgipool.dump", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("caches", help="list the caches").set_defaults(run=list_caches)

    command = commands.add_parser("address", help="say what addresses are")
    command.add_argument("addresses", nargs="+", type=address, metavar="HEX")
    command.set_defaults(run=describe)

    command = commands.add_parser("objects", help="print a cache's live objects")
    command.add_argument("cache", metavar="CACHE")
    command.add_argument("type", nargs="?", metavar="TYPE", help="without it, print addresses")
    command.add_argument("--copy", metavar="MODULE", help="the module whose copy has the cache")
    command.set_defaults(run=list_objects)

    command = commands.add_parser("check", help="check the free lists; exit with 1 for damage")
    command.set_defaults(run=check)
    return parser


def main(prog: Program, argv: list[str]) -> int:
    args = make_parser().parse_args(argv)
    try:
        copies, unreadable = load_copies(prog)
        for module, reason in unreadable.items():
            print(f"warning: leaving out the copy in {module}: {reason}", file=sys.stderr)
        if not copies:
            raise LookupError("this kernel has no copy of sgipool that can be read")
        status: int = args.run(prog, args)
    except (LookupError, SyntaxError, FaultError, DamageError, SlabBackedError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return status
