# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# On an exhausted machine, a reserve keeps a writer going as a mempool does, and nobody is killed.

# writes SETUP: answers are the requests done, their milliseconds, and the handler's and killer's calls.
writes() {
	local way

	for way in write swap_out; do
		client "$1; exhaust; $way 200; calls; mempool 0; destroy"
		# shellcheck disable=SC2086 # they are numbers
		set -- "$1" $ANSWERS
		echo "measured: $1: $way: 200 requests in $3 ms"
		expect_eq "$2 $5" '200 0' "$1: $way: the requests done, and the killer's calls"
		# Only a free that wakes the writer can be this quick.
		at_most "$3" 6000 "the milliseconds"
	done
}

load
writes 'size 512; slub 1; create; mempool 4'
writes 'size 512; slub 0; reserve 4; create'
writes 'size 5000; slub 0; reserve 4; create'
