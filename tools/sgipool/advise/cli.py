# SPDX-License-Identifier: GPL-2.0
"""The command line of sgipool-advise, and the order of its steps."""

import argparse
import os
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from . import Error, gain, lines, load, report, safety
from .count import Counts, Kind
from .follow import Fates, Follower
from .module import Module, find_file
from .tracefs import Tracer

# The sizes that the kernel allows a histogram.
FEWEST_OBJECTS, MOST_OBJECTS = 1 << 7, 1 << 17
STATUS = {"safe": 0, "worth moving": 0, "a small gain": 0,
          "unsafe": 3, "not worth it": 3, "unknown": 4}


class Observation(NamedTuple):
    counts: Counter[Kind]
    fates: Fates
    seconds: float
    notes: list[str]


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError("takes a positive number below a billion")
    return int(text)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sgipool-advise", usage="%(prog)s [OPTION]... MODULE [-- COMMAND...]",
        description="Watch a loaded module's allocations while COMMAND runs, or until Ctrl-C. "
        "Then say what it would gain from sgipool's drop-in header, and whether the header's "
        "switches are safe. Needs root, but not sgipool.ko.", allow_abbrev=False)
    parser.add_argument("module", metavar="MODULE", type=lambda name: name.replace("-", "_"))
    parser.add_argument("-f", "--file", type=Path,
                        help="the module's file; default: ./MODULE.ko, or the installed one")
    parser.add_argument("-c", "--check", choices=("header", *safety.SWITCHES),
                        help="exit with that verdict: 0 for yes, 3 for no, 4 for unknown")
    parser.add_argument("-n", "--objects", type=positive, default=MOST_OBJECTS, metavar="COUNT",
                        help="how many addresses to follow; default and most: %(default)s")
    parser.add_argument("-b", "--buffer", type=positive, default=64, metavar="KIB",
                        help="each CPU's trace buffer, which events only pass through")
    split = words.index("--") if "--" in words else len(words)
    options, extra = parser.parse_known_args(words[:split])
    options.command = words[split + 1:]
    options.objects = min(max(options.objects, FEWEST_OBJECTS), MOST_OBJECTS)
    if extra and extra[0].startswith("-"):
        parser.error(f"there is no option '{extra[0]}'")
    if extra:
        parser.error("it takes one module; put -- before a command")
    if "--" in words and not options.command:
        parser.error("a command must follow --")
    return options


def open_module(options: argparse.Namespace) -> tuple[Module, str]:
    """Return the module, and why its file cannot be used, if it cannot."""
    if options.command and not shutil.which(options.command[0]):
        raise Error(f"there is no command '{options.command[0]}'")
    if not Path("/sys/module", options.module, "initstate").exists():
        raise Error(f"the module '{options.module}' is not loaded")
    if os.geteuid():
        raise Error("permission denied: only root can trace the kernel")
    module = Module(options.module, Path("/proc/kallsyms").read_text(errors="replace"))
    try:
        module.use_file(options.file or find_file(module.name))
    except Error as error:
        if options.file:
            raise
        return module, str(error)
    if any("sgipool_" in name for name in module.imports):
        raise Error(f"{module.name} uses sgipool already: sgipool-top shows its caches")
    return module, ""


def observe(module: Module, obstacle: str, options: argparse.Namespace) -> Observation:
    """Trace the load. With an obstacle, the objects are counted but not followed."""
    with load.signals_held(), ExitStack() as undo:
        tracer = Tracer(undo, options.buffer)
        if not all((tracer.root / f"{kind}_events").exists() for kind in ("kprobe", "synthetic")):
            obstacle = "the kernel needs CONFIG_KPROBE_EVENTS and CONFIG_SYNTH_EVENTS"
        counter = Counts(tracer, module)
        follower = None if obstacle else Follower(tracer, module, options.objects)
        with ExitStack() as during_load:
            if follower:
                follower.start(during_load)
            counter.start()
            if load.interrupted():
                raise Error("interrupted")
            began = time.monotonic()
            status = load.run(options.command)
            seconds = time.monotonic() - began
            counts, dropped = counter.read()
        fates = Fates(losses=[f"no object was followed, because {obstacle}"])
        if follower:
            fates = follower.finish()
    notes = [f"the command exited with {status}"] if status else []
    if dropped:
        notes.append(f"the histograms of sites were full, and dropped {dropped:,} allocations")
        fates.losses.append(notes[-1])
    return Observation(counts, fates, seconds, notes)


def advise(options: argparse.Namespace) -> int:
    module, obstacle = open_module(options)
    counts, fates, seconds, notes = observe(module, obstacle, options)
    saved = gain.saving(module, counts, gain.init_on_alloc())
    verdicts = {switch: safety.judge(switch, module, counts, fates) for switch in safety.SWITCHES}
    with load.signals_held():
        places = lines.find(module, {kind.site for kind in counts})
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    print(*report.first_answer(module, counts, places, saved, seconds),
          *report.second_answer(verdicts), *report.gaps(module, counts, notes), sep="\n")
    if options.check == "header":
        return STATUS[gain.worth(saved, seconds)]
    return STATUS[verdicts[options.check].answer] if options.check else 0


def main() -> int:
    try:
        return advise(parse(sys.argv[1:]))
    except (Error, OSError) as error:
        print(f"sgipool-advise: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
