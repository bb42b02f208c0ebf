# SPDX-License-Identifier: GPL-2.0
"""The samples in a log of the benchmark module, and their statistics."""

import re
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

LINE = re.compile(r"sgipool_bench: (run|row|path|code|host) (.*)")
MEASURES = ("instructions", "time", "memory")
MIXED = 0
HEADLINE_SIZE = 56

# Each of the kernel's sides, with the side of sgipool that would replace it. In a row that has
# one, a typed pool stands for sgipool's cache.
RIVALS = {
    "kmem_cache": "sgipool_cache",
    "tuned": "sgipool_cache",
    "mempool": "sgipool_cache",
    "objpool": "sgipool_cache",
    "kmalloc": "sgipool_alloc",
}
SIX = ("pairs", "batch-256", "batch-8192", "shuffled", "replace", "mixed")
# The rows that UML's masking of interrupts inflates, with what is timed in their place.
UNMASKED = {
    "batch-256": "irqs-off-256",
    "batch-8192": "irqs-off-8192",
    "cross-cpu": "irqs-off-cross-cpu",
}
UNMASKED_SIX = ("pairs", *UNMASKED.values(), "replace", "mixed")
# The paths on which sgipool passes all or most of its calls on to the slab allocator.
PASSED_ON = (
    "above-4096",
    "charged",
    "charged-dropin",
    "header-cold",
    "header-others-free",
    "header-others-alloc",
    "header-foreign",
    "header-above-4096",
    "header-charged",
    "header-cgroup",
)
# Each kind of call site, with its symbol on sgipool and on SLUB.
SITES = (
    ("typed allocation of 56 bytes", "sgipool_obj_alloc", "kmem_cache_alloc"),
    ("cache allocation", "sgipool_cache_alloc", "kmem_cache_alloc"),
    ("cache free", "sgipool_cache_free", "kmem_cache_free"),
    ("allocation of a constant size", "sgipool_alloc_56", "kmalloc_56"),
    ("allocation of a variable size", "sgipool_alloc_size", "kmalloc_size"),
    ("free", "sgipool_free", "kfree"),
)


class Figure(NamedTuple):
    """A median with its quartiles."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: list[float]) -> "Figure":
        if len(samples) == 1:
            return cls(*samples * 3)
        low, median, high = statistics.quantiles(samples, method="inclusive")
        return cls(median, low, high)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        return (self.high - self.low) / 2 / self.median if self.median else 0


class Row(NamedTuple):
    workload: str
    size: int

    @property
    def is_slowest(self) -> bool:
        return self.workload.startswith("slowest-")

    @property
    def is_density(self) -> bool:
        return self.workload.startswith("density-")


@dataclass
class Series:
    """All that one measure gave on one kernel. Samples are per operation."""

    measure: str
    kernel: str
    init_on_alloc: bool
    rows: dict[Row, dict[str, list[float]]] = field(default_factory=dict)
    paths: set[Row] = field(default_factory=set)

    @property
    def title(self) -> str:
        if not self.kernel:
            return self.measure
        return f"{self.measure}, Linux {self.kernel}" + f", init_on_alloc={self.init_on_alloc:d}"

    @property
    def version(self) -> str:
        """Such as "6.12", which stays the same when the distribution updates its kernel."""
        return ".".join(self.kernel.split(".")[:2])

    def rank(self) -> tuple[bool, list[int]]:
        """Counts go by their kernel's age. Memory is weighed best on the first kernel in a log."""
        numbers = re.findall(r"\d+", self.version) if self.measure == "instructions" else []
        return self.init_on_alloc, [int(number) for number in numbers]

    def bytes_at_once(self, row: Row, side: str) -> float | None:
        """The first sample of memory. A second one is taken after a wait."""
        samples = self.rows.get(row, {}).get(side)
        return samples[0] if samples else None

    def cost(self, row: Row, side: str) -> Figure | None:
        samples = self.rows.get(row, {}).get(side)
        return Figure.of(samples) if samples else None

    def ours(self, row: Row, rival: str) -> str:
        if RIVALS[rival] == "sgipool_cache" and "typed" in self.rows.get(row, {}):
            return "typed"
        return RIVALS[rival]

    def ratio(self, row: Row, rival: str, side: str = "") -> Figure | None:
        """A rival's cost over sgipool's, taken within each round."""
        sides = self.rows.get(row, {})
        pairs = zip(sides.get(rival, []), sides.get(side or self.ours(row, rival), []))
        ratios = [theirs / ours for theirs, ours in pairs if ours > 0]
        return Figure.of(ratios) if ratios else None

    def added(self, row: Row, rival: str) -> float | None:
        """What sgipool costs beyond SLUB."""
        ours, theirs = self.cost(row, RIVALS[rival]), self.cost(row, rival)
        return ours.median - theirs.median if ours and theirs else None

    def all_ratios(self) -> Iterator[tuple[Row, str, Figure]]:
        """Every comparison of throughput, for each side of sgipool that a rival has."""
        for row in self.rows:
            for rival, untyped in RIVALS.items():
                for side in sorted({untyped, self.ours(row, rival)}):
                    if not row.is_slowest and (ratio := self.ratio(row, rival, side)):
                        yield row, rival, ratio

    def headline_ratios(self, workloads: Iterable[str], rival: str) -> list[float]:
        ratios = (self.ratio(*headline(workload, rival)) for workload in workloads)
        return [ratio.median for ratio in ratios if ratio]

    def mean(self, workloads: Iterable[str], rival: str) -> float:
        return statistics.geometric_mean(self.headline_ratios(workloads, rival))


