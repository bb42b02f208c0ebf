# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# On an exhausted machine, with swap and without, a caller with a right to the last
# memory gets as far as it does on SLUB. There is no highmem, as swapping that out frees
# nothing that the kernel can use.
# guest: --cpus 1 --memory 160 --module brd --append slab_nomerge --append highmem=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

# Each try starts with an empty device, and a file to swap out.
renew_swap() {
	rm -f /tmp/ballast/file
	swapoff /dev/ram0
	swapon /dev/ram0
	dd if=/dev/zero of=/tmp/ballast/file bs=1M count=12 2>/dev/null
}

# try SIDE CALLER COUNT: set "got".
try() {
	[ "$swap" = without ] || renew_swap
	rules create "$1" emergency 128
	if [ "$2" = victim ]; then as_victim exhausted "$2" "$3"; else rules exhausted "$2" "$3"; fi
	got=$(answers)
	rules destroy
	# A class outlives its objects, and the next caller must find none spare.
	echo 2 >/proc/sys/vm/drop_caches
}

# row CALLER COUNT TEST BOUND: each side's share of COUNT objects must pass the test.
row() {
	local side figures=

	for side in slub cache class header; do
		try $side "$1" "$2"
		figures="$figures, $side $got"
		check "$3" "$got" "$4" "what $1 gets from $side $swap swap"
	done
	echo "measured: $1 $swap swap, of $2 objects:${figures#,}"
}

privileged_rows() {
	local caller count=$((PAGE_KIB > 4 ? 32 : 64))

	for caller in __GFP_HIGH PF_MEMALLOC victim; do
		row $caller 800 at_least 800
	done
	# 7.3 refills a sheaf with __GFP_NOMEMALLOC, which overrides this flag.
	try slub __GFP_MEMALLOC 800
	if [ "$got" = 0 ]; then
		echo "measured: __GFP_MEMALLOC $swap swap is left out, since SLUB gives it nothing"
	else
		row __GFP_MEMALLOC 800 at_least 800
	fi
	# Each object takes a page, which comes only after all of reclaim has failed. That is
	# slow, and if pages are large, only 48 are left.
	row __GFP_NOFAIL $count at_least $count
}

allow 'invoked oom-killer'
allow 'sgipool: largest'
allow 'page allocation failure'
part_watermarks 8192
load_rules bypass=0
echo 3 >/proc/sys/vm/drop_caches

# The first two rows show that the machine is exhausted.
swap=without
row GFP_NOWAIT 800 at_most 400
row GFP_KERNEL 32768 at_most 24576
privileged_rows

# What came from the emergency reserves goes straight back, so that no lesser caller gets it.
rules create header emergency 128
rules exhausted PF_MEMALLOC 800
rules free
check at_most "$(cell caches emergency free)" 64 "what magazines keep of 800 such objects"
rules destroy

# A RAM disk that has been written in full needs no memory to take a page.
swap=with
dd if=/dev/zero of=/dev/ram0 bs=1M count=16 conv=fsync 2>/dev/null
mkswap /dev/ram0 >/dev/null
swapon /dev/ram0
mkdir -p /tmp/ballast
mount -t tmpfs ballast /tmp/ballast
row GFP_KERNEL 32768 at_least 32768
privileged_rows
check at_least "$(vmstat pswpout)" 1024 "the number of pages swapped out"

umount /tmp/ballast
swapoff /dev/ram0
finish
