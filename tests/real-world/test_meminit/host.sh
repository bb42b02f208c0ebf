# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# The kernel's test of init_on_alloc and init_on_free, with kmalloc() moved too.

paths=(lib/test_meminit.c)
kbuild='obj-m := test_meminit.o'
flags=-DSGIPOOL_DROPIN_KMALLOC
moved=$EVERY_CALL
guest=(--append 'init_on_alloc=1 init_on_free=0')

# The module cannot be unloaded, so each mode takes a boot.
# shellcheck disable=SC2154 # scripts/real-world sets name
checks() {
	runs 'passes with init_on_alloc=1'
	runs 'passes with init_on_free=1' --append 'init_on_alloc=0 init_on_free=1'
	check "$name: fails with both off" fails_with 'test_kmemcache failed [0-9]+ out of' \
		boot sgipool none --append init_on_alloc=0
}
