#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""exports.py CHECK FOLDER: check the exports in FOLDER, the text formats through node_exporter.

FOLDER has "json" and "sgipool.prom". $NODE_EXPORTER names the program.
"""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

# The caches of load/names.c, as debugfs spells them.
NAMES = [r'quote"}\0401', r"a\040b", r"a\134040b", r"line\012\033[2J", r"\377", r"\376",
         "twin", "twin#2", r"twin\0432", "123", "-", "large"]
METRICS = {"size": "object_size_bytes", "live": "live_objects", "free": "free_objects",
           "allocs": "allocations_total", "held": "held_bytes", "peak": "peak_bytes",
           "releasable": "releasable_bytes", "saved": "saved_bytes"}


def same(actual, expected):
    if actual != expected:
        raise AssertionError(f"got {actual!r}, expected {expected!r}")


def scrape(collector, option):
    """Start node_exporter with one collector, on a free loopback port, and read its metrics."""
    command = [os.environ["NODE_EXPORTER"], "--web.listen-address=127.0.0.1:0",
               "--web.disable-exporter-metrics", "--collector.disable-defaults",
               f"--collector.{collector}", option]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = (re.search(r"Listening on.*127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            client = http.client.HTTPConnection("127.0.0.1", int(next(filter(None, ports))[1]))
            client.request("GET", "/metrics")
            text = client.getresponse().read().decode()
        finally:
            server.terminate()
        # It drops a series that it has seen before, and says so only here.
        same([line for line in server.stderr if "level=error" in line], [])
    points = []
    for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE):
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
        points.append((name, {label: json.loads(quoted) for label, quoted in pairs}, float(value)))
    same(values(points, "node_scrape_collector_success"), [1])
    return points


def values(points, metric, **wanted):
    return [value for name, labels, value in points
            if name == metric and wanted.items() <= labels.items()]


def scrape_file(folder):
    text = (folder / "sgipool.prom").read_text("ascii")
    same(re.findall(r"[^ -~\n]", text), [])
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE):
        same(kind, "counter" if name.endswith("_total") else "gauge")
    points = scrape("textfile", f"--collector.textfile.directory={folder}")
    same(values(points, "node_textfile_scrape_error"), [0])
    same(sum(name.startswith("sgipool_") for name, _, _ in points), text.count("\nsgipool_"))
    return points


def table(folder, name):
    header, *rows = map(str.split, (folder / name).read_text().splitlines())
    return [{column: int(word) if column not in ("name", "module", "backing") else word
             for column, word in zip(header, row)} for row in rows]


def check_saved_json(folder):
    sample = json.loads((folder / "json").read_text("ascii"))
    same(sample["unreadable"], ["sgipool-going"])
    same([copy["copy"] for copy in sample["copies"]], ["sgipool", "sgipool-old"])
    new, old = ({row["name"]: row for row in copy["caches"]} for copy in sample["copies"])
    same(new["node"], {
        "name": "node", "size": 56, "live": 730, "free": 2190, "pages": 40, "allocs": 1000,
        "held": 163840, "releasable": 81920, "saved": -122880, "module": "index",
        "backing": "pool", "failures": 700001, "reserve": 0, "limit": 730, "over_limit": 700000,
        "no_memory": 0, "injected": 1, "peak": 327680, "guard": False})
    same([old["node"]["peak"], old["inode"]["live"], old["inode"]["failures"]], [None] * 3)
    same(list(old)[-3:], [r'\033[2J\377"\\', "class:8", "1e3"])
    same(sample["copies"][0]["fallback"][0], {"reason": "size", "allocs": 10})
    same(sample["copies"][0]["holders"][1]["function"], "add_word")


def check_saved_prometheus(folder):
    points = scrape_file(folder)
    same(values(points, "sgipool_up"), [1, 0, 1])
    same(values(points, "sgipool_peak_bytes", name="node"), [327680])
    same(values(points, "sgipool_saved_bytes", name="node"), [-122880] * 2)
    same(values(points, "sgipool_limit_objects", copy="sgipool"), [730])
    same(values(points, "sgipool_failures_total", name="class:40", reason="no_memory"), [20] * 2)
    same(values(points, "sgipool_fallbacks_total", reason="size"), [10] * 2)
    same(values(points, "sgipool_guarded", name=r"my\040cache\012%s#2"), [1] * 2)
    same(values(points, "sgipool_cache_info", name="inode", backing="slab:magazine"), [1])
    same(values(points, "sgipool_free_objects", name="inode"), [30])
    same(values(points, "sgipool_live_objects", name="inode"), [])
    same(values(points, "sgipool_failures_total", name="inode"), [])
    same(values(points, "sgipool_live_objects", name=r'\033[2J\377"\\'), [5])
    same(values(points, "sgipool_live_objects", name="class:8", copy="sgipool-old"), [5, 512])


def check_guest_json(folder):
    copy, = json.loads((folder / "json").read_text("ascii"))["copies"]
    same({row["name"]: row["live"] for row in copy["caches"]}, dict(zip(NAMES, range(10, 99))))
    for name in ("classes", "caches"):
        same(copy[name], [{**row, "guard": False} for row in table(folder, name)])


def check_guest_prometheus(folder):
    points = scrape_file(folder)
    for live, name in enumerate(NAMES, 10):
        same(values(points, "sgipool_live_objects", name=name), [live])
    for row in table(folder, "classes") + table(folder, "caches"):
        for column, metric in METRICS.items():
            same(values(points, f"sgipool_{metric}", name=row["name"]), [row[column]])
    assert values(points, "sgipool_peak_bytes", name=r"\376") \
        > values(points, "sgipool_held_bytes", name=r"\376")


def check_guest_slabinfo(folder):
    points = scrape("slabinfo", f"--path.procfs={folder}")
    rows = table(folder, "classes") + [row for row in table(folder, "caches")
                                       if row["name"] != "large"]
    same(len(values(points, "node_slabinfo_objects")), 16 + len(NAMES) - 1)
    for row in rows:
        (active,), (objects,), (size,), (per_slab,), (pages,) = (
            values(points, f"node_slabinfo_{metric}", slab=row["name"]) for metric in
            ("active_objects", "objects", "object_size_bytes", "objects_per_slab",
             "pages_per_slab"))
        print(row["name"], active, objects, size, per_slab, pages)
        same(active, row["live"])
        same(objects, row["live"] + row["free"])
        same(objects / per_slab * pages, row["pages"])
        assert row["size"] <= size <= pages * 4096 / per_slab


if __name__ == "__main__":
    socket.setdefaulttimeout(30)
    globals()["check_" + sys.argv[1]](Path(sys.argv[2]))
