# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of tests/released/run. A leak or a misuse fails by its report.

has_interface() {
	insmod sgipool.ko
	while read -r parameter; do
		[ -e "/sys/module/sgipool/parameters/$parameter" ] ||
			fail "there is no parameter '$parameter'"
	done </parameters
	while read -r table columns; do
		for column in $columns; do
			values "$table" "$column" >/dev/null
		done
	done </debugfs
	rmmod sgipool
}

guide_runs() {
	insmod guide_driver.ko
	echo 1 >/sys/module/guide_driver/parameters/run || fail "a check of the guide's code failed"
	expect_eq "$(cell caches sessions live)" 0 "the number of live sessions"
	rmmod guide_driver
}

minimal_runs() {
	dmesg -c >/dev/null
	insmod minimal.ko
	dmesg | grep -q 'minimal: a point at (0, 0)' || fail "the minimal client got no point"
	rmmod minimal
}

# dropin_runs MODE: these modules check themselves while they load.
dropin_runs() {
	for module in dropin_caches dropin_kmalloc; do
		insmod $module.ko "bypass=$([ "$1" = bypass=1 ] && echo 1 || echo 0)"
		expect_eq "$(cell caches item module)" $module "the cache's owner"
		rmmod $module
	done
}

# The drop-in modules expect their accounted allocations to be charged to a cgroup.
join_cgroup() {
	grep -qw cgroup2 /proc/filesystems || return 0
	mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/test
	echo $$ >/sys/fs/cgroup/test/cgroup.procs
}

clients_run() {
	join_cgroup
	for mode in bypass=0 guard=1 bypass=1; do
		echo "mode $mode"
		insmod sgipool.ko $mode
		guide_runs
		minimal_runs
		dropin_runs $mode
		rmmod sgipool
	done
}
