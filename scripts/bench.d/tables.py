# SPDX-License-Identifier: GPL-2.0
"""The results as tables, which read both in a terminal and as Markdown."""

from collections.abc import Container, Iterable, Iterator

from results import PASSED_ON, RIVALS, SITES, Figure, Results, Row, Series
from targets import Target

SIDES = (
    "typed", "sgipool_cache", "kmem_cache", "tuned", "mempool", "objpool",
    "sgipool_alloc", "kmalloc",
)
# The sides that have a column with their ratio.
RATED = ("kmem_cache", "tuned", "kmalloc")
UNITS = {"instructions": "Instructions", "time": "Nanoseconds"}
KIB = 1024


def table(caption: str, header: list[str], rows: Iterable[list[str]], labels: int = 1) -> str:
    """Columns without a value are left out. The first `labels` are aligned to the left."""
    columns = [column for column in zip(header, *rows) if any(column[1:])]
    if not columns:
        return ""
    padded = []
    for index, column in enumerate(columns):
        width = max(3, *map(len, column))
        left = index < labels
        cells = [cell.ljust(width) if left else cell.rjust(width) for cell in column]
        padded.append([cells[0], "-" * (width - 1) + ("-" if left else ":"), *cells[1:]])
    return f"{caption}:\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in zip(*padded))


def join(tables: Iterable[str]) -> str:
    return "\n".join(filter(None, tables))


def label(row: Row) -> list[str]:
    return [row.workload, str(row.size or "mixed")]


def show_cost(cost: Figure | None) -> str:
    return f"{cost.median:.1f}" if cost else ""


def show_ratio(ratio: Figure | None) -> str:
    return f"{ratio.median:.2f} ±{ratio.spread:.0%}" if ratio else ""


def show_range(samples: list[float]) -> str:
    if not samples:
        return ""
    low, high = f"{min(samples):.0f}", f"{max(samples):.0f}"
    return low if low == high else f"{low} to {high}"


def show_sizes(samples: list[float]) -> str:
    return " → ".join(f"{size / KIB:.0f}" for size in samples)


def weighs_live(row: Row) -> bool:
    return row.is_density or row.workload == "churn"


def kernel(series: Series) -> str:
    return series.title.partition(", ")[2]


def target_table(targets: Iterable[Target], failures: Container[Target] = ()) -> str:
    rows = [
        [
            target.series.title,
            target.name,
            target.floor.quantity.name,
            "" if target.figure is None else f"{target.figure:.3f}",
            f"{'≤' if target.floor.quantity.at_most else '≥'} {target.floor.bound:.2f}",
            f"{target.floor.goal or ''}",
            target.verdict + (": FAIL" if target in failures else ""),
        ]
        for target in targets
    ]
    header = ["measure", "row", "quantity", "figure", "floor", "goal", "verdict"]
    return table("Floors", header, rows, 3)


def pair_caption(series: Series) -> str:
    return f"{UNITS[series.measure]} for an allocation and its free, {kernel(series)}"


def speed_header(sides: Iterable[str], rated: Container[str]) -> Iterator[str]:
    for side in sides:
        yield side
        if side in rated:
            yield "ratio"


def speed_cells(
    series: Series, row: Row, sides: Iterable[str], rated: Container[str]
) -> Iterator[str]:
    for side in sides:
        yield show_cost(series.cost(row, side))
        if side in rated:
            yield show_ratio(series.ratio(row, side))


def speed_table(series: Series) -> str:
    sides = ["empty", *SIDES]
    rows = [
        [*label(row), *speed_cells(series, row, sides, RATED)]
        for row in series.rows
        if not row.is_slowest and row not in series.paths
    ]
    return table(pair_caption(series), ["workload", "size", *speed_header(sides, RATED)], rows)


def path_table(series: Series, chosen: Iterable[Row] = ()) -> str:
    rows = []
    for row in chosen or series.rows:
        if row not in series.paths:
            continue
        costs = [show_cost(series.cost(row, side)) for side in ("sgipool_cache", "kmem_cache")]
        added = series.added(row, "kmem_cache") if row.workload in PASSED_ON else None
        ratio = show_ratio(series.ratio(row, "kmem_cache"))
        rows.append([*label(row), *costs, ratio, "" if added is None else f"{added:+.0f}"])
    return table(pair_caption(series), ["path", "size", "sgipool", "SLUB", "ratio", "added"], rows)


