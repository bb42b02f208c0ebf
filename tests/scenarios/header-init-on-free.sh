# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With init_on_free=1, an object in a magazine keeps nothing, however it got there.
# kernels: stock-6.1*
# guest: --append init_on_free=1

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

load_slabs
slabs "$HEADER" 'size 200'
for verb in 'size 200' create; do
	answers 0 "the freed objects with their contents" "$verb" 'alloc 500' scribble free 'residue 500'
	slabs 'alloc 500' scribble free_rcu
	sleep 1
	answers 0 "the dirty objects" 'alloc 1000' dirty
	slabs free
done
unload_slabs
