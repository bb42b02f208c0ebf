# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Reclaim gives up promptly on pinned pages, and is credited with those that it frees.

scanned() {
	awk '$1 == "slabs_scanned" { print $2 }' /proc/vmstat
}

load
echo 2 >/proc/sys/vm/drop_caches
client 'size 64; create; cpu 0; alloc 64000; keep_one_a_page'
pinned=${ANSWERS#* }
at_least "$pinned" $((4000 / PAGE_KIB)) "the number of pinned pages"

before=$(scanned)
client drop_caches
at_most $(($(scanned) - before)) 200000 "the work that reclaim did on 64,000 objects"
at_most "$ANSWERS" $((400 / PAGE_KIB)) "the credit for pinned pages"
at_least "$(stat_of pages)" "$pinned" "the number of pages held"

# One line, so that ageing cannot get there first. The depot holds 16,000 such objects.
client 'free; shrink; cpu 0; alloc 16000; free; drop_caches'
at_least "${ANSWERS#* }" "$(pages_for 800)" "the credit for 1,000 KiB of free pages"
