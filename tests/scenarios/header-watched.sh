# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The kernel's tools see every call of a module with the drop-in header, and a cgroup every free.
# guest: --in-turns

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

TRACING=/sys/kernel/tracing
CGROUPS=/sys/fs/cgroup

# traced EVENT VERB...: how often the event fires in this shell while the verbs run.
traced() {
	local event="$1"

	shift
	echo $$ >$TRACING/set_event_pid
	: >$TRACING/trace
	echo 1 >"$TRACING/events/kmem/$event/enable"
	slabs "$@"
	echo 0 >"$TRACING/events/kmem/$event/enable"
	grep -c " $event: " $TRACING/trace >/tmp/count || :
	read -r COUNT </tmp/count
}

# sees ALLOCATION FREE: both events fire for each of 500 pairs on warm magazines.
sees() {
	local event

	for event; do
		slabs 'alloc 200' free
		traced "$event" 'pairs 500'
		at_least "$COUNT" 500 "the number of $event events"
	done
}

[ -e $TRACING/trace ] || mount -t tracefs trace $TRACING
load_slabs
slabs "$HEADER" 'size 64'
sees kmalloc kfree
slabs 'size 100'
sees kmalloc kfree
slabs create
sees kmem_cache_alloc kmem_cache_free
: >$TRACING/set_event_pid

# Guard's own listener is no such tool.
echo 1 >/sys/module/sgipool/parameters/guard
slabs destroy 'size 500' 'alloc 100'
before=$(kept kmalloc:512)
slabs free
expect_eq "$(kept kmalloc:512)" $((before + 100)) "what magazines hold under guard"
echo 0 >/sys/module/sgipool/parameters/guard

allow 'double free'
slabs 'alloc 1' free_twice create 'alloc 1' free_twice
logged 1 'sgipool: kmalloc:512: double free'
logged 1 'sgipool: slabs: double free'
answers 0 "the objects that were handed out twice" 'alloc 300' duplicates
slabs free destroy

[ -e $CGROUPS/cgroup.procs ] || mount -t cgroup2 none $CGROUPS
echo +memory >$CGROUPS/cgroup.subtree_control
mkdir $CGROUPS/slabs
slabs 'size 1000' create 'charge 1'
(echo 0 >$CGROUPS/slabs/cgroup.procs && slabs 'alloc 1500')
slabs free 'charge 0'
expect_eq "$(kept slabs)" 0 "the charged objects in magazines"
slabs destroy
rmdir $CGROUPS/slabs

if can_start_kfence; then
	echo 10 >$KFENCE
	for verb in 'size 40' create; do
		slabs "$verb" 'alloc 200' free
		samples=0
		for _ in $(seq 30); do
			slabs 'pairs 100000'
			samples=$((samples + ANSWER))
		done
		echo "measured: after '$verb', KFENCE had $samples of 3,000,000 allocations"
		at_least $samples 2 "the number of KFENCE's samples"
		# One that a magazine kept would come back in every pair.
		at_most $samples 20000 "the number of KFENCE's samples"
	done
	echo 0 >$KFENCE
fi
unload_slabs

# With magazines=0 no slab object is kept, but pool pages stay.
load_slabs magazines=0
slabs "$HEADER" 'size 100' 'alloc 500' free create 'alloc 500' free
expect_eq "$(kept '.*') $(cell caches slabs backing)" '0 slab:passed' "what is kept with magazines=0"
slabs destroy "$POOL" create 'alloc 500'
expect_eq "$(cell caches slabs backing)" pool "the backing of a pooled cache"
unload_slabs
