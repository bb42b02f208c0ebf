# SPDX-License-Identifier: GPL-2.0
"""scripts/bench --check: hold a run to its floors, and to the published figures."""

from collections.abc import Iterator
from typing import NamedTuple

import tables
from results import RIVALS, SITES, Results, Row, Series
from targets import JUDGED_VERSION, targets

# How much dearer than its published figure a row may get.
TOLERANCE = 0.05
# These depend on where grace periods fall, and two boots of one build have differed by 22%.
UNSTEADY = ("rcu", "rcu-dropin", "header-rcu")
UNSTEADY_TOLERANCE = 0.3


class Cost(NamedTuple):
    """Names one of sgipool's figures, in a way that does not depend on the kernel's release."""

    measure: str
    row: str
    side: str

    @property
    def tolerance(self) -> float:
        return UNSTEADY_TOLERANCE if self.row.partition(",")[0] in UNSTEADY else TOLERANCE


def costs_in_row(series: Series, row: Row) -> Iterator[tuple[Cost, float]]:
    for side in sorted({"typed", *RIVALS.values()}):
        name = ", ".join(tables.label(row))
        if series.measure == "instructions" and (figure := series.cost(row, side)):
            measure = f"instructions, init_on_alloc={series.init_on_alloc:d}"
            yield Cost(measure, name, side), figure.median
        elif row.is_density and (size := series.bytes_at_once(row, side)):
            yield Cost("bytes of memory", name, side), size


def costs(results: Results) -> dict[Cost, float]:
    """The figures that a check measures. Times and idle memory vary too much to be held."""
    found: dict[Cost, float] = {}
    for series in results.of("instructions", "memory"):
        if series.version == JUDGED_VERSION:
            for row in series.rows:
                found.update(costs_in_row(series, row))
    for name, ours, _ in SITES:
        for symbol in (ours, f"{ours}_out_of_line"):
            if symbol in results.code:
                found[Cost("bytes of code", name, symbol)] = results.code[symbol]
    return found


def check_floors(results: Results, published: Results) -> tuple[int, int]:
    """Print each floor, and count those that pass and fail. One that is not held does neither."""
    judged = list(targets(results))
    failures = [target for target in judged if target.fails(published)]
    print(tables.target_table(judged, failures))
    return sum(target.is_met for target in judged), len(failures)


def check_costs(results: Results, published: Results) -> tuple[int, int]:
    """Print the published costs that the run exceeds or lacks. Count the others, and those."""
    old, new = costs(published), costs(results)
    failures = []
    for cost, was in old.items():
        now = new.get(cost)
        if now is None:
            failures.append([*cost, f"{was:.1f}", "", "not measured: FAIL"])
        elif now > was * (1 + cost.tolerance):
            failures.append([*cost, f"{was:.1f}", f"{now:.1f}", f"{now / was - 1:+.1%}: FAIL"])
    if failures:
        caption = f"Rows that are over {TOLERANCE:.0%} worse than published, or absent"
        header = [*Cost._fields, "published", "now", "verdict"]
        print(tables.table(caption, header, failures, labels=3))
    for cost in new:
        if cost not in old:
            print(f"not published, so not compared: {', '.join(cost)}")
    return len(old) - len(failures), len(failures)


def check(results: Results, published: Results) -> bool:
    if not any(series.version == JUDGED_VERSION for series in published.of("instructions")):
        raise ValueError(f"no instruction counts are published for Linux {JUDGED_VERSION}")
    if losses := tables.loss_table(results):
        print(losses)
    floors_passed, floors_failed = check_floors(results, published)
    costs_passed, costs_failed = check_costs(results, published)
    failed = floors_failed + costs_failed
    print(f"{floors_passed + costs_passed} passed, {failed} failed")
    return not failed
