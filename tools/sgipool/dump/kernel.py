# SPDX-License-Identifier: GPL-2.0
"""What the helpers need of the kernel's own structures. Every walk here ends."""

from __future__ import annotations

from collections.abc import Iterator

from drgn import FaultError, Object, Program, container_of, sizeof
from drgn.helpers.linux.mm import virt_to_page, virt_to_pfn

# The values of page->page_type that core/heap/identity.h promises: from Linux 6.12, and before it.
POOL_MARKS = (0xE0050000, 0xFFE5FFFF)
ORPHAN_MARKS = (0xE0060000, 0xFFE6FFFF)


class DamageError(Exception):
    """A structure makes no sense, so what lies behind it cannot be found."""


def text(string: Object) -> str:
    return str(string.string_(), errors="backslashreplace")


def is_locked(lock: Object) -> bool:
    """Whether somebody holds a raw_spinlock_t, or waits for it."""
    word = lock.raw_lock
    return any(lock.prog_.read(word.address_of_(), sizeof(word)))


def list_nodes(head: Object) -> Iterator[Object]:
    """Yield the nodes of a struct list_head. Unlike drgn's walk, this notices a loop."""
    seen = set()
    node = head.next.read_()
    while node != head.address_of_():
        if int(node) in seen:
            raise DamageError(f"a list_head loops at {int(node):#x}")
        seen.add(int(node))
        yield node
        node = node.next.read_()


def marked_page(prog: Program, address: int, marks: tuple[int, ...]) -> Object | None:
    """The struct page of any address, if it has one of these marks."""
    if not 0 <= int(virt_to_pfn(prog, address)) < int(prog["max_pfn"]):
        return None
    try:
        page = virt_to_page(prog, address).read_()
        return page if int(page.page_type) in marks else None
    except FaultError:
        return None


def node_count(prog: Program) -> int:
    try:
        return int(prog["nr_node_ids"])
    except KeyError:  # without NUMA it is a macro
        return 1


def for_each_module(prog: Program) -> Iterator[Object]:
    for node in list_nodes(prog["modules"]):
        yield container_of(node, "struct module", "list")


def module_contains(module: Object, address: int) -> bool:
    try:
        parts = list(module.mem)
    except AttributeError:  # before Linux 6.4
        parts = [module.core_layout]
    return any(0 <= address - int(part.base) < int(part.size) for part in parts)


def symbolize(prog: Program, address: int) -> str:
    try:
        symbol = prog.symbol(address)
    except LookupError:
        return hex(address)
    return f"{symbol.name}+{address - symbol.address:#x}"


def depot_stack(prog: Program, handle: int) -> list[int]:
    """The return addresses that the stack depot keeps for a handle, if they can be found."""
    if not handle:
        return []
    try:
        parts = Object(prog, "union handle_parts", {"handle": handle})
        if parts.type_.has_member("pool_index_plus_1"):
            pool = prog["stack_pools"][parts.pool_index_plus_1 - 1]
        elif parts.type_.has_member("pool_index"):
            pool = prog["stack_pools"][parts.pool_index]
        else:
            pool = prog["stack_slabs"][parts.slabindex]
        # The offset counts units of 16 bytes.
        stack = Object(prog, "struct stack_record", address=int(pool) + int(parts.offset) * 16)
        # A record names itself. If this one does not, the depot has changed its ways.
        if int(stack.handle.handle) != handle:
            return []
        return [int(stack.entries[i]) for i in range(stack.size)]
    except (LookupError, AttributeError, FaultError):
        return []
