# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# The GPU drivers' buddy allocator and its KUnit suite.

kernel=uml-7.3
source_kernel=uml-7.3
paths=(drivers/gpu/buddy.c drivers/gpu/tests/{gpu_buddy_test.c,gpu_random.c,gpu_random.h})
kbuild='obj-m := gpu_buddy.o gpu_buddy_tests.o
gpu_buddy-y := buddy.o
gpu_buddy_tests-y := gpu_buddy_test.o gpu_random.o'

checks() {
	runs 'its KUnit suite passes'
}
