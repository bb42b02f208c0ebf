# SPDX-License-Identifier: GPL-2.0
"""Judge each switch. It is safe only if the module was seen to free all that it would pool."""

from collections import Counter
from typing import NamedTuple

from . import calls, gain
from .count import Kind
from .follow import Fates
from .module import Module

SWITCHES = ("KMALLOC", "ALL_CACHES")
ALLOCATORS = {"KMALLOC": calls.KMALLOC, "ALL_CACHES": calls.CACHE_ALLOC}


class Verdict(NamedTuple):
    answer: str  # safe, unsafe or unknown
    reasons: list[str]


def judge(switch: str, module: Module, counts: Counter[Kind], fates: Fates) -> Verdict:
    sites = {kind.site for kind in counts if gain.route(module, kind).switch == switch}
    taken = [f"{module.site_name(site)}: {objects:,} freed by other code, called from {who}"
             for (site, who), objects in sorted(fates.taken.items()) if site in sites]
    if taken and not fates.doubtful:
        return Verdict("unsafe", taken)

    doubts = [f"{line}, or by the module in a way that has no probe" for line in taken]
    doubts += fates.losses
    counted = Counter[int]()
    for kind, objects in counts.items():
        counted[kind.site] += objects
    # An object that was counted but never followed is as doubtful as one that is still live.
    unseen = fates.unseen() + (counted - fates.born)
    doubts += [f"{module.site_name(site)}: {unseen[site]:,} of {counted[site]:,} "
               "not seen to be freed" for site in sorted(sites) if unseen[site]]
    if not sites:
        doubts.append("the load made no object that this switch would pool")
    # The kernel names the caller of such a function as the site, and that may be other code.
    doubts += [f"{module.site_name(site)}: a tail call, whose objects may go unseen"
               for site in sorted(module.jumps)
               if ALLOCATORS[switch].fullmatch(module.callees[site])]
    doubts += [f"it imports {name}(), which {reason}"
               for name in sorted(module.imports) if (reason := calls.risk(name))]
    if doubts:
        return Verdict("unknown", doubts)
    objects = sum(fates.freed[site] for site in sites)
    return Verdict("safe", [f"the module itself freed all {objects:,} objects"])
