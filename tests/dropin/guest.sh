# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of suite.sh. A leak or a misuse fails by its report.

logged() {
	dmesg | grep -c "\] $1\$" || :
}

if grep -qw cgroup2 /proc/filesystems; then
	mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/test
	echo $$ >/sys/fs/cgroup/test/cgroup.procs
fi

for mode in bypass=0 guard=1 bypass=1; do
	echo "mode $mode"
	insmod sgipool.ko $mode
	for module in dropin_header dropin_caches dropin_kmalloc; do
		insmod $module.ko "bypass=$([ $mode = bypass=1 ] && echo 1 || echo 0)"
		expect_eq "$(cell caches item module)" $module "the cache's owner"
		if [ $mode = guard=1 ] && [ $module != dropin_header ]; then
			expect_eq "$(values holders module | sort -u)" $module "who holds objects"
		fi
		rmmod $module
	done
	rmmod sgipool
done

insmod sgipool.ko
insmod dropin_prelude.ko
for line in 'source: pr_info' 'source: pr_debug' '(NULL device \*): device: dev_dbg' \
	'command line: pr_info' 'pr_info with no prefix' 'names of its own: 21'; do
	expect_eq "$(logged "$line")" 1 "the count of '$line'"
done
expect_eq "$(cell caches prelude module)" dropin_prelude "the owner after a feature test"
expect_eq "$(logged 'pr_debug with no DEBUG')" 0 "the count of a line that is off"
