# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# More flows than the table may hold, so that most of them evict an older one.

CACHES=nf_conntrack
FLOWS=24000
TABLE=8192
SETTINGS=/proc/sys/net/netfilter

prepare() {
	ip link set lo up
	insmod nf_conntrack.ko enable_hooks=1
	echo $TABLE >$SETTINGS/nf_conntrack_max
}

workload() {
	arrived=$(flood 0 $FLOWS)
	# Once in a while a packet finds no flow to evict, and is dropped.
	[ "$arrived" -gt $((FLOWS - 100)) ] || fail "only $arrived packets arrived"
	[ "$(cat $SETTINGS/nf_conntrack_count)" -le $TABLE ] || fail "the table overflowed"
}

served() {
	cache_served nf_conntrack
	expect_eq "$(cell caches nf_conntrack allocs)" "$arrived" "the flows that were tracked"
}

unload() {
	remove nf_conntrack
}
