# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034

CACHES=test_cache

prepare() {
	:
}

workload() {
	insmod test_meminit.ko
	logged 'test_meminit: all [0-9]* tests passed'
}

served() {
	for size in 8 16 32 64 128; do
		kmalloc_served $size
	done
	expect_eq "$(total classes live)" 0 "the count of live objects"
}

# It has no exit function. It destroyed its caches as it went.
unload() {
	:
}
