# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# guest: --in-turns
#
# A client unloads with its nolock cache not destroyed. Switching guard on would give the
# stash new objects, and must not run the client's init_once on them.

allow 'never destroyed'
insmod /sgipool.ko
insmod /stashed.ko
rmmod stashed
echo 1 >/sys/module/sgipool/parameters/guard
expect_eq "$(cell caches stashed live)" 0 live
rmmod sgipool
logged 1 'sgipool: stashed.*never destroyed'
