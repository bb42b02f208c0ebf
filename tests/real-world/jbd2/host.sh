# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The journal, under the kernel's own ext4, which allocates from two of its caches.
# Both are built into the cloud kernels, and are modules on the real-time one.

need e2fsprogs xz-utils

kernel=stock-rt
ways=(header)
paths=(fs/jbd2/{Makefile,'*.c'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
# "--module ext4" would load the stock jbd2 too.
guest=(--module brd --module crc16 --module crc32c_generic --module mbcache
	--file "$OUT/$name/ext4.ko:stock/" --program /sbin/mke2fs --program /sbin/e2fsck)

link_sources() {
	local modules

	link_paths "$1"
	modules=$("$ROOT/scripts/kernel" "$kernel")/root/lib/modules
	xz -dcf "$modules"/*/kernel/fs/ext4/ext4.ko* >"$OUT/$name/ext4.ko"
}

checks() {
	runs 'the stock ext4 keeps what is written to it, and e2fsck finds no fault'
}
