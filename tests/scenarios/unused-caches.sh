# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A cache that is never used costs at most 2 KiB, plus 128 bytes for each possible CPU.
# Reading a table costs at most three times what /proc/slabinfo does for as many caches.
# kernels: stock-6.12
# guest: --icount

load
unused_caches 1 1 10000
