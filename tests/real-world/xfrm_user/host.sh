# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# IPsec's netlink interface. It allocates each state's keys, and the kernel frees them.

need iproute2

ways=(header)
paths=(net/xfrm/xfrm_user.c)
kbuild='obj-m := xfrm_user.o'
guest=(--in-turns --module ah4 --program /bin/ip)

checks() {
	runs 'states keep their keys, and one of them authenticates packets'
}
