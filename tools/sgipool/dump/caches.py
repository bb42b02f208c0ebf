# SPDX-License-Identifier: GPL-2.0
"""The caches, which include the front end and its classes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from drgn import FaultError, IntegerLike, Object, Program, offsetof
from drgn.helpers.linux.cpumask import for_each_possible_cpu
from drgn.helpers.linux.percpu import per_cpu_ptr

from .copies import Copy, for_each_copy
from .heap import Heap
from .kernel import DamageError, list_nodes, text
from .macros import MODE_GUARD


class Cache:
    """One cache. Its `object` is the struct sgipool_cache *."""

    def __init__(self, copy: Copy, address: IntegerLike) -> None:
        self.copy = copy
        self.object = copy.pointer("struct sgipool_cache", address)
        self.name = text(self.object.name)
        self.module = text(self.object.module)
        self.size = int(self.object.entry.size)

    def __repr__(self) -> str:
        return f"<cache {self.name} of {self.copy.name}>"

    def heaps(self) -> list[Heap]:
        """The plain heap and then the guarded one, as far as the cache has them."""
        return [Heap(self.copy, heap) for heap in self.object.heaps if heap]

    def backing(self) -> str:
        if not self.object.heaps[0]:
            return "slab"
        return "guard" if self.object.mode & MODE_GUARD else "pool"

    def slab_cache(self) -> Object | None:
        """The struct kmem_cache * that its slab memory comes from, unless that is kmalloc()."""
        rack = self.object.backing.rack
        return rack.slab.read_() if rack else None

    def pages(self) -> int:
        return sum(int(node.pages.count) for heap in self.heaps() for node in heap.nodes)

    def live(self) -> int | None:
        """The count that debugfs shows, as in core/cache/live.c, or None if nobody keeps one."""
        plain = self.copy.pointer("struct sgipool_heap", self.object.heaps[0])
        if not plain and (self.object.backing.adopted or not self.size):
            return None
        counts = self.copy.pointer("struct sgipool_counts", self.object.counts)
        live = int(self.object.live_aside.counter)
        for cpu in for_each_possible_cpu(self.copy.prog):
            live += int(per_cpu_ptr(counts, cpu).live.a.counter)
            if plain:
                live += int(per_cpu_ptr(plain.meters, cpu).base)
                live += int(per_cpu_ptr(plain.cpus, cpu).list.room)
        return max(live, 0)

    def activity(self) -> list[int | None]:
        """Counters that change while the cache is in use, as far as they can be read."""
        counters: list[int | None] = []
        with suppress(FaultError, DamageError):
            counters.append(self.live())
            for heap in self.heaps():
                counters += [int(node.allocs.counter) for node in heap.nodes]
                for cpu in for_each_possible_cpu(self.copy.prog):
                    counters.append(int(per_cpu_ptr(heap.object.cpus, cpu).list.allocs))
        return counters


class SlabBackedError(Exception):
    """The cache has no pool pages, so only the slab allocator knows its objects."""

    def __init__(self, cache: Cache) -> None:
        slab = cache.slab_cache()
        source = "kmalloc()"
        if slab is not None:
            source = f"the slab cache {text(slab.name)}, (struct kmem_cache *){int(slab):#x}"
        super().__init__(
            f"{cache.name} is backed by {source}. Use slab_cache_for_each_allocated_object() of "
            "drgn.helpers.linux.slab, which also yields the free objects in sgipool's magazines"
        )


def caches_of(copy: Copy) -> Iterator[Cache]:
    offset = offsetof(copy.type("struct sgipool_cache"), "link")
    for link in list_nodes(copy.registry):
        yield Cache(copy, int(link) - offset)


def for_each_cache(prog: Program) -> Iterator[Cache]:
    """Yield the caches of every copy that can be read."""
    for copy in for_each_copy(prog):
        yield from caches_of(copy)


def find_cache(prog: Program, name: str, copy: str | None = None) -> Cache:
    """The cache with this name in debugfs. If several have it, `copy` must name a copy's module."""
    found = [
        cache
        for cache in for_each_cache(prog)
        if cache.name == name and copy in (None, cache.copy.name)
    ]
    if not found:
        raise LookupError(f"no cache is called {name}")
    if len(found) > 1:
        copies = ", ".join(cache.copy.name for cache in found)
        raise LookupError(f"several copies have a cache called {name}. Name one of: {copies}")
    return found[0]
