# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# Each flow is accounted on its way in, and exported as NetFlow v5 to a collector
# on the loopback. A flush after each burst stands in for the 15-second time-out.

CACHES=ipt_netflow
ROUNDS=3
FLOWS=8000

prepare() {
	ip link set lo up
	insmod ipt_NETFLOW.ko destination=127.0.0.1:2055
	mkdir /run
	iptables-legacy -A INPUT -d 127.1.0.0/16 -j NETFLOW
	collect $((ROUNDS * FLOWS)) &
	collector=$!
	until netstat -lun | grep -q :2055; do sleep 0.1; done
}

workload() {
	for round in $(seq $ROUNDS); do
		expect_eq "$(flood $((round * FLOWS)) $FLOWS)" $FLOWS "the packets that arrived"
		echo 1 >/proc/sys/net/netflow/flush
	done
	wait "$collector"
}

served() {
	cache_served ipt_netflow
}

unload() {
	iptables-legacy -F INPUT
	remove ipt_NETFLOW
}
