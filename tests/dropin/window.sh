# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest for the usercopy windows of suite.sh. Each is bytes 16 to 31 of 64.

# copied FILE SIZE BLOCK: how many bytes one read gives.
copied() {
	dd "if=$1" "bs=$2" "skip=$3" count=1 2>/dev/null | wc -c
}

echo 0 >/proc/sys/kernel/panic_on_oops
for mode in bypass=0 guard=1 bypass=1; do
	dmesg -c >/dev/null
	insmod sgipool.ko $mode
	insmod dropin_window.ko
	[ $mode = bypass=1 ] || expect_eq "$(cell caches item backing)" slab:magazine
	for file in /sys/kernel/debug/window/*; do
		expect_eq "$(copied "$file" 16 1)" 16 "$mode, $file: the window"
		expect_eq "$(copied "$file" 1 15)" 0 "$mode, $file: the byte before it"
		expect_eq "$(copied "$file" 1 32)" 0 "$mode, $file: the byte after it"
	done
	expect_eq "$(dmesg | grep -c '\] usercopy: ')" 8 "$mode: the number of refused copies"
	rmmod dropin_window sgipool
done
