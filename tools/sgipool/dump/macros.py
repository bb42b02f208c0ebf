# SPDX-License-Identifier: GPL-2.0
"""Macros of the C code, which debug information leaves out. tests/dump compares the two."""

GRAIN = 8
OPEN = 1
DEPOT_SLOTS = 64
REMOTE_LISTS = 4
RED_ZONE = 16
RCU_ONE_WORD = 1
RCU_GUARDED = 2
MODE_GUARD = 1 << 6
