# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034

TYPE=btrfs
# shellcheck source=tests/real-world/fio.sh
. /fio.sh

served() {
	for cache in btrfs_path btrfs_extent_map btrfs_ordered_extent; do
		cache_served $cache
	done
}

check_disk() {
	btrfs check "$DISK"
}
