# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# 64 MiB of objects show as unreclaimable slab while they live, and not once they are freed.
# No pool page shows twice, and unloading leaves none.

# The kernel's memory in /proc/meminfo, in pages, less what SLUB's own slabs explain.
shown() {
	cat /proc/sys/vm/stat_refresh
	awk -v kib="$PAGE_KIB" '
		FILENAME ~ /meminfo/ { if (/^(SUnreclaim|KReclaimable):/) pages += $2 / kib; next }
		FNR > 2 { pages -= $6 * $15 }
		END { printf "%.0f\n", pages }
	' /proc/meminfo /proc/slabinfo
}

# near ACTUAL EXPECTED WHAT: give or take what the shell itself uses.
near() {
	at_least "$1" $(($2 - 32)) "$3"
	at_most "$1" $(($2 + 32)) "$3"
}

load
client 'room 262144; size 256; create'
baseline=$(bare_pages) all=$(shown) unreclaimable=$(meminfo SUnreclaim)
client 'alloc 262144' 262144
near $(($(bare_pages) - baseline)) "$(pages_for 65536)" "the number of pages in use"
near $(($(shown) - all)) "$(pages_for 65536)" "the number of pages shown"
at_least $(($(meminfo SUnreclaim) - unreclaimable)) 65000 "the growth of SUnreclaim in KiB"

# What may stay is the idle bound: a depot, and the CPUs' lists.
client free
at_most $(($(shown) - all)) "$(pages_for $((2048 + 4 * 64)))" "the number of pages shown after the free"

unload
near $(($(shown) - all)) 0 "the number of pages shown after unloading"
at_most $(($(bare_pages) - baseline)) 32 "the number of pages in use after unloading"
