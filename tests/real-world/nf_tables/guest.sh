# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A shell in a memory cgroup replaces a ruleset several times, as a container's firewall does.

ROUNDS=3
ELEMENTS=2000
RULES=200
GROUP=/groups/firewall

# The bytes of slab objects that the cgroup pays for.
charged() {
	awk '$1 == "slab_unreclaimable" { print $2 }' $GROUP/memory.stat
}

# in_group COMMAND...
in_group() {
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' $GROUP "$@"
}

prepare() {
	ip link set lo up
	insmod nf_tables.ko
	mkdir /groups
	mount -t cgroup2 none /groups
	echo +memory >/groups/cgroup.subtree_control
	mkdir $GROUP
	seq $ELEMENTS | awk '{ printf "127.1.%d.%d\n", $1 / 256, $1 % 256 }' | sort >/tmp/addresses
	cat >/tmp/ruleset <<-EOF
		flush ruleset
		table ip filter {
			set blocked { type ipv4_addr; elements = { $(paste -sd, /tmp/addresses) }; }
			chain input {
				type filter hook input priority 0
				$(seq $RULES | sed 's/.*/udp dport & counter accept/')
				ip daddr @blocked counter drop
			}
		}
	EOF
}

workload() {
	for _ in $(seq $ROUNDS); do
		in_group nft -f /tmp/ruleset
	done
}

served() {
	kmalloc_served 128
}

# The comparisons are here to keep them out of the figures.
unload() {
	nft list set ip filter blocked | grep -o '127[0-9.]*' | sort | cmp - /tmp/addresses
	ping -q -c 1 127.2.0.1 >/dev/null
	! ping -q -c 1 -W 1 127.1.0.1 >/dev/null || fail "a blocked address answers"
	nft list chain ip filter input | grep -q '@blocked counter packets 1 '

	# An element takes 16 bytes at the very least, and a rule 64.
	least=$((ELEMENTS * 16 + RULES * 64))
	[ "$(charged)" -ge $least ] || fail "the cgroup pays for only $(charged) bytes"
	echo "row: the cgroup pays for $(charged) bytes"
	in_group nft flush ruleset
	for _ in $(seq 100); do
		[ "$(charged)" -ge $least ] || break
		sleep 0.1
	done
	[ "$(charged)" -lt $least ] || fail "the cgroup still pays for $(charged) bytes"
	until_unused nf_tables
	remove nf_tables
}
