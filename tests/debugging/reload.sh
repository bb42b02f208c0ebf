# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A module that takes another's addresses does not take its name in "holders".

insmod /sgipool.ko guard=1
# Where a module lands depends on what the kernel has freed so far.
for round in $(seq 20); do
	for module in early late; do
		insmod "/$module.ko"
		tell "$module" leak
		cat "/sys/module/$module/sections/.text" >"/tmp/$module"
		rmmod "$module"
		sleep 1
	done
	! cmp -s /tmp/early /tmp/late || break
done
expect_eq "$(cat /tmp/late)" "$(cat /tmp/early)" "the second module's address"
expect_eq "$(values holders module | xargs)" "early late" "the modules"
expect_eq "$(values holders live | xargs)" "$round $round" "their objects"
