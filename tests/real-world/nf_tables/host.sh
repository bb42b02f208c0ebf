# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# nf_tables, whose rules and set elements are charged to the cgroup that loads them.

need nftables

ways=(header)
paths=(net/netfilter/{Makefile,'nf_tables_*.c','nft_*.[ch]',nf_internals.h})
# Its Makefile lists the objects, and every other module of netfilter too.
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
obj-y :=
obj-m := nf_tables.o'
# Its hooks flip static keys.
guest=(--in-turns --program /usr/sbin/nft)

checks() {
	runs 'a ruleset filters packets, and its cgroup pays for it until it is flushed'
}
