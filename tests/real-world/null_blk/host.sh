# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# The null block driver as a disk in memory. It allocates a record for each page that it holds.

need fio

ways=(header)
paths=(drivers/block/null_blk/{Makefile,'*.[ch]'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile'
guest=(--in-turns --memory 1024 --program fio)

checks() {
	runs 'fio reads back through io_uring what it wrote'
}
