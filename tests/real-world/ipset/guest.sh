# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# The usual way to update a block list: fill a new set, swap it with the one in use,
# and destroy the old one. The list is of /24 networks, which the kernel expands.

CACHES=$SMALL_KMALLOC
ROUNDS=3
NETWORKS=200

prepare() {
	insmod ip_set_hash_ip.ko
	ipset create blocked hash:ip
	for round in $(seq $ROUNDS); do
		{
			# The seed decides when the table grows, so both allocators get the same.
			echo "create fresh hash:ip initval $round"
			seq $NETWORKS | sed 's|.*|add fresh 10.&.0.0/24|'
			echo swap fresh blocked
			echo destroy fresh
		} >"/tmp/update$round"
	done
}

workload() {
	for round in $(seq $ROUNDS); do
		ipset restore <"/tmp/update$round"
		sleep 1
	done
	ipset list -terse blocked | grep -qx "Number of entries: $((NETWORKS * 256))"
	ipset -quiet test blocked 10.$NETWORKS.0.77
	! ipset -quiet test blocked 10.$NETWORKS.1.77 || fail "the set has a stray address"
}

served() {
	kmalloc_served 64 40
}

unload() {
	ipset destroy blocked
	until_unused ip_set_hash_ip
	remove ip_set_hash_ip
}
