# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# slab_debug catches an overflow in a module with the drop-in header, in the caches that it names.
# kernels: stock-6.1*
# guest: --cpus 1 --append slub_debug=FZPU,slabs,slabs-2,slabs-3,kmalloc-64,sgipool*

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

allow BUG
allow WARNING
load_slabs
reports=0
for side in "$PLAIN" "$HEADER" "$POOL"; do
	slabs "$side" 'size 64'
	for verb in 'size 64' create; do
		slabs "$verb" 'pairs 100' 'alloc 1' 'scribble 1' free
		logged $((reports += 1)) 'Right Redzone overwritten'
	done
	expect_eq "$(kept 'slabs|kmalloc:64')" 0 "the objects in magazines"
	# The slab allocator keeps the damaged object, so this cache can never be destroyed cleanly.
	# On 6.1 its name then stays taken.
	slabs destroy
done
slabs "$HEADER" 'size 100' 'alloc 100' free
at_least "$(kept kmalloc:128)" 100 "the objects in the magazines of another cache"

# Debugging sgipool's own caches does not let a client's be merged, where a flag can prevent it.
if ! uname -r | grep -q '^6\.1\.'; then
	slabs create 'namesakes 3'
	expect_eq "$(slab_names slabs-4)" slabs-4 "the name of an unmerged cache"
	slabs 'namesakes 0'
fi
unload_slabs
