# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# As unused-caches, with four nodes.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --icount --numa four --memory 512

load
unused_caches 1 4 1000
