# SPDX-License-Identifier: GPL-2.0
"""The script for the drgn command, which gives it a global "prog"."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if "prog" not in globals():
        sys.exit(f"usage: drgn [-c DUMP] [-s FILE]... {__file__} --help")
    # drgn has put this file's own folder first, where the package's parent belongs.
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    from sgipool.dump.command import main

    sys.exit(main(globals()["prog"], sys.argv[1:]))
