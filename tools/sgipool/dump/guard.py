# SPDX-License-Identifier: GPL-2.0
"""Guard's record of an object. In a guarded heap, an entry is such a record."""

from __future__ import annotations

from dataclasses import dataclass

from drgn import cast

from .copies import Copy
from .kernel import depot_stack, text


@dataclass(frozen=True)
class History:
    """An object's latest allocation and free. A stack is its return addresses, innermost first."""

    size: int
    allocated_by: str
    allocation_stack: list[int]
    freed_by: int | None
    free_stack: list[int]


def record_state(copy: Copy, entry: int) -> str:
    """UNUSED, LIVE, DEFERRED or FREED, or the number in a record that is damaged."""
    state = cast(copy.type("enum state"), copy.pointer("struct record", entry).state)
    return str(state.format_(type_name=False))


def read_history(copy: Copy, entry: int) -> History | None:
    record = copy.pointer("struct record", entry)
    state = record_state(copy, entry)
    if state == "UNUSED" or not record.holder:
        return None
    is_freed = state != "LIVE" and bool(record.freed_by)
    return History(
        size=int(record.size),
        allocated_by=f"{text(record.holder.function)} [{text(record.holder.module)}]",
        allocation_stack=depot_stack(copy.prog, int(record.allocated)),
        freed_by=int(record.freed_by) if is_freed else None,
        free_stack=depot_stack(copy.prog, int(record.freed)) if is_freed else [],
    )
