# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With no memory pressure, the lists are bounded. In a busy cache, the depot and the lists of
# the CPUs that do not use it still empty.

check_bounds() {
	for length in $(lengths 'cpu[0-9]+' /tmp/lists); do
		at_most "$length" 512 "the length of a CPU's list"
		at_most $((length * $1)) 65536 "the size of a CPU's list"
	done
	at_most $(($(length_of depot0 /tmp/lists) * $1)) 2097152 "the size of the depot"
	at_least "$(length_of depot0 /tmp/lists)" 1 "the length of the depot"
}

fill_lists() {
	client "size $1; create; cpu 0; alloc $((4 * $2))" $((4 * $2))
	client "cpu 0; free $2; cpu 1; free $2; cpu 2; free $2; cpu 3; free $2"
	# On a slow machine, ageing would overtake the checks.
	cat "$TABLES/lists" >/tmp/lists
}

load
client 'room 400000'
# A mass free leaves nothing in the depot, where each object might pin a page.
fill_lists 8 100000
expect_eq "$(length_of depot0)" 0 "the length of the depot after a mass free"
client destroy

# These bursts are only somewhat more than the depot holds.
fill_lists 8 6000
check_bounds 8
client destroy

fill_lists 512 1500
deadline=$(($(now_ms) + 15000))
check_bounds 512
at_least "$(length_of 'cpu[123]' /tmp/lists)" 1 "what the other CPUs' lists hold at first"
while start=$(now_ms) && [ "$(length_of 'depot0|cpu[123]')" != 0 ]; do
	at_most "$start" "$deadline" "the time at which the unused lists are not yet empty"
	client 'cpu 0; pairs 1000'
	sleep 0.2
done
sleep 0.2
at_least "$(length_of cpu0)" 1 "what ageing left on the busy CPU's list"
at_most "$(stat_of pages)" "$(length_of 'cpu[0-9]+')" "the number of pages"
at_most "$(stat_of pages)" 100 "the number of pages, for at most 512 objects in a row"
