#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run a guest, print its console from the script's start, and judge it.

Each of the kernel's lines starts with a time stamp, which is not printed. It
tells them from the script's, even where one lands in the middle of another.

A test announces a warning or report that it provokes by logging a line that
ends in "expect: TEXT". Lines that contain TEXT are then allowed until the next
KTAP result.

With --dump, the guest must end in a panic, and QEMU then writes its memory to a file.
"""

import argparse
import contextlib
import io
import json
import os
import queue
import re
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator

START = "guest: start"
EXIT = re.compile(r"guest: exit (\d+)$")
KERNEL_LINE = re.compile(r"\[ *\d+\.\d{6}\] (.*)")
ANNOUNCEMENT = re.compile(r"(?:^|\s)expect: (.+)")
KTAP_RESULT = re.compile(r"\s*(not )?ok \d+ ")
WARNING = re.compile(
    r"sgipool:|WARNING:|BUG[: ]|UBSAN:|Oops|Kernel panic|(rcu: )?INFO: "
    r"|list_\w+ (corruption|double add)"
    r"|kernel BUG|usercopy: |kmemleak: \d+ new|watchdog: BUG|.* invoked oom-killer"
    r"|.*: page allocation failure|Kernel module BTF mismatch|failed to validate module"
)
HARMLESS = re.compile(
    r"sgipool: (loading out-of-tree|module verification|bypass is on|magazines are off)"
    r"|sgipool: (slab_debug is on|\S+ (slab_debug names it|its objects are on pool pages))"
    r"|INFO: NMI handler"
)
POWER_OFF = ("reboot: ", "ACPI: PM: Preparing")
PANIC = "Kernel panic"
PANIC_END = "---[ end Kernel panic"
TIMED_OUT = (124, 137, -9)


def read_ahead(console: Iterable[bytes]) -> Iterator[bytes]:
    """Keep the pipe empty however slow our reader is: UML drops what does not fit."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def pump() -> None:
        for line in console:
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=pump, daemon=True).start()
    return iter(lines.get, b"")


def split_console(console: Iterable[bytes]) -> Iterator[tuple[bool, str]]:
    """Yield whole lines, each with whether the kernel wrote it."""
    interrupted = ""
    for raw in console:
        line = raw.decode("latin-1").rstrip("\r\n")
        if kernel := KERNEL_LINE.search(line):
            interrupted += line[: kernel.start()].rstrip("\r")
            yield True, kernel[1]
        else:
            yield False, interrupted + line
            interrupted = ""


def is_alarm(line: str) -> bool:
    """Whether a line of the kernel's opens a warning or one of sgipool's reports."""
    return bool(WARNING.match(line)) and not HARMLESS.match(line)


def mend_segments(path: str) -> None:
    """QEMU 7.2 cuts a segment short where it runs on into the next node's memory.

    The rest is in the file all the same, so give each segment of the ELF file its whole size.
    """
    os.chmod(path, 0o600)
    with open(path, "r+b") as dump:
        table, entry_size, entries = struct.unpack("<32xQ14xHH", dump.read(58))
        for entry in range(table, table + entries * entry_size, entry_size):
            in_file, in_memory = struct.unpack("<QQ", os.pread(dump.fileno(), 16, entry + 32))
            if 0 < in_file < in_memory:
                os.pwrite(dump.fileno(), struct.pack("<Q", in_memory), entry + 32)


def dump_and_quit(monitor: str, path: str) -> str | None:
    """Have QEMU write the guest's memory to an ELF file, and end. Return its complaint, if any."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(monitor)
        replies = (json.loads(line) for line in connection.makefile("rb"))

        def ask(command: str, **arguments: object) -> str | None:
            connection.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
            for reply in replies:
                if "error" in reply:
                    return str(reply["error"]["desc"])
                if "return" in reply:
                    return None
            return "QEMU has ended"

        ask("qmp_capabilities")
        # With paging, the file has virtual addresses too, which Debian 12's drgn needs.
        complaint = ask("dump-guest-memory", paging=True, protocol=f"file:{path}")
        with contextlib.suppress(ConnectionError):
            ask("quit")
    if not complaint:
        mend_segments(path)
    return complaint


class Judge:
    """Follows a console, and remembers what went wrong."""

    def __init__(self, expected: list[re.Pattern[str]]) -> None:
        self.expected = expected
        self.announced: list[str] = []
        self.unexpected: list[str] = []
        self.status: int | None = None

    def allows(self, line: str) -> bool:
        return any(text in line for text in self.announced) or any(
            pattern.search(line) for pattern in self.expected
        )

    def read(self, from_kernel: bool, line: str) -> None:
        if from_kernel:
            if announcement := ANNOUNCEMENT.search(line):
                self.announced.append(announcement[1])
            elif KTAP_RESULT.match(line):
                self.announced.clear()
            elif is_alarm(line) and not self.allows(line):
                self.unexpected.append(line)
        elif end := EXIT.search(line):
            self.status = int(end[1])
            line = line[: end.start()]
            if not line:
                return
        if not (from_kernel and line.startswith(POWER_OFF)):
            print(line, flush=True)

    def verdict(self, returncode: int) -> list[str]:
        errors = [f"unexpected in the kernel's log: {line}" for line in self.unexpected[:10]]
        if returncode in TIMED_OUT:
            errors.append("the guest timed out")
        elif self.status is None:
            errors.append("the guest crashed")
        elif self.status:
            errors.append(f"the guest's script failed with status {self.status}")
        return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--expect", action="append", default=[], metavar="REGEX")
    parser.add_argument("--dump", nargs=2, metavar=("MONITOR", "FILE"))
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    try:
        judge = Judge([re.compile(pattern) for pattern in args.expect])
    except re.error as error:
        parser.error(f"--expect {error.pattern!r}: {error}")
    dump_error: str | None = None
    if args.dump:
        judge.expected.append(re.compile(PANIC))
        dump_error = "the kernel did not panic"
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(encoding="latin-1")

    # UML polls its input, which a pipe allows and /dev/null does not.
    with subprocess.Popen(
        args.command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pipesize=1 << 20,
    ) as guest:
        assert guest.stdout
        lines = split_console(read_ahead(guest.stdout))
        boot = []
        for _, line in lines:
            if line.endswith(START):
                break
            boot.append(line)
        else:
            print(*boot, sep="\n")
        for from_kernel, line in lines:
            judge.read(from_kernel, line)
            if args.dump and from_kernel and line.startswith(PANIC_END):
                dump_error = dump_and_quit(*args.dump)
                judge.status = 0

    errors = judge.verdict(guest.returncode)
    if dump_error:
        errors.append(f"there is no dump: {dump_error}")
    for message in errors:
        print(f"error: {message}", file=sys.stderr)
    return bool(errors)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