def headline(workload: str, rival: str = "kmem_cache") -> tuple[Row, str]:
    """The row and the rival by which a workload is judged. The front end's is always kmalloc."""
    if workload in ("mixed", "client"):
        return Row(workload, MIXED), "kmalloc"
    return Row(workload, 256 if workload == "irqs-off-aged" else HEADLINE_SIZE), rival


class Results:
    """A parsed log. Other lines, and whatever precedes the module's name, are skipped."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.series: dict[tuple[str, str, bool], Series] = {}
        self.code: dict[str, int] = {}
        self.host = ""
        self._current: Series | None = None
        for number, line in enumerate(lines, 1):
            if match := LINE.search(line):
                try:
                    self._read(match[1], match[2].split())
                except (ValueError, ZeroDivisionError) as error:
                    raise ValueError(f"line {number} is damaged: {error}") from None
        self.series = {key: series for key, series in self.series.items() if series.rows}
        if not self.series and not self.code:
            raise ValueError("it holds no results")

    def _read(self, kind: str, words: list[str]) -> None:
        if kind == "host":
            self.host = " ".join(words)
        elif kind == "code":
            symbol, size = words
            site = symbol.replace(".cold", "")
            self.code[site] = self.code.get(site, 0) + int(size)
        elif kind == "run":
            measure, kernel, init_on_alloc = words
            if measure not in MEASURES:
                raise ValueError(f"there is no measure {measure!r}")
            key = measure, kernel, init_on_alloc == "1"
            self._current = self.series.setdefault(key, Series(*key))
        elif self._current:
            workload, size, side, operations, first, *rest = words
            samples = [int(sample) / int(operations) for sample in (first, *rest)]
            sides = self._current.rows.setdefault(Row(workload, int(size)), {})
            if kind == "path":
                self._current.paths.add(Row(workload, int(size)))
            # Memory's samples are at once and after the wait, so a repeat replaces them.
            earlier = [] if self._current.measure == "memory" else sides.get(side, [])
            sides[side] = earlier + samples
        else:
            raise ValueError("no 'run' line precedes it")

    def counterpart(self, other: Series) -> Series | None:
        """The series that measures the same as one of another run."""
        for series in self.of(other.measure):
            if (series.version, series.init_on_alloc) == (other.version, other.init_on_alloc):
                return series
        return None

    def of(self, *measures: str) -> list[Series]:
        """The series of these measures, first those that clear objects, and the newest first."""
        ordered = sorted(self.series.values(), key=Series.rank, reverse=True)
        return [s for measure in measures for s in ordered if s.measure == measure]
