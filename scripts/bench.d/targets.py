# SPDX-License-Identifier: GPL-2.0
"""What sgipool has to reach, and what it did."""

from collections.abc import Iterator
from statistics import geometric_mean
from typing import NamedTuple

from results import MIXED, RIVALS, SEVEN, SITES, SIX, UNMASKED
from results import Results, Row, Series, headline

# The most pages that sgipool may take, as a share of the rival's.
DENSITY = (
    (Row("density-mixed", MIXED), "kmalloc", 0.90),
    (Row("density-40", 40), "kmalloc", 0.65),
    (Row("density-104", 104), "kmem_cache", 1.02),
    *((Row("density-large", size), "kmem_cache", 1.02) for size in (456, 1096, 2056, 3000)),
    *((Row("density-init-once", size), "kmem_cache", 1.02) for size in (512, 4096)),
)

# For each path with the kernel's default settings: its sizes, its ratio's floor and its goal.
PATHS = (
    ("plain", (56, 64, 72), 2.8, 4),
    ("dropin", (56, 72), 2.3, 3),
    ("reserve", (56,), 2.4, 3),
    ("limit-65536", (56,), 2.4, 3),
    ("near-limit", (56,), 1.0, 1.5),
    # The first release's inline code took 57 instructions even with init_on_alloc=0.
    ("init-once", (56,), 3.5, None),
    ("typesafe", (56,), 2.4, 3),
    ("typesafe-dropin", (56,), 2.0, 2.7),
    ("rcu", (56,), 1.5, 3),
    ("from-far-node", (56,), 1.0, 2),
    ("freed-far-away", (56,), 1.0, 2),
    ("above-128", (256,), 1.0, None),
    ("above-128-dropin", (256,), 1.0, None),
    ("slab-backed", (1024,), 1.0, None),
    ("header", (56,), 2.2, 3),
    ("header-mixed", (1024,), 2.2, 3),
    ("header-256", (16, 56, 128, 256), 2.7, 4),
    ("header-8192", (16, 56, 128, 256), 2.7, 4),
    ("header-replace", (16, 56, 128, 256), 2.7, 4),
    ("header-cold", (56, 256), 1 / 1.25, 1.0),
)
# For the paths that are passed on: the most instructions that sgipool may add, and the goal.
ADDED = (
    (Row("above-4096", 8192), 30, 10),
    (Row("charged", 56), 60, 20),
    (Row("charged-dropin", 56), 60, 20),
    (Row("header-others-free", 56), 110, 30),
    (Row("header-others-alloc", 56), 110, 30),
    (Row("header-foreign", 56), 70, 15),
    (Row("header-above-4096", 8192), 70, 15),
    (Row("header-charged", 56), 110, 15),
    (Row("header-cgroup", 56), 110, 15),
)
# Floors that sgipool misses, as docs/performance.md says. A check fails only beyond these figures.
KNOWN_MISSES = {
    "header-256, 16": 1.95,
    "header-256, 128": 2.4,
    "instructions added, above-4096": 110,
    "instructions added, charged": 78,
    "instructions added, charged-dropin": 110,
}
# Instructions are judged on this kernel. Other kernels' counts are only published.
JUDGED_KERNEL = "6.12."
LARGE_SIZES = (600, 1024, 2048, 3000, 4096)

# The bytes of a function with one inline call. A cache's free misses that, and must not grow.
SITE_BYTES = 130
CACHE_FREE_BYTES = 144


class Target(NamedTuple):
    """A figure, which is None if its rows were not run, beside its floor and goal."""

    name: str
    figure: float | None
    floor: float
    goal: float | None = None
    at_most: bool = False

    def reaches(self, bound: float) -> bool:
        if self.figure is None:
            return False
        return self.figure <= bound if self.at_most else self.figure >= bound

    @property
    def holds(self) -> bool:
        return self.reaches(KNOWN_MISSES.get(self.name, self.floor))

    @property
    def verdict(self) -> str:
        if self.figure is None:
            return "NOT MEASURED"
        if not self.holds:
            return "MISSED"
        if not self.reaches(self.floor):
            return "missed, as known"
        if self.goal is None:
            return "met"
        return "goal met" if self.reaches(self.goal) else "floor met"


def headline_ratio(series: Series, workload: str) -> float | None:
    ratio = series.ratio(*headline(workload))
    return ratio.median if ratio else None


def mean_ratio(series: Series, workloads: tuple[str, ...]) -> float | None:
    ratios = [ratio for name in workloads if (ratio := headline_ratio(series, name))]
    return geometric_mean(ratios) if len(ratios) == len(workloads) else None


