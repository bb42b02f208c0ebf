# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# slab_debug catches an overflow in the caches that it names, pooled or not, and leaves the others.
# guest: --cpus 1 --append slub_debug=FZPU,sla*,kmalloc-96

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

allow overflow
allow BUG
allow WARNING
load_slabs
logged 4 'sgipool: class:(72|80|88|96): slab_debug names it'
slabs "$NATIVE" 'size 72' 'alloc 1' 'scribble 1' free
logged 1 'sgipool: class:72: overflow'
slabs 'size 44' create 'alloc 1' 'scribble 1' free
logged 1 'sgipool: slabs: slab_debug names it'
logged 1 'sgipool: slabs: overflow'

# Its slab objects are checked too, from the first one on.
slabs 'charge 1' 'alloc 1' 'scribble 1' free 'charge 0'
logged 1 'Right Redzone overwritten'
expect_eq "$(values guard name | xargs)" 'class:72 class:80 class:88 class:96 slabs' "what is guarded"
slabs destroy 'size 5000' create 'alloc 1' 'scribble 1' free
logged 2 'Right Redzone overwritten'
slabs destroy
unload_slabs
