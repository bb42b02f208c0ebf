# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The bounds of unused-caches hold with four nodes, for each of which a cache may take 2 KiB.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --icount --numa four --memory 512

load
unused_caches 1 4 1000
