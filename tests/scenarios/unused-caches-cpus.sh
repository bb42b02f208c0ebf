# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The bounds of unused-caches hold with 64 possible CPUs. Later kernels believe only the
# firmware about those.
# kernels: stock-6.1
# guest: --icount --append possible_cpus=64 --memory 512

load
unused_caches 64 1 1000
