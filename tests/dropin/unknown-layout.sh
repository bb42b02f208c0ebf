# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest for a sgipool.ko that cannot find what it needs of the slab allocator's structures.

mount -t cgroup2 none /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/test
echo $$ >/sys/fs/cgroup/test/cgroup.procs

insmod sgipool.ko
expect_eq "$(dmesg | grep -c 'sgipool: .*not as expected')" 1 "the lines that say so"
for module in dropin_header dropin_caches; do
	insmod $module.ko bypass=1
	expect_eq "$(cell caches item backing)" slab:passed "the backing in $module"
	expect_eq "$(grep -c '^kmalloc:' "$TABLES/lists" || :)" 0 "the magazines"
	rmmod $module
done
rmmod sgipool
