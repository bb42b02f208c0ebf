# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Traffic from outside. The kernel's packet generator sends UDP into one end of a veth
# pair, "wire", and it arrives at the other, "port", as it would from a network card.

PKTGEN=/proc/net/pktgen
ADDRESS=10.0.0.1

# make_wire SETTING...: pktgen's settings, which say how the packets differ.
make_wire() {
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	/bin/ip link add wire up type veth peer name port
	/bin/ip link set port up
	echo add_device wire >$PKTGEN/kpktgend_0
	for setting in "dst $ADDRESS" "dst_mac $(cat /sys/class/net/port/address)" "$@"; do
		echo "$setting" >$PKTGEN/wire
	done
}

# send COUNT: returns when that many packets have gone.
send() {
	echo "count $1" >$PKTGEN/wire
	echo start >$PKTGEN/pgctrl
}
