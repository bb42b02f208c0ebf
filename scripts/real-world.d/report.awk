# SPDX-License-Identifier: GPL-2.0
#
# The figures of one row of counts.csv, from two profiles of count.c: SLUB's, then sgipool's.
# "moved" matches the "own|other FUNCTION" of the entries that sgipool takes over.
# What sgipool does in the background always counts among them.

FNR == 1 { side++ }
$1 == "total" { total[side] = $2 }
# The totals of all the boots, in rising order.
$1 == "boot" {
	if (!least[side])
		least[side] = $2
	if ($2 / least[side] - 1 > spread)
		spread = $2 / least[side] - 1
}
$1 == "entry" {
	allocator[side] += $6
	if (($2 " " $3) ~ moved || ($2 == "other" && $4 == "sgipool"))
		calls[side] += $6
}
END {
	printf "%.1f,%.1f,%.1f,", total[1] / 1e6, total[2] / 1e6, 100 * spread
	printf "%.1f,%.1f,", 100 * allocator[1] / total[1], 100 * allocator[2] / total[2]
	printf "%.2f,%.2f\n", calls[1] / 1e6, calls[2] / 1e6
}
