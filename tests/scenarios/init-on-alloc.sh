# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With init_on_alloc=1, every object is handed out zeroed, from whichever tier.
# kernels: stock-6.12
# guest: --append init_on_alloc=1

for mode in bypass=0 guard=1 bypass=1; do
	load $mode
	for source in 'size 8' 'size 61' 'size 128' 'size 300' create 'destroy; reserve 50; create'; do
		client "$source; alloc 3000; scribble; shuffle 1; hop; free; hop; alloc 3000; dirty; free" \
			'3000 3000 0'
	done
	unload
done
