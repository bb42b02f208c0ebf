# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The MPLS forwarding table. It stands in for the IP ones, which are built into the kernel.

need iproute2

paths=(net/mpls/{af_mpls.c,internal.h})
kbuild='obj-m := mpls_router.o
mpls_router-y := af_mpls.o'
pool_kbuild='ccflags-y += -DSGIPOOL_DROPIN_KMALLOC'
guest=(--module veth --program ip)

title='MPLS routes'

checks() {
	runs 'routes are added, replaced and deleted'
}
