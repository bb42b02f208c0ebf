# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of ./compare. Under --icount, a nanosecond of a task is one instruction.

FLOWS=8000
USAGE=/sys/fs/cgroup/cpuacct.usage

row() {
	printf 'row: %6s %-8s %20s %8s %6s\n' "$@"
}

pages_on_sgipool() {
	total caches pages
}

pages_on_slub() {
	awk '/^flows-/ { print $6 * $15 }' /proc/slabinfo
}

# measure LIMIT ALLOCATOR: a flood, and the unload that frees its flows.
measure() {
	insmod "/$2/flowtable.ko" "limit=$1" timeout=3600
	read -r start <$USAGE
	arrived=$(flood 0 $FLOWS)
	read -r pause <$USAGE
	pages=$("pages_on_$2")
	read -r resume <$USAGE
	rmmod flowtable
	read -r end <$USAGE
	expect_eq "$arrived" $FLOWS "the number of packets that arrived"
	counted=$(dmesg | sed -n 's/.*flowtable: .* counted \(.*\) packets$/\1/p' | tail -n 1)
	row "$1" "$2" $(((pause - start + end - resume) / FLOWS)) "$counted" "$pages"
}

mount -t cgroup -o cpuacct none /sys/fs/cgroup
# Keep the serial driver, the seeding of the random generator and the boot out of the count.
dmesg -n 4
head -c 1 /dev/random >/dev/null
insmod sgipool.ko
ip link set lo up
flood 0 $FLOWS >/dev/null
sleep 30
row limit on instructions/packet counted pages
for limit in 0 10000 1000; do
	for allocator in slub sgipool sgipool slub; do
		measure $limit $allocator
	done
done
