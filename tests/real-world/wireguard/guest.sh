# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# Two devices, each in a network namespace of its own, whose sockets stay on the
# guest's loopback. End N has the address 10.0.0.N.

CACHES='allowedips_node|wg_peer|ratelimiter_entry'
ROUNDS=3
PEERS=20
ADDRESSES=250

# at N COMMAND...: run a command in the namespace of end N.
at() {
	end=$1
	shift
	nsenter -n"/tmp/net$end" "$@"
}

# configuration N OTHER
configuration() {
	cat <<-EOF
		[Interface]
		PrivateKey = $(cat "/tmp/key$1")
		ListenPort = 5000$1
		[Peer]
		PublicKey = $(wg pubkey <"/tmp/key$2")
		Endpoint = 127.0.0.1:5000$2
		AllowedIPs = 10.0.0.$2/32
	EOF
}

prepare() {
	ip link set lo up
	for n in 1 2; do
		(umask 077 && wg genkey >/tmp/key$n)
		touch /tmp/net$n
		unshare -n mount --bind /proc/self/ns/net /tmp/net$n
	done
	configuration 1 2 >/tmp/conf1
	configuration 2 1 >/tmp/conf2
	for peer in $(seq $PEERS); do
		printf '[Peer]\nPublicKey = %s\nAllowedIPs = ' "$(wg genkey)"
		seq $ADDRESSES | sed "s|.*|10.$peer.&.1/32|" | paste -sd,
	done >/tmp/crowd
	head -c 262144 /dev/urandom >/tmp/chunk
}

connect() {
	for n in 1 2; do
		ip link add wg$n type wireguard
		wg setconf wg$n /tmp/conf$n
		# Busybox names a namespace only by a process that is in it.
		at $n sh -c "nsenter -t 1 -n ip link set wg$n netns \$\$ && true"
		at $n ip address add 10.0.0.$n/24 dev wg$n
		at $n ip link set wg$n up
	done
}

# Prints the data to send. Between the chunks, the crowd joins end 1 and leaves.
churn() {
	for _ in $(seq $ROUNDS); do
		cat /tmp/chunk
		at 1 wg addconf wg1 /tmp/crowd
		cat /tmp/chunk
		at 1 wg show wg1 allowed-ips | grep -o /32 | wc -l >>/tmp/counts
		at 1 wg syncconf wg1 /tmp/conf1
		at 1 wg show wg1 peers | wc -l >>/tmp/counts
	done
}

workload() {
	[ -d /sys/module/wireguard ] || insmod wireguard.ko
	for test in allowedips 'nonce counter' ratelimiter; do
		logged "$test self-tests: pass"
	done
	connect
	at 2 nc -l -p 7000 -e sh -c 'cat >/tmp/received' &
	receiver=$!
	until at 2 netstat -ltn | grep -q :7000; do sleep 0.1; done
	churn | tee /tmp/sent | at 1 nc 10.0.0.2 7000
	wait $receiver
	expect_eq "$(wc -c </tmp/received)" $((ROUNDS * 2 * 262144)) "the bytes received"
	cmp /tmp/sent /tmp/received
	expect_eq "$(sort -nu /tmp/counts | xargs)" "1 $((PEERS * ADDRESSES + 1))" \
		"the peers after each round, and the addresses in it"
}

served() {
	cache_served allowedips_node
}

unload() {
	remove wireguard
}
