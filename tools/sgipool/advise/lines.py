# SPDX-License-Identifier: GPL-2.0
"""Find the file and line of each site, if there is debug information and addr2line."""

import shutil
import subprocess
import tempfile
from pathlib import PurePath
from typing import Iterable

from .module import Module


def own_line(frames: list[str]) -> str:
    """Choose, among inlined frames, the innermost that is not in one of the kernel's headers."""
    for frame in frames:
        path, _, line = frame.partition(" (discriminator")[0].rpartition(":")
        if line.isdigit() and int(line) and "include" not in PurePath(path).parts[-5:]:
            return f"{PurePath(path).name}:{line}"
    return ""


def find(module: Module, sites: Iterable[int]) -> dict[int, str]:
    if not module.elf or not shutil.which("addr2line"):
        return {}
    by_section: dict[str, list[int]] = {}
    for site in sites:
        before = [(start, name) for name, start in module.sections.items() if start < site]
        if before:
            by_section.setdefault(max(before)[1], []).append(site)
    lines = {}
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(module.elf.image)
        copy.flush()
        for section, members in by_section.items():
            # The byte before a site belongs to the call.
            offsets = [hex(site - 1 - module.sections[section]) for site in members]
            output = subprocess.run(["addr2line", "-a", "-i", "-e", copy.name, "-j", section,
                                     *offsets], capture_output=True, check=False).stdout
            answers = ("\n" + output.decode(errors="replace")).split("\n0x")[1:]
            for site, answer in zip(members, answers):
                lines[site] = own_line(answer.splitlines()[1:])
    return lines
