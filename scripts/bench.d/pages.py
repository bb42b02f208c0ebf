# SPDX-License-Identifier: GPL-2.0
"""Writing a run's figures into the README and the docs.

A page marks each place. A table stands between "<!-- bench: NAME -->" and "<!-- end -->", and a
number in prose between "<!--=NAME-->" and "<!--=-->".
"""

import re
from collections.abc import Iterator
from pathlib import Path

import tables
from results import HEADLINE_SIZE, MIXED, RIVALS, SIX, UNMASKED_SIX, Results, Row, Series, headline
from targets import share

TABLE = re.compile(r"(<!-- bench: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
NUMBER = re.compile(r"(<!--=([\w .-]+)-->).*?(<!--=-->)")

# The pages show only these sides. The CSV has the others.
HEADLINE_SIDES = ("typed", "sgipool_cache", "kmem_cache", "tuned", "sgipool_alloc", "kmalloc")
HEADLINE_RATED = ("kmem_cache", "kmalloc")
HEADER_LOOPS = ("header", "header-256", "header-8192", "header-replace")
PATHS = ("plain", "out-of-line", "init-once", "rcu", "header", "dropin")


def counted(results: Results) -> list[Series]:
    """The counts with the kernel's default settings, newest kernel first."""
    return [series for series in results.of("instructions") if series.init_on_alloc]


def summary_rows(results: Results) -> Iterator[list[str]]:
    newest, timed = counted(results)[0], results.of("time")[0]
    for words, series, workloads, rival in (
        *((f"instructions, Debian's {s.version}", s, SIX, "kmem_cache") for s in counted(results)),
        (f"instructions on {newest.version}, against large sheaves", newest, SIX, "tuned"),
        (f"time, User-Mode Linux {timed.version}", timed, UNMASKED_SIX, "kmem_cache"),
        ("time, against large sheaves", timed, UNMASKED_SIX, "tuned"),
    ):
        ratios = series.headline_ratios(workloads, rival)
        figures = series.mean(workloads, rival), min(ratios), max(ratios)
        yield [words, *(f"{figure:.2f}" for figure in figures)]


def headline_table(series: Series, workloads: tuple[str, ...]) -> str:
    """The workloads of a mean, and a row of bulk calls, which is in no mean."""
    header = ["workload", *tables.speed_header(HEADLINE_SIDES, HEADLINE_RATED)]
    rows = [
        [name, *tables.speed_cells(series, headline(name)[0], HEADLINE_SIDES, HEADLINE_RATED)]
        for name in (*workloads, "bulk-256")
    ]
    return tables.table(tables.pair_caption(series), header, rows)


def live_table(series: Series) -> str:
    """Each row has either the two caches or the two front ends."""
    rows = []
    for row, samples in series.rows.items():
        if not tables.weighs_live(row):
            continue
        rival = "kmem_cache" if "kmem_cache" in samples else "kmalloc"
        sizes = [tables.show_sizes(samples.get(side, [])) for side in (RIVALS[rival], rival)]
        rows.append([*tables.label(row), *sizes])
    caption = f"KiB that hold the live objects, {tables.kernel(series)}"
    return tables.table(caption, ["workload", "size", "sgipool", "SLUB"], rows)


def table_regions(results: Results) -> dict[str, str]:
    caption = "SLUB's cost over a typed pool's, in six loops at 56 bytes"
    paths = [Row(workload, HEADLINE_SIZE) for workload in PATHS]
    return {
        "summary": tables.table(caption, ["measure", "mean", "from", "to"], summary_rows(results)),
        "instructions": headline_table(counted(results)[0], SIX),
        "time": headline_table(results.of("time")[0], UNMASKED_SIX),
        "paths": tables.path_table(counted(results)[0], paths),
        "losses": tables.loss_table(results),
        "live": live_table(results.of("memory")[0]),
        "slowest": tables.join(map(tables.slowest_table, counted(results))),
        "code": tables.code_table(results.code),
    }


def numbers(results: Results) -> dict[str, str]:
    """Named figures, and "cost VERSION WORKLOAD SIDE" and "added VERSION WORKLOAD" at 56 bytes."""
    newest, weighed = counted(results)[0], results.of("memory")[0]
    header = [
        ratio.median
        for row in newest.rows
        if row.workload in HEADER_LOOPS and (ratio := newest.ratio(row, "kmem_cache"))
    ]
    found = {
        "host": results.host,
        "mean": f"{newest.mean(SIX, 'kmem_cache'):.1f}",
        "mean time": f"{results.of('time')[0].mean(UNMASKED_SIX, 'kmem_cache'):.2f}",
        "header least": f"{min(header):.1f}",
        "header most": f"{max(header):.1f}",
        "density": f"{share(weighed, Row('density-mixed', MIXED), 'kmalloc'):.2f}",
    }
    for series in counted(results):
        for row, sides in series.rows.items():
            if row.size != HEADLINE_SIZE:
                continue
            where = f"{series.version} {row.workload}"
            for side in sides:
                if cost := series.cost(row, side):
                    found[f"cost {where} {side}"] = f"{cost.median:,.0f}"
            if added := series.added(row, "kmem_cache"):
                found[f"added {where}"] = f"{added:.0f}"
    return found


def rewrite(results: Results, docs: Path) -> None:
    """Changes no page unless every mark in all of them is known."""
    regions, figures = table_regions(results), numbers(results)
    texts = {}
    for page in [docs.parent / "README.md", *sorted(docs.glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        try:
            text = TABLE.sub(lambda mark: f"{mark[1]}{regions[mark[2]]}\n{mark[3]}", text)
            texts[page] = NUMBER.sub(lambda mark: f"{mark[1]}{figures[mark[2]]}{mark[3]}", text)
        except KeyError as name:
            raise ValueError(f"{page} asks for a figure that this run lacks: {name}") from None
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
