# SPDX-License-Identifier: GPL-2.0
"""The places where a free object can lie. The essay in sgipool.c describes them.

A new block's objects all start on its own list, so there is no place for those never used.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from drgn import Object
from drgn.helpers.linux.cpumask import for_each_possible_cpu
from drgn.helpers.linux.percpu import per_cpu_ptr

from .caches import Cache
from .heap import Block, Heap
from .kernel import DamageError, is_locked, node_count
from .macros import DEPOT_SLOTS, REMOTE_LISTS

# A stash has the size of its cache's reserve, or for nolock calls a little more.
MOST_EXTRA_SLOTS = 4096


@dataclass(frozen=True)
class Chain:
    """Entries that are linked through themselves."""

    place: str
    head: int
    length: int | None  # if the list keeps an exact count
    busy: bool  # a CPU was changing it, so it need not add up
    heap: Heap | None = None  # or either of the cache's
    block: Block | None = None  # if it is a block's own list, whose last entry has no link


@dataclass(frozen=True)
class Array:
    """Entries that are set aside, and have no links."""

    place: str
    entries: list[int]
    busy: bool = False
    takes_slab: bool = False


def cpu_lists(heap: Heap) -> Iterator[Chain]:
    for number in for_each_possible_cpu(heap.prog):
        cpu = per_cpu_ptr(heap.object.cpus, number)
        busy = int(cpu.list.gate) == cpu.list.gate.address_  # a shut gate holds its own address
        length = heap.batch - int(cpu.list.room)
        yield Chain(f"list of CPU {number}", int(cpu.list.head), length, busy, heap)
        if cpu.spare:
            yield Chain(f"spare batch of CPU {number}", int(cpu.spare), heap.batch, busy, heap)
        if not heap.object.remotes:
            continue
        for i in range(min(node_count(heap.prog), REMOTE_LISTS)):
            remote = per_cpu_ptr(heap.object.remotes, number)[i]
            if remote.length:
                place = f"remote list of CPU {number} for node {int(remote.nid)}"
                yield Chain(place, int(remote.head), int(remote.length), busy, heap)


def node_lists(heap: Heap) -> Iterator[Chain]:
    for node in heap.nodes:
        depot, pages, nid = node.depot, node.pages, int(node.nid)
        for i in range(min(int(depot.length), DEPOT_SLOTS)):
            head = int(depot.ring[(int(depot.oldest) + i) % DEPOT_SLOTS].starts[0])
            yield Chain(f"depot of node {nid}", head, heap.batch, is_locked(depot.lock), heap)
        length = int(pages.inbox_length)
        yield Chain(f"inbox of node {nid}", int(pages.inbox), length, is_locked(pages.lock), heap)


def block_lists(heap: Heap) -> Iterator[Chain]:
    for block in list(heap.blocks.values()):
        if block.length:
            place, busy = f"list of block {block.start:#x}", is_locked(block.node.pages.lock)
            yield Chain(place, block.head, block.length, busy, heap, block)


def quarantine(heap: Heap) -> Iterator[Array]:
    ring = heap.object.quarantine
    if ring:
        size = len(ring.objects)
        numbers = range(min(int(ring.entered - ring.left), size))
        entries = [int(ring.objects[(ring.left + i) % size]) for i in numbers]
        yield Array("quarantine", entries, is_locked(ring.lock))


def stashed(cache: Cache, stash: Object) -> list[int]:
    """Each slot changes atomically, so the slots are right even when the counters are not."""
    if stash.size > cache.object.args.reserve + MOST_EXTRA_SLOTS:
        raise DamageError("a stash's size is impossible")
    slots = (int(stash.slots[i]) for i in range(stash.size))
    return [entry for entry in slots if entry]


def feature_lists(cache: Cache) -> Iterator[Chain | Array]:
    if cache.object.reserve:
        reserve = cache.copy.pointer("struct sgipool_reserve", cache.object.reserve)
        yield Array("reserve", stashed(cache, reserve.stash), takes_slab=True)
    if cache.object.nolock:
        nolock = cache.copy.pointer("struct sgipool_nolock", cache.object.nolock)
        yield Array("nolock stash", stashed(cache, nolock.stash))
        yield Chain("deferred list", int(nolock.deferred.head), None, False)


def rcu_lists(cache: Cache) -> Iterator[tuple[str, int]]:
    """Yield each place with its first rcu_head.

    A job that a worker has begun is left out, since only the worker knows how far it has got.
    """
    rcu = cache.copy.pointer("struct sgipool_rcu", cache.object.rcu)
    for number in for_each_possible_cpu(cache.copy.prog):
        cpu = per_cpu_ptr(rcu.cpus, number)
        yield f"RCU list of CPU {number}", int(cpu.list)
        yield f"RCU job of CPU {number}", int(cpu.job.first)
