# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With init_on_free=1, a freed object keeps nothing, and so is zero when it is handed out.
# kernels: stock-6.12
# guest: --append init_on_free=1

for mode in bypass=0 guard=1; do
	load $mode
	for source in 'size 8' 'size 64' 'size 128' 'size 304; create' 'destroy; reserve 50; create'; do
		client "$source; cpu 0; alloc 20; scribble; free 10; residue; free" '20 0'
		client 'alloc 3000; scribble; shuffle 1; hop; free; hop; alloc 3000; dirty; free' \
			'3000 3000 0'
	done
	unload
done
