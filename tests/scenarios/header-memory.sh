# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Magazines pin little after a mass free and nothing when idle, and follow reclaim and hotplug.

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

ALL='slabs|kmalloc:.*'
worst_of_all=0

# mass_free NAMES COUNT [EVERY]: what those slab caches have more afterwards is at most 4 MiB.
mass_free() {
	local before pinned

	echo 2 >/proc/sys/vm/drop_caches
	before=$(slab_kib "$1")
	slabs "alloc $2" shuffle "free ${3:-0}"
	pinned=$(($(slab_kib "$1") - before))
	worst=$((pinned > worst ? pinned : worst))
	worst_of_all=$((pinned > worst_of_all ? pinned : worst_of_all))
}

load_slabs
slabs "$HEADER"
for size in 56 256 1024; do
	slabs "size $size" create
	worst=0
	# Around the size at which a depot overflows, and far above it.
	for kib in 900 2000 2400 2700 3500 16000; do
		mass_free slabs $((kib * 1024 / size))
	done
	for every in 1 50 1000; do
		mass_free slabs $((16000 * 1024 / size)) $every
	done
	echo "measured: a mass free of $size bytes pins $worst KiB at most"
	slabs destroy
done
# A burst leaves empty magazines, so the first of a mass kfree_rcu() reach the depot.
worst=0
slabs 'size 64' create 'alloc 250000' 'burst 16000' shuffle free_rcu
sleep 1
echo "measured: a mass kfree_rcu() pins $(slab_kib slabs) KiB"
at_most "$(kept slabs)" 1000 "the objects that a mass kfree_rcu() left in magazines"
slabs destroy 'size 0'
for count in 4000 6000 20000 100000; do
	mass_free 'kmalloc-[0-9]+k?' $count
done
echo "measured: a mass free of mixed sizes pins $worst KiB at most"

# A trickle of calls does not keep what a mass free has left with its CPU.
slabs 'size 64' create 'alloc 15000' shuffle free
for _ in $(seq 50); do
	slabs 'pairs 1'
	sleep 0.2
done
at_most "$(kept slabs)" 32 "the objects that a trickle keeps"
# Nor does a depot take what nobody has asked it for.
slabs "$PLAIN" 'alloc 15000' shuffle "$HEADER" free
at_most "$(kept slabs)" 300 "the objects of other code that are kept"
slabs destroy

burst() {
	slabs 'size 100' 'alloc 3000' free create 'alloc 3000' free
	at_least "$(kept slabs 'cpu.*')" 1 "the objects in the CPUs' magazines"
	at_least "$(kept slabs 'depot.*')" 2000 "the objects in the depot"
	at_least "$(kept 'kmalloc:128')" 2000 "the objects in kmalloc()'s magazines"
	expect_eq "$(cell caches slabs free)" "$(kept slabs)" "the column 'free'"
}

burst
sleep 10
expect_eq "$(kept "$ALL")" 0 "the objects that are kept when idle"
slabs destroy

burst
for _ in 1 2 3; do echo 2 >/proc/sys/vm/drop_caches; done
expect_eq "$(kept "$ALL")" 0 "the objects that reclaim left"
slabs destroy

on_cpu 1
burst
on_cpu 0
echo 0 >"$CPUS/cpu1/online"
expect_eq "$(kept "$ALL" cpu1)" 0 "the objects of an offline CPU"
start_cpus

slabs 'alloc 3000' free 'alloc 1000' free_rcu barrier
expect_eq "$(kept slabs)" 0 "the objects that the barrier left"
unload_slabs

# This comes last, so that a miss hides no other check.
at_most $worst_of_all 4096 "the most KiB that a mass free pinned"
