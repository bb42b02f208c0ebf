# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# Each round replaces all states, each with a key of its own, and reads them back.
# Then pings on the loopback must pass through the first. The host's ip is in /bin.

ROUNDS=3
STATES=250
PINGS=5

prepare() {
	ip link set lo up
	echo 0 >/proc/sys/net/ipv4/conf/lo/disable_xfrm
	insmod xfrm_user.ko
	for round in $(seq $ROUNDS); do
		head -c $((STATES * 32)) /dev/urandom | xxd -p -c 32 | sort >"/tmp/keys$round"
		awk 'BEGIN { print "xfrm state flush" } {
			printf "xfrm state add src 127.0.0.1 dst 127.0.1.%d proto ah", NR
			printf " spi %d auth hmac(sha256) 0x%s\n", 256 + NR, $1
		}' "/tmp/keys$round" >"/tmp/batch$round"
	done
	/bin/ip xfrm policy add src 127.0.0.1 dst 127.0.1.1 dir out tmpl proto ah
}

workload() {
	for round in $(seq $ROUNDS); do
		/bin/ip -batch "/tmp/batch$round"
		/bin/ip xfrm state >"/tmp/states$round"
	done
	ping -q -A -c $PINGS -I 127.0.0.1 127.0.1.1 | grep -q ' 0% packet loss'
}

served() {
	kmalloc_served 128
}

# The comparisons are here to keep them out of the figures.
unload() {
	for round in $(seq $ROUNDS); do
		sed -n 's/.*sha256) 0x\([0-9a-f]*\) .*/\1/p' "/tmp/states$round" | sort |
			cmp - "/tmp/keys$round"
	done
	# The state counts each request on its way out, and again on its way in.
	/bin/ip -s xfrm state list dst 127.0.1.1 | grep -q " $((2 * PINGS))(packets)"
	/bin/ip xfrm policy flush
	/bin/ip xfrm state flush
	remove xfrm_user
}
