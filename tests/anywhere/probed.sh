# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Nolock calls from probes and NMIs, inside sgipool's locks, slow paths and inline paths.

address_of() {
	awk -v name="$1" '$3 == name && $4 == "[sgipool]" { print "0x" $1 }' /proc/kallsyms
}

mount -t tracefs trace /sys/kernel/tracing
for parameters in '' sample_ms=1 guard=1; do
	# shellcheck disable=SC2086 # there may be none
	insmod /sgipool.ko $parameters
	[ "$parameters" != sample_ms=1 ] || echo 1 >/sys/kernel/tracing/events/sgipool/enable
	locks=$(for lock in mode active busy handler crew; do address_of ${lock}_lock; done | xargs | tr ' ' ,)
	insmod /probed.ko "locks=$locks"
	echo 0 >/sys/kernel/tracing/events/sgipool/enable
	rmmod probed sgipool
done
dmesg | awk '/probed: / { sum[$(NF - 1)] += $NF } END { for (place in sum) print place, sum[place] }' |
	sort >/tmp/visits
echo "measured: $(xargs </tmp/visits)"
expect_eq "$(awk '!$2 { print $1 }' /tmp/visits)" faults "what never happened"
