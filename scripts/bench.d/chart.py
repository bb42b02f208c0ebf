# SPDX-License-Identifier: GPL-2.0
"""The README's chart: SLUB's cost over sgipool's, one panel for each measure."""

from collections.abc import Iterator
from html import escape

from results import UNMASKED, Figure, Results, Series, headline

WORKLOADS = {
    "pairs": "allocate and free at once",
    "batch-256": "256 allocations, then frees",
    "batch-8192": "8,192 allocations, then frees",
    "shuffled": "131,072, freed in random order",
    "replace": "random replacement",
    "mixed": "the same, 1 to 128 bytes",
    "cross-cpu": "one CPU allocates, one frees",
    "bulk-256": "bulk calls of 256",
    "irqs-off-aged": "8,192 scattered, of 256 bytes",
}
# UML inflates these times, and no other row can stand in for them.
INFLATED = (
    ("shuffled", "kmem_cache"),
    ("shuffled", "tuned"),
    ("bulk-256", "kmem_cache"),
    *((workload, "objpool") for workload in ("pairs", "replace", *UNMASKED.values())),
)

# The page's background shows through, so each colour must stand out on white and black.
INK = "#757d87"
RIVALS = {
    "kmem_cache": ("#2f81f7", "kmem_cache or kmalloc"),
    "tuned": ("#d4791c", "a cache with large sheaves"),
    "mempool": ("#2ea043", "mempool"),
    "objpool": ("#a371f7", "objpool, which clears nothing"),
}

LABELS, PANEL, GAP = 225, 220, 15
TOP, ROW, BAR, VALUE = 78, 56, 11, 40


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" rx="2" fill="{colour}"/>'


def bars(series: Series, workload: str) -> list[tuple[Figure, str]]:
    if series.measure == "time":
        workload = UNMASKED.get(workload, workload)
    row, first = headline(workload)
    found = []
    for rival, (colour, _) in RIVALS.items():
        ratio = series.ratio(row, first if rival == "kmem_cache" else rival)
        if ratio and not (series.measure == "time" and (workload, rival) in INFLATED):
            found.append((ratio, colour))
    return found


def panel(series: Series, workloads: list[str], left: int, scale: float) -> Iterator[str]:
    bottom = TOP + ROW * len(workloads)
    yield text(left, TOP - 28, series.measure.capitalize(), 'font-weight="600" font-size="14"')
    yield text(left, TOP - 11, f"Linux {series.kernel}", 'font-size="11"')
    yield f'<path d="M{left + scale:.1f} {TOP}V{bottom}" stroke="{INK}" stroke-dasharray="3"/>'
    yield text(left + scale, bottom + 14, "1× (a tie)", 'text-anchor="middle" font-size="11"')
    for index, workload in enumerate(workloads):
        group = bars(series, workload)
        y = TOP + ROW * index + (ROW - (BAR + 1) * len(group)) / 2
        if not group:
            yield text(left + scale + 5, y + 4, "no figure", 'font-size="11"')
        for ratio, colour in group:
            yield box(left, y, ratio.median * scale, colour)
            end = left + max(ratio.median, 1) * scale
            yield text(end + 5, y + BAR - 2, f"{ratio.median:.1f}×", 'font-size="11"')
            y += BAR + 1


def draw(results: Results) -> str:
    """Return the SVG, or nothing if no workload that it shows was run."""
    counted = results.of("instructions")
    panels = [series for series in counted if series.init_on_alloc == counted[0].init_on_alloc]
    panels += results.of("time")[:1]
    workloads = [name for name in WORKLOADS if any(bars(series, name) for series in panels)]
    if not workloads:
        return ""
    drawn = [bar for series in panels for name in workloads for bar in bars(series, name)]
    scale = (PANEL - VALUE) / max(1, *(ratio.median for ratio, _ in drawn))
    width, legend = LABELS + 3 * (PANEL + GAP), TOP + ROW * len(workloads) + 30
    title = "Each rival's cost over a typed pool's, with 56-byte objects. Longer is better."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{legend + 22}" '
        f'viewBox="0 0 {width} {legend + 22}" role="img" fill="{INK}" font-size="13" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        text(4, 20, title, 'font-weight="600" font-size="15"'),
    ]
    for index, name in enumerate(workloads):
        y = TOP + ROW * (index + 0.5) + 4
        parts.append(text(LABELS - 10, y, WORKLOADS[name], 'text-anchor="end"'))
    for index, series in enumerate(panels):
        parts += panel(series, workloads, LABELS + index * (PANEL + GAP), scale)
    for index, (colour, words) in enumerate(RIVALS.values()):
        if any(colour == used for _, used in drawn):
            x = 20 + index * PANEL
            parts += box(x, legend, BAR, colour), text(x + BAR + 6, legend + BAR - 1, words)
    return "\n".join([*parts, "</svg>\n"])
