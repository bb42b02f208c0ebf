# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The drop-in's kmem_cache_alloc_lru() prepares the list of the cgroup that is charged,
# even if the task is moved to another during the call.
# kernels: stock-6.1*
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

MOVES=40

# race SIDE OPTION
race() {
	local task

	rules create "$1" lru 264 "$2"
	rm -f /tmp/raced
	(
		echo 0 >$CGROUPS/left/cgroup.procs
		trap ': >/tmp/raced' EXIT
		until [ -e /tmp/go ]; do :; done
		rules lru $MOVES
	) &
	task=$!
	taskset -p 2 $task >/dev/null
	: >/tmp/go
	until [ -e /tmp/raced ]; do
		for group in right left; do
			echo $task 2>/dev/null >$CGROUPS/$group/cgroup.procs || :
		done
	done
	wait $task
	rm /tmp/go
	echo "measured: objects from $1 ($2) without a list, in $MOVES calls with a move: $(answers)"
	check expect_eq "$(answers)" 0 "the number of objects from $1 ($2) without a list"
	rules destroy
}

load_rules bypass=0
new_cgroup left memory
new_cgroup right memory
taskset -p 1 $$ >/dev/null
race slub gfp_account
race header gfp_account
race dropin gfp_account
race dropin slab_account
rmdir $CGROUPS/left $CGROUPS/right
finish
