# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# slab_debug for all caches catches an overflow of a pool object, and spares a cache that it excludes.
# guest: --cpus 1 --append slub_debug=FZPU;-,slabs

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

allow overflow
load_slabs
logged 1 'sgipool: slab_debug is on, so guard checks'
slabs "$NATIVE" 'size 40' 'alloc 1' 'scribble 1' free create
logged 1 'sgipool: class:40: overflow'
expect_eq "$(cell caches slabs backing)" pool "the backing of the cache that is excluded"
load_client
client create
expect_eq "$(stat_of backing)" guard "the backing of any other cache"
rmmod client
unload_slabs
