# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Without init_on_alloc, __GFP_ZERO clears all of an object and nothing after it.
# kernels: stock-6.12
# guest: --in-turns

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

load_slabs
# KFENCE reports a write past the end of an object that it guards.
if can_start_kfence; then echo 1 >$KFENCE; fi
slabs "$HEADER" 'zero 1'
for size in 12 44 85 250 3001; do
	slabs "size $size" create
	for _ in $(seq 20); do
		answers 0 "the dirty objects of $size bytes" 'alloc 2000' dirty
		slabs scribble free
		echo 2 >/proc/sys/vm/drop_caches
	done
	slabs destroy
done
[ ! -e $KFENCE ] || echo 0 >$KFENCE
unload_slabs
