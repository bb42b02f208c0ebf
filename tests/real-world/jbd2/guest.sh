# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# Each round unpacks a tree of small files on a RAM disk, commits it, and removes the
# tree before it. The disk is mounted again before the last tree is read back.

ROUNDS=3

prepare() {
	insmod jbd2.ko
	insmod /stock/ext4.ko
	/bin/mke2fs -q -t ext4 -O has_journal,extent,metadata_csum -b 4096 -N 2048 /dev/ram0
	make_tree
	mkdir /mnt
}

workload() {
	mount -t ext4 /dev/ram0 /mnt
	for round in $(seq $ROUNDS); do
		cp -r /tmp/tree "/mnt/tree$round"
		sync
		rm -rf "/mnt/tree$((round - 1))"
	done
	umount /mnt
}

served() {
	cache_served jbd2_journal_head
	cache_served jbd2_transaction_s
}

# The comparisons are here to keep them out of the figures.
unload() {
	/bin/e2fsck -fn /dev/ram0
	mount -t ext4 /dev/ram0 /mnt
	diff -r /tmp/tree /mnt/tree$ROUNDS
	umount /mnt
	remove ext4 jbd2
}
