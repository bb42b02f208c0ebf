# SPDX-License-Identifier: GPL-2.0
"""What sgipool has to reach, and what it did. To add a floor, add a row to FLOORS."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from results import MIXED, RIVALS, Results, Row, Series

# Instructions are judged on this version of Linux. Other kernels' counts are only published.
JUDGED_VERSION = "6.12"


class Quantity(NamedTuple):
    """A way to get one figure from a row and the name of SLUB's side in it."""

    name: str
    of: Callable[[Series, Row, str], float | None]
    at_most: bool


def ratio(series: Series, row: Row, rival: str) -> float | None:
    figure = series.ratio(row, rival)
    return figure.median if figure else None


def cost(series: Series, row: Row, rival: str) -> float | None:
    figure = series.cost(row, RIVALS[rival])
    return figure.median if figure else None


def typed_cost(series: Series, row: Row, rival: str) -> float | None:
    figure = series.cost(row, series.ours(row, rival))
    return figure.median if figure else None


def share(series: Series, row: Row, rival: str) -> float | None:
    ours, theirs = series.bytes_at_once(row, RIVALS[rival]), series.bytes_at_once(row, rival)
    return ours / theirs if ours and theirs else None


RATIO = Quantity("SLUB's cost over sgipool's", ratio, at_most=False)
ADDED = Quantity("instructions added to SLUB's", Series.added, at_most=True)
COST = Quantity("instructions", cost, at_most=True)
TYPED_COST = Quantity("instructions with a typed pool", typed_cost, at_most=True)
SHARE = Quantity("sgipool's pages over SLUB's", share, at_most=True)


class Floor(NamedTuple):
    """The least that is asked of a workload at each of some sizes, and what is hoped for."""

    workload: str
    sizes: tuple[int, ...]
    quantity: Quantity
    bound: float
    goal: float | None = None
    rival: str = "kmem_cache"
    init_on_alloc: bool = True


# Instructions. A check holds each of these once the published figures meet it.
FLOORS = (
    Floor("pairs", (56,), TYPED_COST, 72, goal=56),
    Floor("pairs-zeroed", (56,), TYPED_COST, 72, goal=56),
    Floor("plain", (56,), COST, 92, goal=72),
    Floor("limit-1024", (56,), COST, 85, goal=70),
    Floor("slowest-free", (56,), COST, 5000, goal=2800),
    # The drop-in header alone.
    Floor("header", (56,), RATIO, 2.2, goal=3),
    Floor("header-mixed", (1024,), RATIO, 2.2, goal=3),
    Floor("header-256", (16, 56, 128, 256), RATIO, 2.7, goal=4),
    Floor("header-8192", (16, 56, 128, 256), RATIO, 2.7, goal=4),
    Floor("header-replace", (16, 56, 128, 256), RATIO, 2.7, goal=4),
    Floor("header-cold", (56, 256), RATIO, 1 / 1.25, goal=1),
    Floor("header-others-free", (56,), ADDED, 110, goal=30),
    Floor("header-others-alloc", (56,), ADDED, 110, goal=30),
    Floor("header-foreign", (56,), ADDED, 70, goal=15),
    Floor("header-above-4096", (8192,), ADDED, 70, goal=15),
    Floor("header-charged", (56,), ADDED, 110, goal=15),
    Floor("header-cgroup", (56,), ADDED, 110, goal=15),
    # With its switches, a pair may cost 12 more than it did in commit 42b7505.
    Floor("dropin", (56,), COST, 93.17 + 12),
    Floor("dropin", (72,), COST, 95.17 + 12),
    Floor("typesafe-dropin", (56,), COST, 87.17 + 12),
    # Up to 1,024 bytes, what sgipool takes from the slab allocator does not lose to it.
    Floor("above-128", (256,), RATIO, 1),
    Floor("above-128-dropin", (256,), RATIO, 1),
    Floor("slab-backed", (1024,), RATIO, 1),
)

# Memory. A check holds these on every kernel that it weighs, whatever is published.
DENSITY = (
    Floor("density-mixed", (MIXED,), SHARE, 0.90, rival="kmalloc"),
    Floor("density-40", (40,), SHARE, 0.65, rival="kmalloc"),
    Floor("density-104", (104,), SHARE, 1.02),
    Floor("density-large", (456, 1096, 2056, 3000), SHARE, 1.02),
    Floor("density-init-once", (512, 4096), SHARE, 1.02),
)


class Target(NamedTuple):
    """A floor at one size, in one series of results."""

    series: Series
    floor: Floor
    row: Row

    @property
    def name(self) -> str:
        return f"{self.row.workload}, {self.row.size or 'mixed'}"

    @property
    def figure(self) -> float | None:
        return self.floor.quantity.of(self.series, self.row, self.floor.rival)

    def reaches(self, bound: float) -> bool:
        figure = self.figure
        if figure is None:
            return False
        return figure <= bound if self.floor.quantity.at_most else figure >= bound

    @property
    def is_met(self) -> bool:
        return self.reaches(self.floor.bound)

    def is_met_in(self, other: Results) -> bool:
        series = other.counterpart(self.series)
        return series is not None and self._replace(series=series).is_met

    def fails(self, published: Results) -> bool:
        if self.is_met:
            return False
        return self.figure is None or self.floor in DENSITY or self.is_met_in(published)

    @property
    def verdict(self) -> str:
        if self.figure is None:
            return "not measured"
        if not self.is_met:
            return "missed"
        if self.floor.goal is None:
            return "met"
        return "goal met" if self.reaches(self.floor.goal) else "floor met"


def floors_of(series: Series) -> list[Floor]:
    if series.measure == "memory":
        return list(DENSITY)
    if series.measure == "instructions" and series.version == JUDGED_VERSION:
        return [floor for floor in FLOORS if floor.init_on_alloc == series.init_on_alloc]
    return []


def targets(results: Results) -> Iterator[Target]:
    for series in results.of("instructions", "memory"):
        for floor in floors_of(series):
            yield from (Target(series, floor, Row(floor.workload, size)) for size in floor.sizes)
