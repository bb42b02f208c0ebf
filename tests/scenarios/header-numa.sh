# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A magazine never takes an object of another node.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa two

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

# CPUs 0 and 1 are on node 0, and CPUs 2 and 3 on node 1.
load_slabs
slabs "$HEADER" 'size 100' create 'alloc 5000'
on_cpu 2
slabs free
expect_eq "$(kept slabs 'cpu2|depot1')" 0 "what node 1 holds of node 0's objects"
# SLUB itself would now reuse, on this CPU, the remote slabs that were freed to.
echo 1 >/sys/kernel/slab/slabs/shrink
answers 5000 "the objects from the caller's node" 'alloc 5000' 'on_node 1'
slabs free
at_least "$(kept slabs 'cpu2|depot1')" 5000 "what node 1 holds of its own"
on_cpu 0
answers 5000 "the objects from the caller's node" 'alloc 5000' 'on_node 0'
unload_slabs
