# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With less free memory than the backlog of RCU frees would take, reclaim hurries them,
# and nobody is killed.

flood_tightly() {
	client "seconds 1; leave 12288; flood_$1"
	# shellcheck disable=SC2086 # one argument an answer
	set -- "$1" $ANSWERS
	echo "measured: $1: $5 frees in 12 MiB, $4 kills"
	kills=$((kills + $4))
}

load
kills=0
for way in native destructor dropin; do
	flood_tightly $way
done
expect_eq "$kills" 0 "the number of kills"

# The header leaves to kfree_rcu() what its magazines cannot take, and some kernels' own backlog
# gets a process killed in most runs. So it is held to what SLUB does.
for _ in 1 2 3; do flood_tightly header; done
header_kills=$kills kills=0
for _ in 1 2 3; do flood_tightly slub; done
[ "$kills" != 0 ] || at_most "$header_kills" 1 "the number of runs with a kill, where SLUB has none"
