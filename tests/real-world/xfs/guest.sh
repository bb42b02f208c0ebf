# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034

TYPE=xfs
# shellcheck source=tests/real-world/fio.sh
. /fio.sh

served() {
	for cache in xfs_trans xfs_buf xfs_buf_item; do
		cache_served $cache
	done
}

check_disk() {
	xfs_repair -n "$DISK"
}
