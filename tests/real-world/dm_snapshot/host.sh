# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The device mapper's snapshots, and the buffer cache that reads their metadata.

need dmsetup

paths=(drivers/md/{'dm*.h','dm-snap*.c',dm-exception-store.c,dm-bufio.c})
kbuild='obj-m := dm-bufio.o dm-snapshot.o
dm-snapshot-y := dm-snap.o dm-exception-store.o dm-snap-transient.o dm-snap-persistent.o'
guest=(--module brd --program /sbin/dmsetup)

watched=dm_snapshot
title=dm-snapshot

checks() {
	runs 'a snapshot keeps what is written to it, and its origin stays as it was'
}
