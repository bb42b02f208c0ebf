# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Measures the memory of a cache that is never used, beside SLUB's.
# Reading a table costs at most three times what /proc/slabinfo does for as many caches.
# kernels: stock-6.12
# guest: --icount

load
unused_caches 1 1 10000
