# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# 200,000 objects are cut at random to 1%, and then left alone or replaced once. sgipool holds at
# most 1.5 times SLUB's memory, and 1 MiB.
# kernels: stock-6.12
# skip: ppc64el: 64 KiB pages miss these bounds; docs/performance.md says by how much
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
for plan in 'size=200 standing=200000 keep=2000' 'size=56 standing=500000 keep=5000' \
	'size=704 standing=60000 keep=600'; do
	for then in pause_ms=10000 "replace=${plan##*=} in_turn=1"; do
		compare "$plan $then"
		echo "measured: $plan $then: $HELD KiB, SLUB $SLUB_HELD"
		at_least "$PEAK" 25000 "the peak in KiB"
		[ "$HELD" -le $((SLUB_HELD * 3 / 2 + 1024)) ] || missed "$plan $then: too much is held"
	done
done
end_machine
