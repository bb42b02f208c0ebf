# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A persistent snapshot of one RAM disk, stored on another, in chunks of 4 KiB as
# LVM makes them. It is closed and opened again before it is read back, so that
# its table comes from the disk, through dm-bufio.

CACHES='dm_exception|dm_snap_pending|dm_bufio'
MIB=12

open_snapshot() {
	dmsetup create snap --noudevsync \
		--table "0 $((MIB * 2048)) snapshot /dev/ram0 /dev/ram1 P 8"
}

close_snapshot() {
	dmsetup remove snap --noudevsync
}

prepare() {
	insmod dm-bufio.ko
	insmod dm-snapshot.ko
	head -c $((MIB << 20)) /dev/urandom >/tmp/data
}

workload() {
	open_snapshot
	dd if=/tmp/data of=/dev/dm-0 bs=64k conv=fsync status=none
	close_snapshot
	open_snapshot
	dd if=/dev/dm-0 of=/tmp/copy bs=64k status=none
}

# dm-bufio's cache lasts only while a table is read, and is gone by now.
served() {
	cache_served dm_exception
	cache_served dm_snap_pending_exception
}

# The comparisons are here to keep them out of the figures.
unload() {
	expect_eq "$(md5sum </tmp/copy)" "$(md5sum </tmp/data)" "the sum of what was read back"
	expect_eq "$(md5sum </dev/ram0)" "$(head -c 16777216 /dev/zero | md5sum)" "the origin's sum"
	close_snapshot
	remove dm-snapshot dm-bufio
}
