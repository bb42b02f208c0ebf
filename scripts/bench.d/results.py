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

# Each of SLUB's sides, with the side of sgipool that would replace it.
RIVALS = {"kmem_cache": "sgipool_cache", "tuned": "sgipool_cache", "kmalloc": "sgipool_alloc"}
SIX = ("pairs", "batch-256", "batch-8192", "shuffled", "replace", "mixed")
SEVEN = (*SIX, "cross-cpu")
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

    def bytes_at_once(self, row: Row, side: str) -> float | None:
        """The first sample of memory. A second one is taken after a wait."""
        samples = self.rows.get(row, {}).get(side)
        return samples[0] if samples else None

    def cost(self, row: Row, side: str) -> Figure | None:
        samples = self.rows.get(row, {}).get(side)
        return Figure.of(samples) if samples else None

    def ratio(self, row: Row, rival: str) -> Figure | None:
        """SLUB's cost over sgipool's, taken within each round."""
        sides = self.rows.get(row, {})
        pairs = zip(sides.get(rival, []), sides.get(RIVALS[rival], []))
        ratios = [theirs / ours for theirs, ours in pairs if ours > 0]
        return Figure.of(ratios) if ratios else None

    def added(self, row: Row, rival: str) -> float | None:
        """What sgipool costs beyond SLUB."""
        ours, theirs = self.cost(row, RIVALS[rival]), self.cost(row, rival)
        return ours.median - theirs.median if ours and theirs else None

    def pooled_ratios(self) -> Iterator[tuple[Row, str, Figure]]:
        """Every comparison of throughput in which sgipool does not just pass its calls on."""
        for row in self.rows:
            for rival in RIVALS:
                passed_on = row.workload in PASSED_ON
                if not passed_on and not row.is_slowest and (ratio := self.ratio(row, rival)):
                    yield row, rival, ratio


def headline(workload: str) -> tuple[Row, str]:
    """The row and the rival by which a workload is judged."""
    if workload in ("mixed", "client"):
        return Row(workload, MIXED), "kmalloc"
    return Row(workload, HEADLINE_SIZE), "kmem_cache"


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
        """The series of these measures, with the kernel's default of clearing objects first."""
        ordered = sorted(self.series.values(), key=lambda series: not series.init_on_alloc)
        return [s for measure in measures for s in ordered if s.measure == measure]
