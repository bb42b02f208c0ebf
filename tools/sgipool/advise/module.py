# SPDX-License-Identifier: GPL-2.0
"""The loaded module: where its functions lie and, by its file, where it calls the kernel."""

import bisect
import gzip
import lzma
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path
from typing import Callable, NamedTuple, Optional

from . import Error, calls
from .elf import Elf


class Machine(NamedTuple):
    """All that depends on the architecture."""

    call_types: tuple[int, ...]  # the relocations of a call and of a tail call
    opcode_bytes: int            # from the start of that instruction to its relocation
    arguments: tuple[str, str]   # the first two, as a kprobe names them
    is_jump: Callable[[int], bool]  # by the instruction's first four bytes: is it a tail call?


MACHINES = {
    62: Machine((4,), 1, ("%di", "%si"), lambda word: word & 0xff != 0xe8),     # x86-64
    183: Machine((282, 283), 0, ("%x0", "%x1"), lambda word: not word >> 31),   # arm64
    21: Machine((10,), 0, ("%gpr3", "%gpr4"), lambda word: not word & 1),       # ppc64
}
# On each of them, a call returns to this many bytes after its relocation.
RETURN_OFFSET = 4
BUILD_ID = ".note.gnu.build-id"


def read_file(path: Path) -> Elf:
    """Read a module's file, which may be compressed."""
    try:
        image = path.read_bytes()
        if path.suffix == ".xz":
            image = lzma.decompress(image)
        elif path.suffix == ".gz":
            image = gzip.decompress(image)
        elif path.suffix == ".zst":
            image = subprocess.check_output(["zstd", "-dcq"], input=image)
        elf = Elf(image)
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error,
            subprocess.CalledProcessError) as error:
        raise Error(f"cannot read {path}: {error}") from error
    if elf.machine not in MACHINES:
        raise Error(f"cannot read {path}: it is not for x86-64, arm64 or ppc64")
    return elf


def find_file(name: str) -> Path:
    """Look in the current folder, and then among the installed modules."""
    for path in sorted(Path().glob("*.ko")):
        if path.stem.replace("-", "_") == name:
            return path
    modinfo = shutil.which("modinfo") or shutil.which("/sbin/modinfo")
    if modinfo:
        found = subprocess.run([modinfo, "-n", name], capture_output=True, check=False).stdout
        if found.startswith(b"/"):
            return Path(os.fsdecode(found.strip()))
    raise Error("the module's file was not found: name it with --file")


class Module:
    """A loaded module. A "site" is the address to which one of its calls returns."""

    def __init__(self, name: str, kallsyms: str) -> None:
        self.name = name
        self.kallsyms = kallsyms
        self.elf: Optional[Elf] = None
        self.sections: dict[str, int] = {}
        self.callees: dict[int, str] = {}  # by site
        self.jumps: set[int] = set()       # the sites of tail calls, to which nothing returns
        self.imports: set[str] = set()
        self.pointers: set[str] = set()    # the imports whose address it takes

        # The symbols of modules come last, and only they have a tab.
        first = kallsyms.rfind("\n", 0, kallsyms.find("\t")) + 1
        symbols = re.findall(r"^(\w+) (\w) (\S+)\t\[(.*)\]$", kallsyms[first:], re.M)
        self.functions = sorted((int(address, 16), symbol)
                                for address, kind, symbol, owner in symbols
                                if owner == name and kind in "tT" and symbol[0] not in "$.")
        if not self.functions:
            raise Error(f"/proc/kallsyms has no function of {name}")
        self.start, self.last = self.functions[0][0], self.functions[-1][0]
        if not self.start:
            raise Error("permission denied: kernel addresses are hidden; "
                        "see the sysctl kernel.kptr_restrict")
        # kallsyms gives no sizes, so the last function ends where any other symbol begins.
        addresses = (int(symbol[0], 16) for symbol in symbols)
        self.end = min([self.last + 0x10000, *(at for at in addresses if at > self.last)])

    def use_file(self, path: Path) -> None:
        """Learn the module's calls from its file. Probes go there, so it must be the right one."""
        elf = read_file(path)
        folder = Path("/sys/module", self.name)
        loaded = folder / "notes" / BUILD_ID
        if not loaded.exists() or loaded.read_bytes() != elf.contents(BUILD_ID):
            raise Error(f"{path} does not have the build ID of the loaded module")
        # The kernel has freed the .init sections.
        self.learn(elf, {file.name: int(file.read_text(), 16)
                         for file in (folder / "sections").iterdir()
                         if ".text" in file.name and not file.name.startswith(".init")})

    def learn(self, elf: Elf, sections: dict[str, int]) -> None:
        self.elf, self.sections = elf, sections
        machine = MACHINES[elf.machine]
        for symbol, section, offset, kind in elf.references:
            name = calls.plain(symbol)
            self.imports.add(name)
            if kind not in machine.call_types:
                self.pointers.add(name)
            elif section in sections:
                site = sections[section] + offset + RETURN_OFFSET
                self.callees[site] = name
                if machine.is_jump(elf.word(section, offset - machine.opcode_bytes)):
                    self.jumps.add(site)

    def may_probe(self, site: int) -> bool:
        """The kernel takes a module's last function to reach the end of its page.

        To optimise a kprobe there, x86 decodes all of that, and can oops on the page after it.
        """
        return site <= self.last

    def site_name(self, site: int) -> str:
        address, name = self.functions[bisect.bisect(self.functions, (site, "")) - 1]
        return f"{name}+{site - address:#x}"

    def site_of(self, frame: str) -> Optional[int]:
        """Return the site of a stack frame such as "name+0x1a/0x40 [module]", if it is ours."""
        match = re.fullmatch(rf"(\S+)\+(\w+)/\w+ \[{re.escape(self.name)}\]", frame)
        if not match:
            return None
        sites = [address + int(match[2], 16)
                 for address, name in self.functions if name == match[1]]
        # Static functions can share a name.
        return max(sites, key=lambda site: site in self.callees, default=None)

    def kernel_functions(self, pattern: str) -> list[tuple[str, int, int]]:
        """Return the name, start and end of the kernel's functions that match."""
        found = []
        for match in re.finditer(rf" [tT] ({pattern})\n(?=(\w+))", self.kallsyms):
            line = self.kallsyms.rfind("\n", 0, match.start()) + 1
            start = int(self.kallsyms[line:match.start()], 16)
            found.append((match[1], start, int(match[2], 16)))
        return found
