# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A module that takes another's addresses does not take its name in "holders".

insmod /sgipool.ko guard=1
for module in early late; do
	insmod /$module.ko
	tell $module leak
	tell $module leak
	cat /sys/module/$module/sections/.text >/tmp/$module
	rmmod $module
done
expect_eq "$(cat /tmp/late)" "$(cat /tmp/early)" "the second module's address"
expect_eq "$(values holders module | xargs)" "early late" "the modules"
expect_eq "$(values holders live | xargs)" "2 2" "their objects"
