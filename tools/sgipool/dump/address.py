# SPDX-License-Identifier: GPL-2.0
"""What an address is."""

from __future__ import annotations

from dataclasses import dataclass

from drgn import FaultError, IntegerLike, Program

from .caches import Cache
from .copies import for_each_copy
from .guard import History, read_history
from .kernel import ORPHAN_MARKS, POOL_MARKS, for_each_module, marked_page, module_contains, text
from .macros import OPEN
from .survey import State, Survey


@dataclass(frozen=True)
class AddressInfo:
    """An address in one of sgipool's pages. A member is None if it does not apply."""

    description: str
    cache: Cache | None = None
    object: int | None = None  # where the object starts
    state: State | None = None
    place: str | None = None  # the list that has it
    history: History | None = None  # if it is guarded


def identify(prog: Program, address: IntegerLike) -> AddressInfo | None:
    """Say what any address is. For one outside sgipool's pages, as slab memory is, return None."""
    address = address.__index__()
    if marked_page(prog, address, ORPHAN_MARKS):
        return AddressInfo("in a page that a destroyed cache has left behind with a leak")
    page = marked_page(prog, address, POOL_MARKS)
    if page is None:
        return None
    owner = int(page.private) - OPEN
    try:
        identity = prog.read_word(owner)
        for copy in for_each_copy(prog):
            if copy.identity == identity:
                node = copy.pointer("struct sgipool_owner", owner).node
                heap = copy.pointer("struct sgipool_heap", node.heap)
                return identify_in(Survey(Cache(copy, heap.cache)), address)
    except FaultError as error:
        return AddressInfo(f"in a pool page whose owner cannot be read: {error}")
    for module in for_each_module(prog):
        if module_contains(module, identity):
            return AddressInfo(f"in a pool page of {text(module.name)}, which cannot be read")
    return AddressInfo("in a pool page of no module")


def identify_in(survey: Survey, address: int) -> AddressInfo:
    cache = survey.cache
    for heap in survey.heaps:
        entry = heap.entry_around(address)
        start = entry and heap.object_of(entry)
        if not entry or not start:
            continue
        state, place = survey.state(heap, entry), survey.places.get(entry)
        description = (
            f"at offset {address - start} of object {start:#x} of {cache.copy.name} {cache.name}, "
            f"size {cache.size}, {state.value}"
        )
        if state is not State.LIVE:
            description += f", in the {place}" if place else ", but no list leads to it"
        history = read_history(cache.copy, entry) if heap.is_guarded else None
        return AddressInfo(description, cache, start, state, place, history)
    return AddressInfo(f"in a page of {cache.copy.name} {cache.name}, but in no object", cache)
