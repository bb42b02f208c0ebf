# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The hash:ip type of ipset. Its buckets come from kmalloc(), and most go by kfree_rcu().

need ipset

paths=(net/netfilter/ipset/ip_set_hash_{ip.c,gen.h})
kbuild='obj-m := ip_set_hash_ip.o'
pool_kbuild='ccflags-y += -DSGIPOOL_DROPIN_KMALLOC'
guest=(--program /sbin/ipset)

watched=ip_set_hash_ip

checks() {
	runs 'a block list is loaded, swapped in and destroyed'
}
