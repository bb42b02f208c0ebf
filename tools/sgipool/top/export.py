# SPDX-License-Identifier: GPL-2.0
"""One sample as JSON, or in Prometheus's text format.

A name is spelt as in debugfs. That is printable ASCII, and differs for any two caches of a copy.
"""

import json
from collections.abc import Iterator
from typing import Optional

from .source import Copy, Sample
from .tables import REASONS

# The metric, its type and its help, for each column that is exported as it is.
COLUMNS = {
    "size": ("object_size_bytes", "gauge", "Size of one object."),
    "live": ("live_objects", "gauge", "Objects allocated and not yet freed."),
    "free": ("free_objects", "gauge", "Objects on the free lists."),
    "allocs": ("allocations_total", "counter", "Allocations since creation."),
    "held": ("held_bytes", "gauge", "Memory in pool pages."),
    "peak": ("peak_bytes", "gauge", "The most memory that has been in pool pages."),
    "releasable": ("releasable_bytes", "gauge", "Memory that a shrink is sure to return."),
    "saved": ("saved_bytes", "gauge", "What the slab allocator would need, less what is held."),
    "reserve": ("reserve_objects", "gauge", "The reserve that the cache was created with."),
}
LIMIT = ("limit_objects", "gauge", "The most objects that may be live, if there is a limit.")
GUARDED = ("guarded", "gauge", "Whether new allocations are guarded.")
FAILURES = ("failures_total", "counter", "Allocations that returned NULL.")
INFO = ("cache_info", "gauge", "The module that created a cache, and its backing.")
FALLBACKS = ("fallbacks_total", "counter", "Requests that went to the slab allocator.")
UP = ("up", "gauge", "Whether the tables of this copy of sgipool could be read.")

Metric = tuple[str, str, str]
Point = tuple[Metric, dict[str, str], Optional[int]]


def copy_as_json(copy: Copy) -> dict[str, object]:
    tables: dict[str, object] = dict(copy.tables)
    for table in ("classes", "caches"):
        tables[table] = [{**row, "peak": row.get("peak"), "guard": copy.guarded(row)}
                         for row in copy.tables[table]]
    return {"copy": copy.folder, "sample_ms": copy.sample_ms, **tables}


def as_json(sample: Sample) -> str:
    return json.dumps({"copies": [copy_as_json(copy) for copy in sample.copies],
                       "unreadable": sample.unreadable})


def points(copy: Copy) -> Iterator[Point]:
    yield UP, {"copy": copy.folder}, 1
    # One series twice would spoil the whole file, so a repeated row counts once.
    for (kind, name), row in dict(copy.pools()).items():
        labels = {"copy": copy.folder, "kind": kind, "name": name}
        for column, metric in COLUMNS.items():
            yield metric, labels, row.number(column)
        yield LIMIT, labels, row.number("limit") or None
        yield GUARDED, labels, copy.guarded(row)
        for reason in REASONS:
            yield FAILURES, {**labels, "reason": reason}, row.number(reason)
        if kind == "cache":
            yield INFO, {**labels, "module": row.text("module"), "backing": row.text("backing")}, 1
    for row in copy.tables["fallback"]:
        yield FALLBACKS, {"copy": copy.folder, "reason": row.text("reason")}, row.number("allocs")


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def as_prometheus(sample: Sample) -> str:
    everything = [point for copy in sample.copies for point in points(copy)]
    everything += [(UP, {"copy": folder}, 0) for folder in sample.unreadable]
    # The format wants all the lines of a metric together.
    groups: dict[str, list[str]] = {}
    for (name, kind, meaning), labels, value in everything:
        if value is None:
            continue
        name = "sgipool_" + name
        pairs = ",".join(f"{label}={quote(text)}" for label, text in labels.items())
        lines = groups.setdefault(name, [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"])
        lines.append(f"{name}{{{pairs}}} {value:d}")
    return "\n".join(line for lines in groups.values() for line in lines)
