# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Netfilter's connection tracking, whose cache is type-safe by RCU.

paths=(net/netfilter/{Makefile,'nf_conntrack_*.c',nf_internals.h})
# Its Makefile lists the objects, and every other module of netfilter too.
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
nf_conntrack-y += nf_conntrack_bpf.o # left out, as scripts/build makes no BTF
obj-y :=
obj-m := nf_conntrack.o'
# Its hooks flip static keys.
guest=(--in-turns --program "$OUT/flood")

watched=nf_conntrack

checks() {
	runs 'tracks a flood of new flows, which evict the old ones'
}
