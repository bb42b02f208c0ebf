# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A firewall limits the rate of each client, and gets one packet from each of many.
# No server runs behind it, so the chain's policy drops what the limit lets through.

# shellcheck source=tests/real-world/pktgen.sh
. /pktgen.sh

CACHES=xt_hashlimit
CLIENTS=24000

prepare() {
	insmod xt_hashlimit.ko
	mkdir -p /run
	make_wire 'src_min 10.1.0.0' 'src_max 10.1.255.255'
	/bin/ip address add $ADDRESS/8 dev port
	iptables-legacy -P INPUT DROP
	iptables-legacy -A INPUT -m hashlimit --hashlimit-name clients --hashlimit-mode srcip \
		--hashlimit-upto 10/second -j RETURN
}

# An entry expires after a second.
workload() {
	send $CLIENTS
	sleep 3
}

served() {
	cache_served xt_hashlimit
	expect_eq "$(cell caches xt_hashlimit allocs)" $CLIENTS "the entries that were made"
}

unload() {
	expect_eq "$(iptables-legacy -nvxL INPUT | awk '/limit/ { print $1 }')" $CLIENTS \
		"the packets within the limit"
	expect_eq "$(cat /proc/net/ipt_hashlimit/clients)" '' "the entries that are left"
	iptables-legacy -F
	remove xt_hashlimit
}
