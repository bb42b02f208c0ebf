# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Btrfs, under fio.

need fio btrfs-progs

ways=(header)
paths=(fs/btrfs/.)
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
guest=(--in-turns --memory 1024 --timeout 900 --module loop --file "$CASES/fio.sh" --program fio
	--program /sbin/mkfs.btrfs --program btrfs)

checks() {
	runs 'fio reads back what it wrote, and "btrfs check" finds no fault'
}
