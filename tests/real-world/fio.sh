# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# The workload of a file system, whose guest.sh sets TYPE and defines "served" and
# "check_disk". Two jobs write blocks at random, one buffered and one direct, and verify
# them. The disk is mounted again, and they are verified once more.

DISK=/dev/loop0

run_fio() {
	fio --output=/tmp/fio.log --eta=never --directory=/mnt --size=8m --nrfiles=32 \
		--rw=randwrite --bs=4k --fsync=128 \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 "$@" \
		--name=buffered --name=direct --direct=1 || fail "fio: $(cat /tmp/fio.log)"
	expect_eq "$(grep -c 'READ:.* io=16.0MiB' /tmp/fio.log)" 1 "the reports of 16 MiB verified"
}

prepare() {
	insmod "$TYPE.ko"
	truncate -s 320M /tmp/disk
	losetup $DISK /tmp/disk
	"mkfs.$TYPE" -q $DISK
	mkdir /mnt
}

workload() {
	mount -t "$TYPE" $DISK /mnt
	run_fio
	umount /mnt
	mount -t "$TYPE" $DISK /mnt
	run_fio --verify_only
	rm /mnt/buffered.*
	umount /mnt
}

unload() {
	check_disk >/tmp/check.log 2>&1 || fail "the disk has faults: $(cat /tmp/check.log)"
	until_unused "$TYPE"
	remove "$TYPE"
}
