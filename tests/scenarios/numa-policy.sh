# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# New pages follow the task's memory policy and cpuset, and a full node's come from the nearest.
# kernels: stock-6.1*
# skip: i386: the kernel has no NUMA
# skip: arm64 ppc64el: the guest cannot run the host's numactl
# needs: numactl
# guest: --numa four --cpus 1 --memory 512 --program numactl --append slab_nomerge

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

COUNT=4096

# with_policy NUMACTL_OPTION
with_policy() {
	numactl "$1" sh -c "echo $COUNT >$VERBS/alloc"
}

# row WHAT NODES LEAST COMMAND...: on each side, COMMAND puts LEAST objects on each of NODES.
row() {
	local what="$1" nodes="$2" least="$3" side node figures=

	shift 3
	for side in slub cache header dropin class; do
		rules create $side policy 128
		"$@"
		figures="$figures, $side"
		for node in $nodes; do
			rules on_node "$node"
			figures="$figures $(answers)"
			check at_least "$(answers)" "$least" "with $what, node $node's share from $side"
		done
		rules destroy
		# A class outlives its objects, and the next row must get new pages.
		echo 2 >/proc/sys/vm/drop_caches
	done
	echo "measured: $what, objects of $COUNT on node $nodes:${figures#,}"
}

# overflow NODE...: allocate while these nodes are full.
overflow() {
	local node

	for node; do rules fill "$node"; done
	rules alloc $COUNT
	rules release
}

part_watermarks 32768
load_rules bypass=0
row 'no policy' 0 $COUNT rules alloc $COUNT
row 'bind' 1 $COUNT with_policy --membind=1
row 'preferred' 2 $COUNT with_policy --preferred=2
row 'interleave' '1 2 3' $((COUNT / 8)) with_policy --interleave=1-3

new_cgroup confined cpuset
echo 3 >$CGROUPS/confined/cpuset.mems
row 'a cpuset' 3 $COUNT in_cgroup confined rules alloc $COUNT
rmdir $CGROUPS/confined

# The CPU is on node 0, and the others' distances from it are not in their numbers' order.
expect_eq "$(cat /sys/devices/system/node/node0/distance)" '10 40 20 30' "the list of distances"
row 'node 0 full' 2 $COUNT overflow 0
row 'nodes 0 and 2 full' 3 $COUNT overflow 0 2
finish
