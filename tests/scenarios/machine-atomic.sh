# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Caches take turns at an atomic burst of 3 MiB, with 16 MiB spare. What one has freed serves
# the next, so no allocation fails. A table that grows without waiting gets kswapd's help.
# kernels: stock-6.12
# skip: ppc64el: 64 KiB pages miss these bounds; docs/performance.md says by how much
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
HOG=spare_kib=16384
for plan in 'caches=8 size=256 burst=12288' 'caches=32 size=256 burst=12288' \
	'caches=32 size=64 burst=49152 shuffled=1' 'caches=64 size=2048 burst=1536 shuffled=1'; do
	for side in $POOL $MAGAZINES; do
		run_side "$side" "$plan rounds=2 context=$IRQS_OFF"
		echo "measured: $plan, side $side: $FAILURES failures, peak $PEAK KiB"
		at_least "$PEAK" 2900 "the peak in KiB"
		[ "$FAILURES" = 0 ] || missed "$plan: allocations failed"
	done
done

compare "caches=16 size=4096 typesafe=1 burst=40 rounds=125 context=$NOWAIT"
echo "measured: type-safe bursts: $FAILURES failures, peak $PEAK KiB, SLUB $SLUB_PEAK"
[ "$PEAK" -le $((SLUB_PEAK * 3 / 2 + 1024)) ] || missed "type-safe blocks piled up"

run_side $POOL "caches=800 size=256 burst=1 by_rcu=1 pause_ms=8 rounds=150 context=$NOWAIT"
echo "measured: RCU frees over 800 caches: $FAILURES failures, peak $PEAK KiB"
[ "$FAILURES" = 0 ] || missed "RCU frees piled up"

# A block of these has several pages. If only single pages woke kswapd, that would be too late.
HOG='spare_kib=4096 yields=1'
compare "size=704 burst=60000 context=$NOWAIT nap_us=1000"
echo "measured: a growing table: $FAILURES failures, SLUB $SLUB_FAILURES"
# SLUB's own failures vary between none and one in 1,000.
[ "$FAILURES" -le $((SLUB_FAILURES + 60)) ] || missed "the table's allocations failed"
end_machine
