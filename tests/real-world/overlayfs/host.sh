# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The overlay file system. To list a merged directory, it allocates an entry for each name.

paths=(fs/overlayfs/{Makefile,'*.[ch]'})
# Only readdir.c has its kmalloc() moved: what it allocates never leaves the module.
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
CFLAGS_readdir.o := -DSGIPOOL_DROPIN_KMALLOC'
moved=$EVERY_CALL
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
