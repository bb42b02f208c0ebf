# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The GPU buddy allocator of Linux 7.3 and its suite, on a stock kernel so that its
# instructions can be counted. That kernel has no KUnit, so kunit.h stands in for it.

source_kernel=uml-7.3
paths=(drivers/gpu/buddy.c drivers/gpu/tests/{gpu_buddy_test.c,gpu_random.c,gpu_random.h})
# shellcheck disable=SC2016 # make expands it
kbuild='obj-m := gpu_buddy.o gpu_buddy_tests.o
gpu_buddy-y := buddy.o
gpu_buddy_tests-y := gpu_buddy_test.o gpu_random.o
NOSTDINC_FLAGS += -I$(src) # ahead of the older gpu_buddy.h
CFLAGS_gpu_buddy_test.o := -include $(src)/kunit.h'
ways=(header pool hand)
edited=buddy.c

link_sources() (
	link_paths "$1"
	cp -sf "$CASES/$name/kunit.h" "$1"
	mkdir -p "$1/linux"
	paths=(include/linux/gpu_buddy.h)
	link_paths "$1/linux"
)

watched=gpu_buddy
title='GPU buddy'

checks() {
	runs 'its suite passes'
}
