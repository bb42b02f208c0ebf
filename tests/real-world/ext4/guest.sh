# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# The search that overlayfs is given, in a tree of the same shape. The host's GNU find is used.

CACHES=$SMALL_KMALLOC
DIRECTORIES=20
FILES=300
SEARCHES=10

prepare() {
	insmod ext4.ko
	/bin/mke2fs -q -t ext4 -O has_journal,extent,dir_index,filetype,metadata_csum \
		-b 4096 -N 8192 /dev/ram0
	mkdir /mnt
	mount -t ext4 /dev/ram0 /mnt
	for directory in $(seq $DIRECTORIES); do
		mkdir "/mnt/$directory"
		seq $FILES | sed "s|.*|/mnt/$directory/&-file.txt|" | xargs touch
	done
	sync
}

workload() {
	for _ in $(seq $SEARCHES); do
		expect_eq "$(/bin/find /mnt -name '7-*' | wc -l)" $DIRECTORIES "the files found"
	done
}

served() {
	kmalloc_served 64
}

unload() {
	umount /mnt
	/bin/e2fsck -fn /dev/ram0
	remove ext4
}
