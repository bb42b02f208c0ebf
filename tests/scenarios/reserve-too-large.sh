# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A reserve that is smaller than the machine but does not fit is refused, and the
# processes that go on allocating meanwhile are not killed. SLUB has no reserves.
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

bystander() {
	echo 1000 >/proc/self/oom_score_adj
	while [ -e /tmp/busy ]; do
		dd if=/dev/zero of=/dev/null bs=16M count=1 2>/dev/null || :
	done
}

allow 'cannot create cache "client"'
load
echo 3 >/proc/sys/vm/drop_caches
available=$(memory MemAvailable)
too_much=$(((available + $(memory MemTotal)) / 2))
kills=$(vmstat oom_kill)
touch /tmp/busy
for _ in 1 2 3 4; do bystander & done

# Objects of 512 bytes are pooled, and those of 1024 are the slab allocator's.
for size in 512 1024 512 1024; do
	check refused 'client refused' client "size $size; reserve $((too_much * 1024 / size)); create"
done
rm /tmp/busy
wait
kills=$(($(vmstat oom_kill) - kills))
echo "measured: four reserves of $too_much KiB with $available available: $kills processes killed"
check expect_eq $kills 0 "the number of processes killed"
check logged 4 'cannot create cache "client" for client: no memory for the reserve$'

# The refusals kept nothing, and a large reserve that fits is granted.
kib=$(($(memory MemAvailable) - $(memory HighFree) - $(memory CmaFree)))
client "size 512; reserve $((kib * 2 * 2 / 3)); create; destroy"
finish
