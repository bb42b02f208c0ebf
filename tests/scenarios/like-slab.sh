# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A pool object can be sent, copied, created and freed wherever a slab object can.
# guest: --in-turns

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

is_like_slab_memory() {
	local size

	slabs "$1"
	for size in $(seq 8 24 512) 600 1096 3000 4096; do
		answers 0 "$1: the short copies of $size bytes" "size $size" create 'alloc 200' copy_by_page
		answers 0 "$1: the objects of $size bytes that would be sent by reference" sendable
		answers 0 "$1: the objects of $size bytes that user space could map" mappable
		slabs free destroy
	done
	answers 0 "$1: the short copies of a class" 'size 104' 'alloc 400' copy_by_page
	slabs free
}

is_created_in_hotplug() {
	slabs "$@" create_in_hotplug 'pairs 100' destroy 'create_at_next_online 1'
	echo 0 >"$CPUS/cpu1/online"
	echo 1 >"$CPUS/cpu1/online"
	answers 0 "$*: whether the cache is missing" 'create_at_next_online 0'
	slabs 'pairs 100' destroy
}

# PREEMPT_RT allows only kfree_rcu() there.
is_freed_in_scheduler() {
	answers 0 "$*: the objects not freed by RCU" "$@" create 'alloc 500' free_in_scheduler
	uname -v | grep -q PREEMPT_RT ||
		answers 0 "$*: the objects not freed" 'alloc 500' 'free_in_scheduler 1'
	slabs destroy
}

load_slabs
for side in "$PLAIN" "$POOL" "$NATIVE"; do
	is_like_slab_memory "$side"
done

allow 'guard cannot check the slab objects'
is_created_in_hotplug "$PLAIN" 'size 64'
for flags in 'flags 0' "$GUARD"; do
	for size in 'size 64' 'size 5000'; do
		is_created_in_hotplug "$NATIVE" "$flags" "$size"
		is_freed_in_scheduler "$NATIVE" "$flags" "$size"
	done
done
uname -v | grep -q PREEMPT_RT ||
	answers 0 "whether the waiter still waits" 'flags 0' 'size 64' 'limit 20' create 'alloc 20' \
		serve_in_scheduler
slabs destroy 'limit 0' 'flags 0'

# The kernel would print each line.
levels=$(cat /proc/sys/kernel/printk)
echo 1 >/proc/sys/kernel/printk
answers 0 "whether no address was dumped" 'size 200' 'dump_stale 1000'
answers 0 "whether no guarded address was dumped" "$GUARD" 'dump_stale 20'
echo "$levels" >/proc/sys/kernel/printk
at_least "$(dmesg | grep -c 'stale:')" 10 "the number of dumps"
unload_slabs
