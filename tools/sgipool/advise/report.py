# SPDX-License-Identifier: GPL-2.0
"""Write the report."""

import textwrap
from collections import Counter
from typing import Iterator

from . import calls, gain
from .count import Kind
from .module import Module
from .safety import Verdict


def millions(number: float) -> str:
    return f"{number / 1e6:,.2f} million"


def table(module: Module, counts: Counter[Kind], lines: dict[int, str]) -> Iterator[str]:
    totals: Counter[tuple[str, ...]] = Counter()
    for kind, objects in counts.items():
        way = gain.route(module, kind)
        source = "cache" if kind.cache else "kmalloc"
        totals[str(kind.size), "mempool" if kind.mempool else source,
               f"no: {way.obstacle}" if way.obstacle else "yes", way.switch or "-",
               module.site_name(kind.site), lines.get(kind.site, "")] += objects
    rows: list[tuple[str, ...]] = [("allocs", "size", "from", "served", "pooled by", "site", "")]
    rows += [(f"{objects:,}", *cells) for cells, objects in totals.most_common()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  ".join(cell.rjust(width) if column < 2 else cell.ljust(width)
                        for column, (cell, width) in enumerate(zip(row, widths))).rstrip()


def first_answer(module: Module, counts: Counter[Kind], lines: dict[int, str], saved: int,
                 seconds: float) -> Iterator[str]:
    yield f"{module.name}: {sum(counts.values()):,} allocations in {seconds:.2f} seconds"
    yield ""
    yield f"The header alone: {gain.worth(saved, seconds)}"
    yield f"  saves {millions(saved)} instructions, {millions(saved / seconds)} a second"
    if counts:
        yield ""
        yield from table(module, counts, lines)


def second_answer(verdicts: dict[str, Verdict]) -> Iterator[str]:
    for switch, verdict in verdicts.items():
        yield ""
        yield f"-DSGIPOOL_DROPIN_{switch}: {verdict.answer}"
        yield from (f"  {reason}" for reason in verdict.reasons)


def gaps(module: Module, counts: Counter[Kind], notes: list[str]) -> Iterator[str]:
    ran = {kind.site for kind in counts}
    idle = [module.site_name(site) for site, callee in sorted(module.callees.items())
            if calls.allocates(callee) and site not in ran]
    if idle:
        notes = [*notes, f"no allocation was seen at: {', '.join(idle)}"]
    if notes:
        yield ""
        yield "Not covered:"
    for note in notes:
        yield textwrap.fill(note, 100, initial_indent="  ", subsequent_indent="    ")
