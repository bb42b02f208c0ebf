# SPDX-License-Identifier: GPL-2.0
"""What the drop-in header would do with each kind of allocation, and what that would save."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import calls
from .count import Kind
from .module import Module

LARGEST_SERVED = 4096
LARGEST_CLASS = 128
# Instructions a second. A saving of less than SMALL in all is too little to judge by.
SMALL, LARGE = 1_000_000, 10_000_000


class Route(NamedTuple):
    """Where sgipool would send an allocation."""

    workload: str       # the row of costs.txt that is most like it, if there is one
    obstacle: str = ""  # why the header's magazines would not serve it
    switch: str = ""    # the switch that would pool it


def route(module: Module, kind: Kind) -> Route:
    callee = module.callees.get(kind.site)
    if callee and not calls.allocates(callee):
        return Route("" if kind.cache else "header-others-alloc", f"from {callee}()")
    if kind.cache and module.elf and not any(map(calls.CACHE_CREATE.fullmatch, module.imports)):
        return Route("header-foreign", "not its own cache")
    if kind.special:
        return Route("header-charged", "charged, or special flags")
    if kind.size > LARGEST_SERVED:
        return Route("header-above-4096", "too large")
    # Counts do not tell how long an object lives. This row lies between the shortest and longest.
    workload = "header-large" if kind.size > 512 else "header-256"
    if kind.cache:
        return Route(workload, switch="ALL_CACHES")
    if kind.size <= LARGEST_CLASS and not kind.mempool:
        return Route(workload, switch="KMALLOC")
    return Route(workload)


def read_costs(cleared: bool) -> dict[tuple[str, str], tuple[int, int]]:
    """Return the instructions on SLUB and on sgipool, by workload and SLUB's call."""
    costs = {}
    for line in Path(__file__).with_name("costs.txt").read_text().splitlines():
        if not line.startswith("#"):
            workload, _, call, *figures = line.split()
            slub, sgipool = figures[:2] if cleared else figures[2:]
            costs[workload, call] = int(slub), int(sgipool)
    return costs


def init_on_alloc() -> bool:
    """Does the kernel clear each object? Without its configuration, assume so, as Debian's does."""
    for word in reversed(Path("/proc/cmdline").read_text(errors="replace").split()):
        if word.startswith("init_on_alloc="):
            return word.partition("=")[2].lower().startswith(("1", "y", "t", "on"))
    with suppress(OSError):
        config = Path(f"/boot/config-{os.uname().release}").read_text()
        return "CONFIG_INIT_ON_ALLOC_DEFAULT_ON=y" in config
    return True


def saving(module: Module, counts: Counter[Kind], clears: bool) -> int:
    """Return the instructions that the header alone would save on these allocations."""
    tables = {cleared: read_costs(cleared) for cleared in (False, True)}
    total = 0
    for kind, objects in counts.items():
        way, costs = route(module, kind), tables[clears or kind.zeroed]
        if not way.workload:
            continue
        slub, sgipool = costs[way.workload, "kmem_cache"]
        # The header's benchmarks use a cache, and SLUB's kmalloc() is cheaper than that.
        if not kind.cache and not way.obstacle:
            slub -= costs["batch-256", "kmem_cache"][0] - costs["batch-256", "kmalloc"][0]
        total += objects * (slub - sgipool)
    return total


def worth(saved: int, seconds: float) -> str:
    if min(saved, saved / seconds) < SMALL:
        return "not worth it"
    return "a small gain" if saved / seconds < LARGE else "worth moving"
