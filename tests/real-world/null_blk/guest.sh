# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# fio writes blocks at random through io_uring, and verifies them. Then they are discarded.

prepare() {
	insmod null_blk.ko memory_backed=1 discard=1 gb=1
}

workload() {
	fio --output=/tmp/fio.log --eta=never --name=disk --filename=/dev/nullb0 --size=64m \
		--ioengine=io_uring --iodepth=32 --direct=1 --rw=randwrite --bs=4k \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 ||
		fail "fio: $(cat /tmp/fio.log)"
	grep -q 'READ:.* io=64.0MiB' /tmp/fio.log || fail "fio verified too little"
	blkdiscard -l $((64 << 20)) /dev/nullb0
}

served() {
	kmalloc_served 16
}

unload() {
	remove null_blk
}
