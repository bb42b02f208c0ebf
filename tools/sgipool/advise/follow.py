# SPDX-License-Identifier: GPL-2.0
"""Follow each of the module's objects to the code that frees it, without leaving the kernel.

    the module allocates --> born: a histogram notes the site under the object's address
    the module frees     --> freed: counted by site
    other code frees     --> taken: counted by site and stack
    the address is reused    the note is wiped, since a bulk free has no event

Whichever of the last three comes first uses up the note. The module's own frees are seen by
kprobes on its calls, which are just those that the drop-in header would redirect. They come
before the kernel's event for the same free, whose return address a tail call would falsify.
"""

import re
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field

from . import Error, calls, count
from .module import MACHINES, RETURN_OFFSET, Module
from .tracefs import Tracer

SETTLE_SECONDS = 2  # for RCU callbacks and workers to free what the load left
ENTRIES = 4096
# An expression reads a variable once, and then unsets it.
TAKE_NOTE = "$origin+0"


@dataclass
class Fates:
    """What became of the objects, by the site that allocated them."""

    born: Counter[int] = field(default_factory=Counter)
    freed: Counter[int] = field(default_factory=Counter)
    taken: Counter[tuple[int, str]] = field(default_factory=Counter)  # and by who freed them
    losses: list[str] = field(default_factory=list)
    doubtful: bool = False  # a free of the module's own may be among the taken

    def unseen(self) -> Counter[int]:
        """Return the objects that were not seen to be freed."""
        left = self.born - self.freed
        for (site, _), objects in self.taken.items():
            left[site] -= objects
        return +left


def freer(stack: list[str]) -> str:
    """Return the frame that called the kernel's free functions."""
    inside = False
    for frame in stack:
        if re.match(r"_*(kv?free|kmem_cache_free|kv?realloc)", frame):
            inside = True
        elif inside:
            return frame
    return "unknown code"


class Follower:
    """The events and histograms of the diagram above. It needs the module's file."""

    def __init__(self, tracer: Tracer, module: Module, objects: int) -> None:
        self.tracer, self.module, self.objects = tracer, module, objects
        self.unprobed = False
        self.notes_taken = 0
        site = "unsigned long site"
        self.born = tracer.define("s", "synthetic", "born", f"unsigned long ptr; {site}")
        self.freed = tracer.define("s", "synthetic", "freed", site)
        self.taken = tracer.define("s", "synthetic", "taken", site)
        tracer.trigger(self.born, f"keys=ptr:origin=site:size={objects}", tracer.undo)
        for event, keys in (self.born, "site"), (self.freed, "site"), \
                (self.taken, "site,stacktrace"):
            tracer.trigger(event, f"keys={keys}:size={ENTRIES}", tracer.undo)
        self.watch_own_frees()
        self.watch_other_frees()
        for event in count.EVENTS:
            # The note is used up even when this histogram is full.
            tracer.trigger(event, f"keys=ptr:wiped={TAKE_NOTE}:size=128", tracer.undo)

    def on_free(self, event: str, result: str, size: int, key: str = "ptr", only: str = "") -> None:
        """Have an event use up the note of its object, and raise "result" if there was one."""
        self.notes_taken += 1
        variable = f"site{self.notes_taken}"
        self.tracer.trigger(event, f"keys={key}:{variable}={TAKE_NOTE}:size={size}:"
                            f"onmatch({self.born.replace('/', '.')})."
                            f"trace({result.split('/')[1]},${variable}){only}", self.tracer.undo)

    def on_old_rcu_free(self, event: str, result: str, size: int) -> None:
        """Before Linux 6.3, kfree_rcu() passes the rcu_head's offset in place of the object."""
        self.on_free(event, result, size, "head-ptr", " if ptr < 4096 && head != 0")

    def watch_own_frees(self) -> None:
        assert self.module.elf
        machine = MACHINES[self.module.elf.machine]
        event = ""
        for number, (site, callee) in enumerate(self.module.callees.items()):
            if callee not in calls.FREES:
                continue
            if not self.module.may_probe(site):
                # The exit function is often the last, and no load runs it.
                self.unprobed |= (self.module.last, "cleanup_module") not in self.module.functions
                continue
            address = site - RETURN_OFFSET - machine.opcode_bytes
            pointer = machine.arguments[calls.FREES[callee]]
            head = machine.arguments[0] if callee == "kvfree_call_rcu" else "\\0"
            try:
                # An event takes a further probe by address only if its arguments differ.
                event = self.tracer.define("p", "kprobes", "own",
                                           f"{address:#x} ptr={pointer} head={head} n=\\{number}")
            except Error:
                self.unprobed = True
        if event:
            self.on_free(event, self.freed, self.objects)
            if "kvfree_call_rcu" in self.module.imports:
                self.on_old_rcu_free(event, self.freed, self.objects)

    def watch_other_frees(self) -> None:
        rcu = self.tracer.define("p", "kprobes", "rcu", "kvfree_call_rcu ptr=$arg2 head=$arg1")
        for event in "kmem/kfree", "kmem/kmem_cache_free", rcu:
            self.on_free(event, self.taken, ENTRIES)
        self.on_old_rcu_free(rcu, self.taken, ENTRIES)

    def start(self, until: ExitStack) -> None:
        """Follow the objects that are allocated until that stack is closed."""
        sources = dict.fromkeys(count.EVENTS, "call_site")
        if "mempool_alloc" in self.module.imports:
            for name, _, _ in self.module.kernel_functions("mempool_alloc(?:_noprof)?"):
                event = self.tracer.define("r1024", "kprobes", "mempool", f"{name} ptr=$retval")
                sources[event] = "__probe_ret_ip"
        for event, site in sources.items():
            # The fields pass through the histogram's entry, so each context needs its own.
            # An empty allocation returns the address 16.
            self.tracer.trigger(event, "keys=common_cpu,common_flags:size=8192:"
                                f"onmatch({event.replace('/', '.')})."
                                f"trace({self.born.split('/')[1]},ptr,{site}) "
                                f"if ptr > 16 && {count.called_from(self.module, site)}", until)

    def read(self) -> Fates:
        fates = Fates()
        for event, totals in (self.born, fates.born), (self.freed, fates.freed):
            for entry in self.tracer.read(event, "site").entries:
                totals[entry.fields["site"]] += entry.fields["hitcount"]
        for entry in self.tracer.read(self.taken, "site").entries:
            who = freer(entry.stack)
            callee = self.module.callees.get(self.module.site_of(who) or 0)
            # A mempool frees through the module's callback, and not every call takes a probe.
            if who.startswith("mempool_") or callee in calls.FREES:
                fates.freed[entry.fields["site"]] += entry.fields["hitcount"]
            else:
                who = re.sub(r"/0x\w+", "", who)
                fates.taken[entry.fields["site"], who] += entry.fields["hitcount"]
        return fates

    def finish(self) -> Fates:
        """Wait a little for the objects that are still live, and say what was lost."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while (fates := self.read()).unseen() and time.monotonic() < deadline:
            time.sleep(0.2)
        # The histogram of addresses is slow to read, and what it drops is never seen freed.
        if fates.unseen() and (dropped := self.tracer.read(self.born, "ptr").dropped):
            fates.losses.append(f"the histogram of addresses was full, and dropped {dropped:,} "
                                "objects: raise --objects, or shorten the load")
        if missed := self.tracer.missed():
            fates.losses.append(f"kprobes missed {missed:,} calls")
        lends_a_free = self.module.pointers & calls.FREES.keys()
        fates.doubtful = bool(self.unprobed or missed or lends_a_free)
        return fates
