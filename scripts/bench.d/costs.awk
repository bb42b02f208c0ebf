# SPDX-License-Identifier: GPL-2.0
#
# costs.awk CSV COSTS: print the cost table of sgipool-advise with the figures of a benchmark.

NR == FNR {
	if (split($0, f, ",") && f[1] == "instructions" && f[2] ~ /^6\.12\./)
		cost[f[4], f[5], f[6], f[3]] = f[8]
	next
}

/^#/ {
	print
	next
}

function figure(side, cleared) {
	if (($1, $2, side, cleared) in cost)
		return int(cost[$1, $2, side, cleared] + 0.5)
	print "error: the benchmark has no", $1, "of", $2, "bytes on", side >"/dev/stderr"
	exit 1
}

{
	ours = $3 == "kmalloc" ? "sgipool_alloc" : "sgipool_cache"
	printf "%-19s %-4s %-11s %5d %7d %8d %7d\n", $1, $2, $3,
		figure($3, 1), figure(ours, 1), figure($3, 0), figure(ours, 0)
}
