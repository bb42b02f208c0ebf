# SPDX-License-Identifier: GPL-2.0
"""Writing a run's figures into the README and the docs.

A page marks each place. A table stands between "<!-- bench: NAME -->" and "<!-- end -->", and a
number in prose between "<!--=NAME-->" and "<!--=-->".
"""

import re
from collections.abc import Iterator
from pathlib import Path

import tables
from results import HEADLINE_SIZE, MIXED, SIX, UNMASKED_SIX, Results, Row, Series, headline
from targets import share

TABLE = re.compile(r"(<!-- bench: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
NUMBER = re.compile(r"(<!--=([\w .-]+)-->).*?(<!--=-->)")

# The rows of the headline tables that are in no mean.
COUNTED_TOO = ("pairs-zeroed", "pairs-new", "bulk-256")
TIMED_TOO = ("irqs-off-pairs", "bulk-256", "irqs-off-aged")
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
    return tables.speed_table(series, [headline(workload)[0] for workload in workloads])


def table_regions(results: Results) -> dict[str, str]:
    caption = "SLUB's cost over a typed pool's, in six loops at 56 bytes"
    paths = [Row(workload, HEADLINE_SIZE) for workload in PATHS]
    return {
        "summary": tables.table(caption, ["measure", "mean", "from", "to"], summary_rows(results)),
        "instructions": tables.join(headline_table(s, SIX + COUNTED_TOO) for s in counted(results)),
        "time": headline_table(results.of("time")[0], UNMASKED_SIX + TIMED_TOO),
        "paths": tables.path_table(counted(results)[0], paths),
        "losses": tables.loss_table(results),
        "live": tables.memory_table(results.of("memory")[0], live=True),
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