def quotient(dividend: float | None, divisor: float | None) -> float | None:
    return dividend / divisor if dividend and divisor else None


def worst_other(series: Series, judged: tuple[str, ...]) -> Target:
    headlines = [headline(workload) for workload in judged]
    others = [
        (ratio.median, row, rival)
        for row, rival, ratio in series.pooled_ratios()
        if (row, rival) not in headlines
    ]
    if not others:
        return Target("lowest other row", None, 1.0, 2)
    figure, row, rival = min(others)
    where = f"{row.workload}, {row.size or 'mixed'}, {rival}"
    return Target(f"lowest of {len(others)} other rows ({where})", figure, 1.0, 2)


def path_target(series: Series, row: Row, floor: float, goal: float | None) -> Target:
    ratio = series.ratio(row, "kmem_cache")
    return Target(f"{row.workload}, {row.size}", ratio and ratio.median, floor, goal)


def default_targets(series: Series) -> Iterator[Target]:
    yield Target("mean of the six", mean_ratio(series, SIX), 3.0, 5)
    for workload, sizes, floor, goal in PATHS:
        yield from (path_target(series, Row(workload, size), floor, goal) for size in sizes)
    for row, floor, goal in ADDED:
        added = series.added(row, "kmem_cache")
        yield Target(f"instructions added, {row.workload}", added, floor, goal, at_most=True)
    yield worst_other(series, SIX)


def instruction_targets(series: Series) -> Iterator[Target]:
    if not series.kernel.startswith(JUDGED_KERNEL):
        return
    if series.init_on_alloc:
        yield from default_targets(series)
        return
    for workload in SIX:
        floor, goal = (3.9, 5) if workload == "pairs" else (2.0, 4)
        yield Target(workload, headline_ratio(series, workload), floor, goal)
    yield from (path_target(series, Row("large", size), 2.4, 4) for size in LARGE_SIZES)
    yield Target("mean of the six", mean_ratio(series, SIX), 3.0, 5)
    yield worst_other(series, SIX)
    yield Target("bulk, against kmem_cache's", headline_ratio(series, "bulk"), 1.0)
    singles, bulk = (series.cost(headline(w)[0], "sgipool_cache") for w in ("batch-64", "bulk"))
    figure = quotient(singles and singles.median, bulk and bulk.median)
    yield Target("bulk, against 64 single calls", figure, 1.0)


def time_targets(series: Series) -> Iterator[Target]:
    for workload in SEVEN:
        floor, goal = (2.5, 4) if workload in ("mixed", "cross-cpu") else (1.5, 3)
        yield Target(workload, headline_ratio(series, workload), floor, goal)
    unshuffled = tuple(workload for workload in SEVEN if workload != "shuffled")
    yield Target("mean without shuffled", mean_ratio(series, unshuffled), 3.5, 5)
    yield Target("the same, without UML's masking", mean_ratio(series, UNMASKED), 1.0, 3.5)
    yield worst_other(series, SEVEN)
    figure = quotient(headline_ratio(series, "apart"), headline_ratio(series, "batch-256"))
    yield Target("ratio on two CPUs apart, over that on one", figure, 0.9)
    figure = quotient(headline_ratio(series, "apart"), headline_ratio(series, "two-caches"))
    yield Target("the same, over that on two CPUs with a cache each", figure, 0.9)


def memory_targets(series: Series) -> Iterator[Target]:
    for row, rival, most in DENSITY:
        sides = series.rows.get(row, {})
        ours, theirs = (sides.get(side, [None])[0] for side in (RIVALS[rival], rival))
        name = f"{row.workload}, {row.size or 'mixed'}, of {rival}'s"
        yield Target(name, quotient(ours, theirs), most, at_most=True)


def code_targets(code: dict[str, int]) -> Iterator[Target]:
    for name, ours, theirs in SITES:
        floor = CACHE_FREE_BYTES if ours == "sgipool_cache_free" else SITE_BYTES
        yield Target(name, code.get(ours), floor, SITE_BYTES, at_most=True)
        call = code.get(f"{ours}_out_of_line")
        extra = call - code[theirs] if call and theirs in code else None
        yield Target(f"{name}, out of line, beyond SLUB's", extra, 16, at_most=True)


def targets(results: Results) -> Iterator[tuple[Series, Target]]:
    by_measure = {
        "instructions": instruction_targets,
        "time": time_targets,
        "memory": memory_targets,
    }
    for measure, judge in by_measure.items():
        for series in results.of(measure):
            yield from ((series, target) for target in judge(series))
    if results.code:
        sizes = Series("code", "", False)
        yield from ((sizes, target) for target in code_targets(results.code))
