# SPDX-License-Identifier: GPL-2.0
"""Find the copies of sgipool, take samples of their tables, and explain why there are none."""

import errno
import os
import re
import time
from pathlib import Path
from typing import NamedTuple, Optional

from .tables import Error, Row, parse

DEBUGFS = Path("/sys/kernel/debug")
FOLDER = re.compile(r"sgipool(-[A-Za-z0-9_.-]+)?")


class Copy:
    """One sample of sgipool.ko, or of the copy that a module carries."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.carried = folder != "sgipool"
        self.host = folder.removeprefix("sgipool-")
        self.tables: dict[str, list[Row]] = {}
        # These three are None if they cannot be read.
        self.guarded_names: Optional[set[str]] = None
        self.guard_all: Optional[bool] = None
        self.sample_ms: Optional[int] = None

    def parameter(self, name: str) -> Path:
        if self.carried:
            name = "sgipool_" + name
        return Path("/sys/module", self.host.replace("-", "_"), "parameters", name)

    def pools(self) -> list[tuple[tuple[str, str], Row]]:
        """The classes and caches, each after its kind and name."""
        return [((kind, row.text("name")), row)
                for kind, table in (("class", "classes"), ("cache", "caches"))
                for row in self.tables[table]]

    def guarded(self, row: Row) -> Optional[bool]:
        """Under lockdown there is no guard table, so go by the backing or the parameter."""
        if self.guarded_names is not None:
            return row["name"] in self.guarded_names
        if self.guard_all is not None and "backing" in row:
            return row["backing"] == "guard"
        return self.guard_all


class Sample(NamedTuple):
    time: float
    copies: list[Copy]
    unreadable: list[str]


def read_text(path: Path) -> str:
    """The file's text, or nothing if it cannot be read."""
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def read_table(folder: Path, table: str) -> list[Row]:
    try:
        return parse(table, (folder / table).read_bytes())
    except Error as error:
        raise Error(f'the table "{table}" {error} in {folder}') from None
    except OSError as error:
        raise OSError(error.errno, f"{folder}: {table}: {error.strerror}") from None


def find_debugfs() -> Optional[Path]:
    """Where debugfs is mounted: the usual place, if there are several."""
    places = []
    for line in read_text(Path("/proc/mounts")).split("\n"):
        words = line.split(" ")
        if words[2:3] == ["debugfs"]:
            places.append(Path(re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), words[1])))
    if DEBUGFS in places:
        return DEBUGFS
    return places[-1] if places else None


def is_loaded() -> bool:
    hosts = [path.parent.parent for path in Path("/sys/module").glob("*/parameters/sgipool_guard")]
    return any("live" in read_text(module / "initstate")
               for module in [Path("/sys/module/sgipool"), *hosts])


def obstacle() -> Optional[str]:
    """What keeps this machine from showing any tables."""
    if not is_loaded():
        return "the module is not loaded. Try: modprobe sgipool"
    if "debugfs" not in read_text(Path("/proc/filesystems")).split():
        return "this kernel has no debugfs: it was built without, or booted with debugfs=off"
    debugfs = find_debugfs()
    if not debugfs:
        return "debugfs is not mounted. Try: mount -t debugfs debugfs /sys/kernel/debug"
    if os.geteuid() != 0:
        return f"permission denied: only root can read {debugfs}"
    lockdown = read_text(Path("/sys/kernel/security/lockdown"))
    if lockdown and "[none]" not in lockdown:
        return "the kernel is locked down, and refuses to show sgipool's tables"
    return None


class Source:
    """This machine's debugfs, or a folder of saved tables."""

    def __init__(self, saved: Optional[Path]) -> None:
        self.saved = saved is not None
        self.root = saved or find_debugfs() or DEBUGFS
        self.debugfs = DEBUGFS if saved else self.root
        self.one_copy = self.saved and os.path.exists(self.root / "classes")
        self.locked_down = False

    def sample(self, view: str, patient: bool = False) -> Sample:
        """Read what the view needs. Unless patient, fail if no copy can be read."""
        sample = Sample(time.monotonic(), [], [])
        reason = f"{self.root}: there are none"
        for folder in self.folders():
            try:
                sample.copies.append(self.read_copy(folder, view))
            except OSError as error:
                # A copy that is being loaded or unloaded has tables that fail to open.
                reason = str(error.strerror)
                if os.path.isdir(folder):
                    sample.unreadable.append(folder.name)
        if not sample.copies and (self.one_copy or not patient):
            raise Error(self.explain(reason))
        return sample

    def folders(self) -> list[Path]:
        if self.one_copy:
            return [self.root]
        try:
            names = sorted(os.listdir(self.root))
        except OSError:
            names = ["sgipool"]  # Reading that will tell what is wrong.
        return [self.root / name for name in names if FOLDER.fullmatch(name)]

    def read_copy(self, folder: Path, view: str) -> Copy:
        copy = Copy(folder.name if FOLDER.fullmatch(folder.name) else "sgipool")
        if not self.saved:
            self.read_parameters(copy)
        copy.guarded_names = self.read_guard(folder)
        for table in ("classes", "caches", "fallback"):
            copy.tables[table] = read_table(folder, table)
        if view in ("holders", "profile") and os.path.exists(folder / view):
            copy.tables[view] = read_table(folder, view)
        return copy

    def read_parameters(self, copy: Copy) -> None:
        guard = read_text(copy.parameter("guard"))
        if guard:
            copy.guard_all = guard[0] in "Y1"
        sample_ms = read_text(copy.parameter("sample_ms")).strip()
        if sample_ms.isdecimal():
            copy.sample_ms = int(sample_ms)

    def read_guard(self, folder: Path) -> Optional[set[str]]:
        if self.locked_down:
            return None
        try:
            return {row.text("name") for row in read_table(folder, "guard")}
        except OSError as error:
            # Lockdown refuses only the writable tables, and logs each attempt.
            self.locked_down = error.errno == errno.EPERM
            return None

    def explain(self, reason: str) -> str:
        known = None if self.saved else obstacle()
        if known:
            return known
        if not os.path.isdir(self.root):
            return f"there is no folder {self.root}"
        return f"cannot read the tables in {reason}"
