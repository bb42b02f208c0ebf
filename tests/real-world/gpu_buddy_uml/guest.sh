# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034

CACHES=gpu_buddy_block

prepare() {
	insmod gpu_buddy.ko
}

workload() {
	dmesg -c >/dev/null
	insmod gpu_buddy_tests.ko
	logged '# gpu_buddy: pass:[1-9][0-9]* fail:0 skip:0'
	rmmod gpu_buddy_tests
}

served() {
	cache_served gpu_buddy_block
}

unload() {
	remove gpu_buddy
}
