# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Loads that are drawn at random, each on SLUB and on sgipool. No allocation fails unless SLUB's do.
# The peak is within 1.5 times SLUB's and the idle memory that is allowed: each node's budget, and
# two batches a cache. APPEND=SEEDS=100-299 draws others.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# skip: ppc64el: 64 KiB pages miss these bounds; docs/performance.md says by how much
# guest: --icount --cpus 2 --numa two

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 60
one_cpu
seeds=${SEEDS:-1-6}
for seed in $(seq "${seeds%-*}" "${seeds#*-}"); do
	awk -v seed="$seed" -f /draw.awk >/tmp/draw
	{ read -r side; read -r HOG; read -r plan; } </tmp/draw
	caches=${plan#*caches=}
	compare "$plan" "$side"
	echo "measured: side=$side $plan; $HOG; failures $FAILURES $SLUB_FAILURES," \
		"peak $PEAK $SLUB_PEAK, instructions $INSTRUCTIONS $SLUB_INSTRUCTIONS"
	[ "$FAILURES" = 0 ] || [ "$SLUB_FAILURES" != 0 ] || missed "seed $seed: allocations failed"
	[ "$PEAK" -le $((SLUB_PEAK * 3 / 2 + 2 * 4096 + ${caches%% *} * 128)) ] ||
		missed "seed $seed: the peak is too high"
	# The kernel's own background varies by some millions.
	[ "$INSTRUCTIONS" -le $((SLUB_INSTRUCTIONS * 3 / 2 + 3000000)) ] ||
		missed "seed $seed: too many instructions"
done
end_machine
