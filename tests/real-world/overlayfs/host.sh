# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The overlay file system. To list a merged directory, it allocates an entry for each name.

paths=(fs/overlayfs/{Makefile,'*.[ch]'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
# Only readdir.c has its kmalloc() pooled: what it allocates never leaves the module.
pool_kbuild='CFLAGS_readdir.o := -DSGIPOOL_DROPIN_KMALLOC'
guest=(--program /usr/bin/find)

# One file includes "../internal.h".
link_sources() (
	link_paths "$1"
	paths=(fs/internal.h)
	link_paths "$1/.."
)

watched=overlay

checks() {
	runs 'find searches a tree of three layers'
}
