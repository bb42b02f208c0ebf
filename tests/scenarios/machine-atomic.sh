# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Caches take turns at an atomic burst of 3 MiB, with 16 MiB spare. What one has freed serves
# the next, so no allocation fails. A table that grows without waiting gets kswapd's help.
# kernels: stock-6.12
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine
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

HOG='spare_kib=1024 yields=1'
compare "size=320 burst=200000 context=$NOWAIT"
echo "measured: a growing table: $FAILURES failures, SLUB $SLUB_FAILURES"
[ "$FAILURES" -le "$SLUB_FAILURES" ] || missed "the table's allocations failed"
end_machine
