# SPDX-License-Identifier: GPL-2.0
"""The words around the grid: the totals above it, and what an empty view says."""

import shlex
from pathlib import Path

from .figures import Figures
from .source import Copy, Sample
from .style import Line, Span, phrases, show
from .tables import REASONS
from .views import Kind


def memory(figures: Figures) -> list[str]:
    copies = figures.now.copies
    classes = sum(len(copy.tables["classes"]) for copy in copies)
    caches = sum(len(copy.tables["caches"]) for copy in copies)
    parts = [f"{show(figures.total('held'), Kind.BYTES)} held",
             f"{show(figures.total('saved'), Kind.SIGNED)} saved",
             f"{show(figures.total('releasable'), Kind.BYTES)} releasable",
             f"{classes} classes",
             "1 cache" if caches == 1 else f"{caches} caches"]
    if len(copies) > 1:
        parts.append(f"{len(copies)} copies")
    return parts


def objects(figures: Figures) -> list[str]:
    parts = [f"{show(figures.total('live'))} live",
             f"{show(figures.total('free'))} free",
             f"{show(figures.rate(figures.allocs))} allocs/s",
             f"{show(figures.rate(figures.fallbacks))} fallbacks/s"]
    if figures.now.unreadable:
        parts.append(f"{len(figures.now.unreadable)} unreadable")
    return parts


def sampling(copies: list[Copy]) -> str:
    periods = [copy.sample_ms for copy in copies]
    if not any(periods):
        return "off"
    if len(set(periods)) == 1:
        return f"{periods[0]}ms"
    return f"in {sum(map(bool, periods))} of {len(periods)}"


def checks(figures: Figures) -> list[str]:
    parts = []
    if figures.total("guard"):
        parts.append(f"guard {figures.total('guard')} of {len(figures.pools)}")
    elif figures.knows("guard"):
        parts.append("guard off")
    if any(copy.sample_ms is not None for copy in figures.now.copies):
        parts.append(f"sampling {sampling(figures.now.copies)}")
    return parts + [f"{show(figures.total(reason))} {reason}" for reason in REASONS]


def totals(figures: Figures, width: int) -> list[Line]:
    return [phrases(parts(figures), width) for parts in (memory, objects, checks)]


def how_to_fill(copy: Copy, view: str, debugfs: Path) -> tuple[str, list[str]]:
    """Why a copy has no holders or no profile, and the commands that change that."""
    if view not in copy.tables:
        return f"The tables of {copy.host} have no {view}.", []
    if view == "holders":
        return ("No guarded object is live. To guard new ones, everywhere or in one cache:",
                [f"echo 1 >{copy.parameter('guard')}",
                 f'echo "NAME 1" >{shlex.quote(str(debugfs / copy.folder / "guard"))}'])
    if copy.sample_ms:
        return f"Sampling is on in {copy.host}, and no sampled object is live.", []
    return ("No sampled object is live. To switch sampling on:",
            [f"echo 100 >{copy.parameter('sample_ms')}"])


def sentences(sample: Sample, view: str, debugfs: Path) -> list[str]:
    if not sample.copies:
        return ["Waiting for a module with sgipool to be loaded."]
    if view == "pools":
        return []
    if view == "failures":
        return ["No allocation has failed."]
    # The copies share the sentence above their commands.
    groups: dict[str, list[str]] = {}
    for copy in sample.copies:
        sentence, commands = how_to_fill(copy, view, debugfs)
        groups.setdefault(sentence, [sentence]).extend("  " + command for command in commands)
    return [text for group in groups.values() for text in group]


def why_empty(sample: Sample, view: str, debugfs: Path, width: int) -> list[Line]:
    """Long lines are folded, not cut, since a command must be whole."""
    return [[Span(text[start:start + width])]
            for text in sentences(sample, view, debugfs) for start in range(0, len(text), width)]
