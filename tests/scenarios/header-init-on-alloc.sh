# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With init_on_alloc=1, magazines clear all of an object that ksize() allows.
# kernels: stock-6.1*
# guest: --append init_on_alloc=1

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

load_slabs
slabs "$HEADER"
# A larger size of the same kmalloc() cache goes first, and dirties the end.
for sizes in '8 5' '64 33' '96 70' '128 100' '192 130' '256 200' '4096 2100'; do
	answers 0 "the dirty objects of ${sizes#* } bytes" "size ${sizes% *}" 'alloc 300' scribble \
		free "size ${sizes#* }" 'alloc 400' dirty
	slabs free
done
for size in 12 44 84 200 250 3000; do
	answers 0 "the dirty objects of a cache of $size bytes" "size $size" create 'alloc 300' \
		scribble free 'alloc 400' dirty
	slabs free destroy
done
unload_slabs
