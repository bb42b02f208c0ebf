# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# ext4. To list an indexed directory, it allocates an entry for each name. It is built into
# the cloud kernels, and is a module on the real-time one.

need e2fsprogs

kernel=stock-rt
paths=(fs/ext4/{Makefile,'*.[ch]'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
# Only dir.c has its kmalloc() pooled: it frees all that it allocates.
pool_kbuild='CFLAGS_dir.o := -DSGIPOOL_DROPIN_KMALLOC'
guest=(--module brd --module crc32c_generic --program /usr/bin/find
	--program /sbin/mke2fs --program /sbin/e2fsck)

checks() {
	runs 'find searches a tree, and e2fsck finds no fault'
}
