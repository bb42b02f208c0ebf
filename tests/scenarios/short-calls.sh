# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# At each size, 999 of 1,000 calls take at most 10,000 instructions, with all that they reach.
# The longest call of all is no longer than SLUB's.
# kernels: stock-6.12
# skip: ppc64el: the promise is for 4 KiB pages, since one call links all of a new page's objects
# skip: i386: it misses the bound, as SLUB does: constructing a page of 8-byte objects takes 15,500
# guest: --icount

# lengths_of SOURCE COUNT: set ANSWERS to the 99.9th percentile and the maximum.
lengths_of() {
	# A mass free in order, and then a refill from pages that have one free object each.
	client "$1; alloc $2; free; alloc $2; raise_one_a_page"
	client "free ${ANSWERS##* }; drop_caches; alloc ${ANSWERS##* }"
	# A mass free in random order, in which ageing gets to see sparse pages.
	client "shuffle 1; free $(($2 * 7 / 8)); sleep 10000; replace 2000; alloc 2000; free"
	# Each of these frees empties a page.
	client "alloc $2; keep_one_a_page; drop_caches; free"
	client lengths
}

seed_kernel
load
client 'room 160000; meter'
longest=0 slub_longest=0
for load in 8:160000 56:40000 512:12000 4096:2000; do
	for init_once in 0 1; do
		cache="size ${load%:*}; init_once $init_once"
		lengths_of "$cache; slub 1; create" "${load#*:}"
		slub=$ANSWERS
		lengths_of "destroy; slub 0; create" "${load#*:}"
		echo "measured: $cache: 99.9th percentile and maximum $ANSWERS, SLUB $slub"
		at_least "${ANSWERS% *}" 200 "$cache: the 99.9th percentile that the meter saw"
		at_most "${ANSWERS% *}" 10000 "$cache: the 99.9th percentile"
		[ "${ANSWERS#* }" -le "$longest" ] || longest=${ANSWERS#* }
		[ "${slub#* }" -le "$slub_longest" ] || slub_longest=${slub#* }
		client destroy
	done
done
at_most "$longest" "$slub_longest" "the longest call"
