# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Runs the released guide's code and minimal client. A leak or a misuse fails by its report.

for mode in bypass=0 guard=1 bypass=1; do
	echo "mode $mode"
	insmod sgipool.ko $mode

	insmod guide_driver.ko
	echo 1 >/sys/module/guide_driver/parameters/run || fail "a check of the guide's code failed"
	expect_eq "$(cell caches sessions live)" 0 "the number of live sessions"

	dmesg -c >/dev/null
	insmod minimal.ko
	dmesg | grep -q 'minimal: a point at (0, 0)' || fail "the minimal client got no point"

	rmmod minimal guide_driver sgipool
done
