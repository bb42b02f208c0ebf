# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A reserve serves atomic callers on every CPU when the machine has no memory left.

# Reclaim keeps finding a little, and one large page holds 128 objects.
few=$((PAGE_KIB > 4 ? 256 : 100))

allow 'page allocation failure'
load
echo 3 >/proc/sys/vm/drop_caches

client 'size 512; create; atomic 1; exhaust; alloc 1000'
at_most "$ANSWERS" $few "what an exhausted machine gives without a reserve"
client 'atomic 0; free; destroy'

client 'reserve 1000; create; cpu 0; alloc 1000; cpu 1; free; shrink' 1000
echo 2 >/proc/sys/vm/drop_caches
client 'atomic 1; exhaust; cpu 3; alloc 250; cpu 2; alloc 250; cpu 1; alloc 250; cpu 0; alloc 250
	; free; cpu 2; locked alloc 1000' '250 250 250 250 1000'
expect_eq "$(stat_of failures)" 0 "the count of failures within the reserve"

client 'exhaust; alloc 1000'
at_most "$ANSWERS" $few "what an exhausted machine gives beyond the reserve"
expect_eq "$(stat_of failures)" 1 "the count of failures"
client 'atomic 0'
