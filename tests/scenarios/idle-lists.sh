# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Twenty seconds after frees in random order on eight CPUs, with no pressure, sgipool holds
# at most twice SLUB's memory plus 512 KiB. With nothing live it holds only the reserves.
# kernels: stock-6.12
# guest: --cpus 8 --memory 512

# fill GROUP CACHES LEFT: each cache has 16,000 objects, of which LEFT stay live.
fill() {
	local frees=''

	for cpu in 0 1 2 3 4 5 6 7; do frees="$frees cpu $cpu; free $(((16000 - $3) / 8));"; done
	for seed in $(seq "$2"); do
		client "group $1; create; alloc 16000; shuffle $seed; $frees park" 16000
	done
}

load
client 'slub 1'
fill 1 48 0
fill 2 8 16
client 'slub 0'
fill 3 48 0
fill 4 8 16
client 'reserve 640'
fill 5 1 0
client 'alloc 16000; shuffle 1; hop; free 8000; hop; free' 16000
sleep 20

echo "measured: a reserve of 40 KiB: $(held_kib group5) KiB; classes: $(total classes pages) pages"
echo "measured: nothing live: $(held_kib group3) KiB, SLUB $(held_kib group1)"
echo "measured: one in 1,000 live: $(held_kib group4) KiB, SLUB $(held_kib group2)"
at_most "$(held_kib group4)" $((2 * $(held_kib group2) + 512)) "the KiB held with some live"
expect_eq "$(held_kib group3)" 0 "the KiB held with nothing live"
expect_eq "$(total classes pages)" 0 "the number of the classes' pages"
expect_eq "$(held_kib group5)" $(($(pages_for 40) * PAGE_KIB)) "the KiB held for a reserve of 40"
