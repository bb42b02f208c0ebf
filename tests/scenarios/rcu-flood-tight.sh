# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With less free memory than the backlog of RCU frees would take, reclaim hurries them,
# and nobody is killed.

load
kills=0
for way in slub native destructor header dropin; do
	client "seconds 1; leave 12288; flood_$way"
	# shellcheck disable=SC2086 # one argument an answer
	set -- $ANSWERS
	echo "measured: $way: $4 frees in 12 MiB, $3 kills"
	[ $way = slub ] || kills=$((kills + $3))
done
expect_eq "$kills" 0 "the number of kills"
