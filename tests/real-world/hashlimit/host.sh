# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# iptables' hashlimit match, which keeps an entry for each source whose rate it limits.

need iproute2 iptables

XTABLES=usr/lib/x86_64-linux-gnu/xtables

paths=(net/netfilter/xt_hashlimit.c)
kbuild='obj-m := xt_hashlimit.o'
# Its table's hooks flip static keys.
guest=(--in-turns --module veth --module pktgen --module iptable_filter
	--file "$CASES/pktgen.sh" --program ip --program /usr/sbin/iptables-legacy
	--file "/$XTABLES/libxt_standard.so:$XTABLES/"
	--file "/$XTABLES/libxt_hashlimit.so:$XTABLES/")

title=xt_hashlimit

checks() {
	runs 'keeps an entry for each source of a flood, until it expires'
}
