# SPDX-License-Identifier: GPL-2.0
"""Count the module's allocations at each site, with histograms on the kmem events."""

from collections import Counter
from typing import NamedTuple, Optional

from .module import Module
from .tracefs import Entry, Tracer

EVENTS = ("kmem/kmalloc", "kmem/kmem_cache_alloc")
ENTRIES = 8192

GFP_ZERO = 1 << 8
# __GFP_DMA, __GFP_DMA32, __GFP_RECLAIMABLE, __GFP_THISNODE and __GFP_ACCOUNT.
GFP_SPECIAL = 1 << 0 | 1 << 2 | 1 << 4 | 1 << 21 | 1 << 22


class Kind(NamedTuple):
    """Allocations that sgipool would treat alike."""

    site: int
    size: int      # as the slab allocator rounds it
    cache: bool    # or else from kmalloc()
    mempool: bool = False
    special: bool = False  # charged to a cgroup, or from a special zone or node
    zeroed: bool = False


def called_from(module: Module, field: str) -> str:
    """Return a filter for the events whose field is one of the module's sites."""
    return f"{field} > {module.start:#x} && {field} <= {module.end:#x}"


def mempool_site(module: Module, entry: Entry) -> Optional[int]:
    """Return the module's call of the mempool, unless the stack is somebody else's."""
    inside = False
    for frame in entry.stack:
        if frame.startswith("mempool_"):
            inside = True
        elif inside:
            return module.site_of(frame)
    return None


class Counts:
    """The histograms of allocations."""

    def __init__(self, tracer: Tracer, module: Module) -> None:
        self.tracer, self.module = tracer, module
        self.filters = {"call_site": called_from(module, "call_site")}
        # For a mempool's object, the event names the mempool's code. The stack tells whose it is.
        pools = module.kernel_functions(r"mempool_(?:alloc|alloc_noprof|alloc_slab|kmalloc)")
        if pools and (not module.elf or "mempool_alloc" in module.imports):
            self.filters["stacktrace"] = " || ".join(
                f"(call_site > {start:#x} && call_site <= {end:#x})" for _, start, end in pools)

    def start(self) -> None:
        for event in EVENTS:
            sums = "hitcount" if event == "kmem/kmalloc" else "accounted"
            for key, wanted in self.filters.items():
                self.tracer.trigger(event, f"keys={key},bytes_alloc,gfp_flags:vals={sums}:"
                                    f"size={ENTRIES} if ptr != 0 && bytes_alloc != 0 && ({wanted})",
                                    self.tracer.undo)

    def read(self) -> tuple[Counter[Kind], int]:
        """Return the allocations so far, and how many more the histograms had no room for."""
        counts: Counter[Kind] = Counter()
        dropped = 0
        for event in EVENTS:
            for key in self.filters:
                histogram = self.tracer.read(event, key)
                dropped += histogram.dropped
                for entry in histogram.entries:
                    kind = self.kind_of(entry, event != "kmem/kmalloc")
                    if kind:
                        counts[kind] += entry.fields["hitcount"]
        return counts, dropped

    def kind_of(self, entry: Entry, cache: bool) -> Optional[Kind]:
        site = entry.fields.get("call_site") or mempool_site(self.module, entry)
        if not site:
            return None
        flags = entry.fields["gfp_flags"]
        return Kind(site, entry.fields["bytes_alloc"], cache, mempool=bool(entry.stack),
                    special=bool(flags & GFP_SPECIAL or entry.fields.get("accounted")),
                    zeroed=bool(flags & GFP_ZERO))
