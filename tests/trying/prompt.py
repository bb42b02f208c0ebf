# SPDX-License-Identifier: GPL-2.0
"""prompt.py LINE COMMAND...: run COMMAND in a terminal, and type LINE at its first prompt."""

import os
import pty
import sys


def main() -> int:
    pid, terminal = pty.fork()
    if not pid:
        os.execvp(sys.argv[2], sys.argv[2:])
    seen, line = b"", os.fsencode(sys.argv[1]) + b"\n"
    try:
        while data := os.read(terminal, 4096):
            seen += data
            if line and (b"/ # " in seen or b"~ # " in seen):
                os.write(terminal, line)
                line = b""
    except OSError:
        pass  # Linux ends a terminal's output with EIO.
    sys.stdout.buffer.write(seen)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


sys.exit(main())
