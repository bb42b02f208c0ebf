# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# The kernel's test of init_on_alloc and init_on_free.

paths=(lib/test_meminit.c)
kbuild='obj-m := test_meminit.o'
pool_kbuild='ccflags-y += -DSGIPOOL_DROPIN_KMALLOC'
guest=(--append 'init_on_alloc=1 init_on_free=0')

# The module cannot be unloaded, so each mode takes a boot.
# shellcheck disable=SC2154 # scripts/real-world sets name and way
checks() {
	runs 'passes with init_on_alloc=1'
	runs 'passes with init_on_free=1' --append 'init_on_alloc=0 init_on_free=1'
	check "$name, $way: fails with both off" fails_with 'test_kmemcache failed [0-9]+ out of' \
		boot "$way" none --append init_on_alloc=0
}
