# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Other code may use a module's cache and its objects, with the drop-in header as without.
# guest: --in-turns

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

# With pool pages, other code may still use the cache, and gets slab objects from it.
cache_is_shared() {
	answers 0 "a wrong size from a mempool's cache" "$1" 'size 200' create ask_size
	answers 0 "the objects that a plug-in got twice" "$PLAIN" 'alloc 10000' duplicates
	slabs free 'alloc 10000' "$1" free 'alloc 500' "$PLAIN" 'alloc 500'
	answers 0 "the objects that both got" duplicates
	slabs "$1" free destroy
}

objects_are_shared() {
	local size

	slabs "$1" 'size 200' create 'alloc 10000' "$PLAIN" free "$1"
	slabs 'pairs 100' 'alloc 300' give_as_fences
	# Before 6.12 no destroy waits for the kernel's kfree_rcu(), which takes five seconds.
	[ "$(uname -r | cut -d. -f1,2)" != 6.1 ] || sleep 7
	slabs destroy
	answers 0 "the objects that krealloc() or kfree_sensitive() damaged" \
		'size 64' 'alloc 1024' free 'alloc 1024' resize_and_wipe
	answers 0 "the objects that would be sent by reference" \
		free 'size 256' create 'alloc 50' sendable
	slabs free destroy
	for size in $(seq 8 24 512); do
		answers 0 "the short copies of $size bytes" "size $size" create 'alloc 400' copy_by_page
		slabs free destroy
	done
}

load_slabs
for side in "$PLAIN" "$HEADER" "$POOL"; do
	cache_is_shared "$side"
	[ "$side" = "$POOL" ] || objects_are_shared "$side"

	slabs "$side" 'size 64' create_in_hotplug 'alloc 1000' free 'alloc 1000'
	answers 0 "the objects that were not freed under a run queue's lock" free_in_scheduler
	[ "$side" != "$PLAIN" ] || [ "$(uname -r | cut -d. -f1,2)" != 6.1 ] || sleep 7
	slabs destroy
done

for side in "$HEADER" "$POOL"; do
	slabs "$side" 'size 64' create 'namesakes 2'
	expect_eq "$(slab_names 'slabs.*')" 'slabs slabs-2 slabs-3' "the names in /proc/slabinfo"
	slabs 'namesakes 0' 'alloc 1000' free
	at_least "$(kept slabs)" 100 "the number of free objects that sgipool has"
	answers 0 "the objects that came from a destroyed cache" replace_cache
	# Any module's unloading finishes that destroy.
	rmmod slabs
	expect_eq "$(slab_names 'slabs.*')$(values caches name)" '' "what is left of the cache"
	insmod /slabs.ko
done

slabs "$HEADER" 'size 64' create 'alloc 1000' "$PLAIN" free
expect_eq "$(cell caches slabs backing) $(cell caches slabs live) $(cell caches slabs allocs)" \
	'slab:magazine - 1000' "the cache's row"
refused 'not supported' sh -c "echo 'slabs 1' >$TABLES/guard"
refused 'not supported' sh -c "echo 'slabs 1' >$TABLES/fail"
unload_slabs
