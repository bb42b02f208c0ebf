# SPDX-License-Identifier: GPL-2.0
"""A tracefs instance with its events and histograms. Each change comes with its undoing."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from . import Error


class Entry(NamedTuple):
    """One entry of a histogram: its keys and sums by name, and its stack if that is a key."""

    fields: dict[str, int]
    stack: list[str]


class Histogram(NamedTuple):
    entries: list[Entry]
    dropped: int


def parse_histogram(text: str, first_key: str) -> Histogram:
    """Read, from an event's "hist" file, the histogram whose keys begin with this one."""
    for part in text.split("# trigger info: hist:keys=")[1:]:
        if not part.removeprefix("common_").startswith(first_key):
            continue
        entries = []
        for entry in re.findall(r"^\{.*?hitcount:[^\n]*", part, re.M | re.S):
            fields = re.findall(r"(\w+): +(\d+)", entry)
            stack = re.findall(r"^ +(\S+\+0x\S+(?: \[\S+\])?)$", entry, re.M)
            entries.append(Entry({name: int(value) for name, value in fields}, stack))
        return Histogram(entries, int(part.rpartition("Dropped:")[2].split()[0]))
    raise Error("a histogram has gone: did something else change the tracing instance?")


def append(path: Path, line: str) -> None:
    """Write a command. Truncating a file of tracefs would clear what others put there."""
    try:
        file = os.open(path, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(file, line.encode() + b"\n")
        finally:
            os.close(file)
    except OSError as error:
        raise Error(f"the kernel refused '{line}' for {path}: {error.strerror}") from error


def retract(path: Path, line: str) -> None:
    """Write a command that undoes another. A failure must not stop the rest of the undoing."""
    try:
        append(path, line)
    except Error as error:
        print(f"sgipool-advise: {error}", file=sys.stderr)


def find_root(undo: ExitStack) -> Path:
    """Return where tracefs is mounted, and mount it if it is not."""
    if "\ttracefs\n" not in Path("/proc/filesystems").read_text():
        raise Error("this kernel has no tracefs")
    for line in Path("/proc/mounts").read_text(errors="replace").splitlines():
        _, folder, kind = line.split()[:3]
        if kind == "tracefs" and Path(folder, "instances").is_dir():
            return Path(folder)
    folder = tempfile.mkdtemp(prefix="sgipool-advise.")
    undo.callback(os.rmdir, folder)
    if subprocess.call(["mount", "-t", "tracefs", "tracefs", folder]):
        raise Error("tracefs is not mounted, and mounting it failed")
    undo.callback(subprocess.call, ["umount", folder])
    return Path(folder)


class Tracer:
    """Owns an instance, and events whose names all begin with the instance's."""

    def __init__(self, undo: ExitStack, buffer_kib: int) -> None:
        self.undo = undo
        self.root = find_root(undo)
        if not (self.root / "events/kmem/kmalloc/hist").exists():
            raise Error("the kernel needs CONFIG_HIST_TRIGGERS")
        self.name = f"sgipool_advise_{os.getpid()}"
        self.instance = self.root / "instances" / self.name
        self.instance.mkdir()
        undo.callback(self.instance.rmdir)
        append(self.instance / "buffer_size_kb", str(buffer_kib))
        self.events: set[str] = set()

    def define(self, kind: str, group: str, name: str, definition: str) -> str:
        """Make a dynamic event, or add a probe to one. Return it as "group/name"."""
        event = f"{group}/{self.name}_{name}"
        append(self.root / "dynamic_events", f"{kind}:{event} {definition}")
        if event not in self.events:
            self.events.add(event)
            self.undo.callback(retract, self.root / "dynamic_events", f"-:{event}")
        return event

    def trigger(self, event: str, histogram: str, until: ExitStack) -> None:
        """Attach a histogram to an event, until that stack is closed."""
        path = self.instance / "events" / event / "trigger"
        append(path, f"hist:{histogram}")
        until.callback(retract, path, f"!hist:{histogram}")

    def read(self, event: str, first_key: str) -> Histogram:
        return parse_histogram((self.instance / "events" / event / "hist").read_text(), first_key)

    def missed(self) -> int:
        """Return how often one of our probes was hit but could not run."""
        rows = map(str.split, (self.root / "kprobe_profile").read_text().splitlines())
        return sum(int(row[2]) for row in rows if row[0].startswith(self.name + "_"))
