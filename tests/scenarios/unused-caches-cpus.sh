# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# As unused-caches, with 64 possible CPUs. Later kernels believe only the firmware about those.
# kernels: stock-6.1
# skip: arm64 ppc64el: possible_cpus is an option of x86
# skip: i386: the kernel takes 32 CPUs at most
# guest: --icount --append possible_cpus=64 --memory 512

load
unused_caches 64 1 1000
