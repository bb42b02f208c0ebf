# SPDX-License-Identifier: GPL-2.0
"""A walk of all a cache's lists: which objects are live, and what is damaged.

No link is followed unless it leads to an entry that the walk has not met, so every walk ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum

from drgn import FaultError, Object, ProgramFlags, Type

from . import lists
from .caches import Cache, SlabBackedError
from .guard import record_state
from .heap import Heap
from .kernel import POOL_MARKS, DamageError, is_locked, marked_page
from .lists import Array, Chain
from .macros import RCU_GUARDED, RCU_ONE_WORD


class State(Enum):
    LIVE = "live"
    FREE = "free"
    AWAITS_RCU = "awaiting RCU"


GUARD_STATES = {"UNUSED": State.FREE, "FREED": State.FREE, "DEFERRED": State.AWAITS_RCU}

# The place of a finding about a whole heap.
HEAP = "heap"


@dataclass(frozen=True)
class Finding:
    """Something that does not add up. If the place was `busy`, that need not be damage."""

    copy: str
    cache: str
    place: str
    object: int | None
    problem: str
    busy: bool = False

    def __str__(self) -> str:
        subject = "" if self.object is None else f"object {self.object:#x} "
        excuse = " (no proof of damage: the cache was in use)" if self.busy else ""
        return f"{self.copy} {self.cache}: {self.place}: {subject}{self.problem}{excuse}"


class Survey:
    """One look at a cache. Keep it to ask about many of that cache's objects."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.prog = cache.copy.prog
        self.findings: list[Finding] = []
        self.places: dict[int, str] = {}  # of the entries that some list has
        self.heaps: list[Heap] = []
        self._awaiting_rcu: set[int] = set()

        with self._reading("heaps"):
            self.heaps = cache.heaps()
        # Busy lists go last, so that a sound list is not blamed for an entry that both lead to.
        for found in sorted(self._find_lists(), key=lambda found: found.busy):
            with self._reading(found.place, found.busy):
                if isinstance(found, Chain):
                    self._walk_chain(found)
                else:
                    self._walk_array(found)
        with self._reading("RCU lists"):
            for place, head in lists.rcu_lists(cache):
                self._walk_rcu(place, head)

    def state(self, heap: Heap, entry: int) -> State:
        if heap.is_guarded:
            return GUARD_STATES.get(record_state(self.cache.copy, entry), State.LIVE)
        if entry in self._awaiting_rcu:
            return State.AWAITS_RCU
        # No list leads to a batch that a CPU was carrying, or to what is behind a damaged link.
        if entry in self.places or heap.has_link(entry):
            return State.FREE
        return State.LIVE

    def live_addresses(self) -> Iterator[int]:
        for heap in self.heaps:
            for _, block in sorted(heap.blocks.items()):
                with self._reading(f"block {block.start:#x}"):
                    for entry, address in zip(block.entries, block.objects):
                        if self.state(heap, entry) is State.LIVE:
                            yield address

    def live_objects(self, type: str | Type) -> Iterator[Object]:
        """As for_each_live_object(). Afterwards, `findings` also has what could not be read."""
        if self.cache.backing() == "slab":
            raise SlabBackedError(self.cache)
        pointer = self.prog.pointer_type(self.prog.type(type) if isinstance(type, str) else type)
        for address in self.live_addresses():
            yield Object(self.prog, pointer, address)

    def _note(self, place: str, entry: int | None, problem: str, busy: bool = False) -> None:
        address = None
        if entry is not None and (heap := self._heap_of(entry)):
            address = heap.object_of(entry)
        cache = self.cache
        self.findings.append(Finding(cache.copy.name, cache.name, place, address, problem, busy))

    @contextmanager
    def _reading(self, place: str, busy: bool = False) -> Iterator[None]:
        """A wild pointer, or a page that the dump lacks, spoils only this part of the survey."""
        try:
            yield
        except (FaultError, DamageError) as error:
            self._note(place, None, f"cannot be read: {error}", busy)

    def _heap_of(self, entry: int) -> Heap | None:
        return next((heap for heap in self.heaps if heap.object_of(entry) is not None), None)

    def _find_lists(self) -> Iterator[Chain | Array]:
        for heap in self.heaps:
            with self._reading(HEAP):
                if lost := int(heap.object.lost.counter):
                    self._note(HEAP, None, f"has lost {lost} objects to an earlier damaged link")
                for node in heap.nodes:
                    self._find_blocks(heap, node)
            with self._reading("CPUs"):
                yield from lists.cpu_lists(heap)
            with self._reading("nodes"):
                yield from lists.node_lists(heap)
                yield from lists.block_lists(heap)
            with self._reading("quarantine"):
                yield from lists.quarantine(heap)
        with self._reading("reserve and nolock lists"):
            yield from lists.feature_lists(self.cache)

    def _find_blocks(self, heap: Heap, node: Object) -> None:
        place, busy = f"blocks of node {int(node.nid)}", is_locked(node.pages.lock)
        objects = 0
        for head in node.pages.lists:
            with self._reading(place, busy):
                for block in heap.filed_blocks(head):
                    if block is None:
                        raise DamageError("one is not this heap's")
                    objects += len(block.entries)
        if objects != int(node.pages.objects):
            self._note(place, None, f"have {objects} objects, not {int(node.pages.objects)}", busy)

    def _may_hold(self, chain: Chain, entry: int) -> Heap | None:
        """The heap of an entry, if it can be on this list."""
        heap = self._heap_of(entry)
        if chain.heap not in (None, heap) or (chain.block and entry not in chain.block.entries):
            return None
        return heap

    def _walk_chain(self, chain: Chain) -> None:
        last, problem = self._follow_chain(chain)
        if problem:
            self._note(chain.place, last, problem, chain.busy)
        # A block's tail is free, but has no link to show that by if the walk stopped short of it.
        if chain.block and chain.block.tail in chain.block.entries:
            self.places.setdefault(chain.block.tail, chain.place)

    def _follow_chain(self, chain: Chain) -> tuple[int | None, str | None]:
        """Return the last entry that belongs to the list, and what is wrong there."""
        last, count = None, 0
        entry = None if chain.head & 1 else chain.head
        while entry is not None:
            verb = "has a damaged link, to" if last else "begins at"
            heap = self._may_hold(chain, entry)
            if heap is None:
                return last, f"{verb} {entry:#x}, which is no object of this list"
            if entry in self.places:
                twice = heap.object_of(entry)
                return last, f"{verb} {twice:#x}, which is free twice: see the {self.places[entry]}"
            self.places[entry] = chain.place
            last, count = entry, count + 1
            if chain.block and count == chain.length:
                return last, None if last == chain.block.tail else "is last, but is not the tail"
            entry = heap.follow(entry)
        if chain.length not in (None, count):
            return last, f"ends the list after {count} objects, not {chain.length}"
        return last, None

    def _walk_array(self, array: Array) -> None:
        for entry in array.entries:
            if entry in self.places:
                problem = f"is free twice: see the {self.places[entry]}"
                self._note(array.place, entry, problem, array.busy)
            elif self._heap_of(entry):
                self.places[entry] = array.place
            elif not array.takes_slab or marked_page(self.prog, entry, POOL_MARKS):
                self._note(array.place, None, f"holds {entry:#x}, which is no object", array.busy)

    def _walk_rcu(self, place: str, head: int) -> None:
        """These links are plain pointers, and may lead through slab objects too."""
        seen: set[int] = set()
        last = None
        while head:
            try:
                link = self.prog.read_word(head)
            except FaultError:
                link = None
            if link is None or head in seen:
                self._note(place, last, f"has a damaged link, to {head:#x}")
                return
            seen.add(head)
            last = next(filter(None, (heap.entry_around(head) for heap in self.heaps)), None)
            if last in self.places:
                self._note(place, last, f"is free twice: see the {self.places[last]}")
                return
            if last:
                self.places[last] = place
                self._awaiting_rcu.add(last)
            head = link & ~(RCU_ONE_WORD | RCU_GUARDED)


def for_each_live_object(cache: Cache, type: str | Type) -> Iterator[Object]:
    """Yield a `type *` for each live object on the cache's pool pages.

    An object that awaits RCU has been freed, and is left out. Raises SlabBackedError for a cache
    without pool pages. It skips what it cannot read; a Survey's findings say what that was.
    """
    yield from Survey(cache).live_objects(type)


def check_running(cache: Cache) -> list[Finding]:
    """A live kernel changes the lists while they are read, so a finding must recur.

    Two readings can be wrong alike, so it is only `busy` if the cache had calls meanwhile.
    """
    before = cache.activity()
    findings = Survey(cache).findings
    if not findings:
        return []
    again = set(Survey(cache).findings)
    findings = [finding for finding in findings if finding in again]
    if cache.activity() == before:
        return findings
    # What a heap says of itself comes from no walk.
    return [found if found.place == HEAP else replace(found, busy=True) for found in findings]


def check_cache(cache: Cache) -> list[Finding]:
    """Check the free lists."""
    if cache.copy.prog.flags & ProgramFlags.IS_LIVE:
        return check_running(cache)
    return Survey(cache).findings
