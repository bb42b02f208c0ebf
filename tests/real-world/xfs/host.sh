# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# XFS, under fio.

need fio xfsprogs

ways=(header)
paths=(fs/xfs/.)
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
guest=(--in-turns --memory 1024 --timeout 900 --module loop --file "$CASES/fio.sh" --program fio
	--program /sbin/mkfs.xfs --program /sbin/xfs_repair)

checks() {
	runs 'fio reads back what it wrote, and xfs_repair finds no fault'
}
