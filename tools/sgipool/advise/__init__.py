# SPDX-License-Identifier: GPL-2.0
"""sgipool-advise: what a loaded module would gain from sgipool, and whether it may be pooled.

    cli.py                  the options, and the order of the steps
    module.py, elf.py       the loaded module, and the symbols and relocations of its file
    calls.py                what the kernel's functions do with memory
    tracefs.py, load.py     a tracing instance; the user's command, and signals
    count.py, gain.py       the first answer: count the allocations, and price them
    follow.py, safety.py    the second answer: see who frees each object, and judge the switches
    lines.py, report.py     source lines, and the report
"""


class Error(Exception):
    """The module cannot be watched. The text tells the user why."""