def slowest_table(series: Series) -> str:
    sides = ["empty", *SIDES]
    rows = [
        label(row) + [show_range(samples.get(side, [])) for side in sides]
        for row, samples in series.rows.items()
        if row.is_slowest
    ]
    caption = f"{UNITS[series.measure]} in single calls, {kernel(series)}"
    return table(caption, ["workload", "size", *sides], rows)


def memory_table(series: Series, live: bool) -> str:
    rows = [
        label(row) + [show_sizes(samples.get(side, [])) for side in SIDES]
        for row, samples in series.rows.items()
        if live == weighs_live(row)
    ]
    what = "that hold the live objects" if live else "left idle once every object is freed"
    return table(f"KiB {what}, {kernel(series)}", ["workload", "size", *SIDES], rows)


def code_table(code: dict[str, int]) -> str:
    rows = [
        [name, str(code[ours]), str(code.get(f"{ours}_out_of_line", "")), str(code[theirs])]
        for name, ours, theirs in SITES
        if ours in code and theirs in code
    ]
    caption = "Bytes of x86-64 code in a function with one call site"
    return table(caption, ["call", "sgipool", "out of line", "SLUB"], rows)


def worst_losses(series: Series) -> dict[tuple[str, str], str]:
    """For each workload and rival that wins it at some size: the worst ratio, and its size."""
    worst = {}
    for row, rival, ratio in sorted(series.all_ratios(), key=lambda each: -each[2].median):
        if ratio.median < 0.995:
            worst[row.workload, rival] = f"{ratio.median:.2f} at {row.size or 'mixed'}"
    return worst


def loss_table(results: Results) -> str:
    measured = results.of("instructions", "time")
    losses = [worst_losses(series) for series in measured]
    header = ["workload", "against"]
    for series in measured:
        uncleared = series.measure == "instructions" and not series.init_on_alloc
        header.append(f"{series.measure}, {series.version}" + uncleared * ", not cleared")
    lost = sorted({key for each in losses for key in each})
    rows = [[*key, *(each.get(key, "") for each in losses)] for key in lost]
    return table("Every loss: its worst ratio, at what size in bytes", header, rows, 2)


def sections(results: Results) -> list[str]:
    """Every table but that of the targets."""
    weighed = results.of("memory")
    return [
        *map(speed_table, results.of("instructions", "time")),
        *(memory_table(series, live) for live in (False, True) for series in weighed),
        *map(path_table, results.of("instructions", "time")),
        *map(slowest_table, results.of("instructions", "time")),
        code_table(results.code),
        loss_table(results),
    ]


def changes(old: Series, new: Series) -> Iterator[list[str]]:
    for row, sides in new.rows.items():
        for rival in ("kmem_cache", "kmalloc"):
            side = RIVALS[rival]
            before, after = old.rows.get(row, {}).get(side), sides.get(side)
            if not before or not after:
                continue
            if new.measure == "memory":
                was, now, ratios = before[0] / KIB, after[0] / KIB, ["", ""]
            else:
                was, now = Figure.of(before).median, Figure.of(after).median
                ratios = [show_ratio(series.ratio(row, rival, side)) for series in (old, new)]
            change = f"{now / was - 1:+.1%}" if was > 0 else ""
            yield [*label(row), side, f"{was:.1f}", f"{now:.1f}", change, *ratios]


def comparison(old: Results, new: Results) -> str:
    header = ["workload", "size", "side", "old", "new", "change", "old ratio", "new ratio"]
    tables = [
        table(
            f"{UNITS.get(series.measure, 'KiB')}, {kernel(series)}",
            header,
            changes(old.series[key], series),
        )
        for key, series in new.series.items()
        if key in old.series
    ]
    sites = [
        [name, str(old.code[site]), str(new.code[site])]
        for name, site, _ in SITES
        if site in old.code and site in new.code
    ]
    return join([*tables, table("Bytes of code", ["call", "old", "new"], sites)])
