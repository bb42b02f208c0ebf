# SPDX-License-Identifier: GPL-2.0
#
# awk -v seed=N -f draw.awk: prints a side, the hog's parameters and a plan, a line each. The
# generator is our own, so that a seed means the same with every awk.

function roll(sides) {
	state = (state * 16807) % 2147483647
	return int(state / 7) % sides
}

function pick(choices,    each) {
	return each[1 + roll(split(choices, each, "|"))]
}

function least(a, b) {
	return a < b ? a : b
}

BEGIN {
	state = seed
	for (i = 0; i < 5; i++)
		roll(1)
	caches = pick("1|1|2|4|8|16|64")
	size = pick("16|24|56|96|128|200|256|320|512|704|1024|2048|3000|4096")
	# All the caches together have up to 12 MiB standing, and a burst is up to 6 MiB.
	standing = least(int(pick("0|64|1024|12288") * 1024 / size / caches), int(60000 / caches))
	burst = least(int(pick("0|4|64|1024|6144") * 1024 / size), int(60000 / caches))
	replace = standing ? pick("0|1|30|1000") + 0 : 0
	if (!burst && !replace)
		burst = 1
	plan = sprintf("seed=%d caches=%d size=%d standing=%d burst=%d replace=%d", seed, caches,
		       size, standing, burst, replace)
	if (standing >= 100)
		plan = plan " keep=" int(standing * pick("0|0|0.01|0.3"))
	pause = pick("0|0|1|100|4000") + 0
	# Over a long time, the kernel's own background would drown the count.
	most = pause > 1000 ? 15 : 300
	plan = plan " rounds=" least(1 + int(100000 / caches / (burst + replace)), most)
	plan = plan " shuffled=" roll(2) " context=" roll(4) " node=" pick("-1|-1|-1|-1|1|-2")
	plan = plan " pause_ms=" pause " settle_ms=12000 whole=1"
	plan = plan pick("| | | init_once=1| typesafe=1| reclaimable=1| by_rcu=1| by_rcu=1")

	print pick("2|2|2|3")
	print pick(" | |node=0|node=1|spare_kib=32768|spare_kib=32768 singles=1|spare_kib=4096 yields=1")
	print plan
}
