# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# On 6.1, a free with interrupts off may not allocate a magazine. Caches that take turns at a
# mass free must still keep no scattered objects, so with 16 MiB spare no allocation fails.
# kernels: stock-6.1
# skip: ppc64el: 64 KiB pages miss this bound; docs/performance.md says by how much
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
HOG=spare_kib=16384
compare "caches=32 size=64 burst=49152 shuffled=1 rounds=2 context=$IRQS_OFF" "$MAGAZINES"
echo "measured: $FAILURES failures, SLUB $SLUB_FAILURES; peak $PEAK KiB, SLUB $SLUB_PEAK"
at_least "$PEAK" 2900 "the peak in KiB"
[ "$FAILURES" = 0 ] || missed "allocations failed"
end_machine
