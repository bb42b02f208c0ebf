# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# New pages come from the caller's node, and no object enters the other node's depot.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa two

# CPUs 0 and 1 are on node 0, and CPUs 2 and 3 on node 1.
load
client 'create; cpu 0; alloc 20000; on_node 0; cpu 2; free' '20000 20000'
expect_eq "$(length_of 'depot1|pages1')" 0 "what node 1 holds of node 0's objects"
client 'cpu 3; alloc 20000; on_node 1; cpu 1; free' '20000 20000'

for source in shrink destroy; do
	client "$source; cpu 0; alloc 10000; cpu 2; alloc 10000; on_node 1" '10000 10000 10000'
	client 'shuffle 1; cpu 0; free 10000; cpu 2; free'
	# These two CPUs have freed nothing, so all they get comes from a depot or a page.
	client 'cpu 1; alloc 10000; on_node 0; cpu 3; alloc 10000; on_node 1; cpu 0; free' \
		'10000 10000 10000 10000'
done
