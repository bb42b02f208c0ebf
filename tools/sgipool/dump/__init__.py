# SPDX-License-Identifier: GPL-2.0
"""drgn helpers for sgipool, in a crash dump or a live kernel. docs/dumps.md is the guide.

Each file uses only those after it:

    command.py   the script's commands
    address.py   what an address is
    survey.py    a walk of a cache's lists: which objects are live, and what is damaged
    guard.py     guard's record of an object
    lists.py     the places where a free object can lie
    caches.py    the caches
    heap.py      a heap's blocks, entries and links
    copies.py    the copies of sgipool, and the types of each
    kernel.py    what the others need of the kernel's own structures
    macros.py    the constants that debug information lacks
"""

from .address import AddressInfo, identify
from .caches import Cache, SlabBackedError, find_cache, for_each_cache
from .copies import Copy, for_each_copy, unreadable_copies
from .guard import History
from .survey import Finding, State, Survey, check_cache, for_each_live_object

__all__ = [
    "AddressInfo",
    "Cache",
    "Copy",
    "Finding",
    "History",
    "SlabBackedError",
    "State",
    "Survey",
    "check_cache",
    "find_cache",
    "for_each_cache",
    "for_each_copy",
    "for_each_live_object",
    "identify",
    "unreadable_copies",
]
