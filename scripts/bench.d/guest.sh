# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What scripts/bench runs in a guest.

# Until the random generator is seeded, SLUB pays thousands of instructions for each new slab.
head -c 1 /dev/random >/dev/null

# bench PARAMETER...
bench() {
	insmod sgipool.ko ${SAMPLE_MS:+sample_ms=$SAMPLE_MS}
	insmod sgipool_bench.ko "$@"
	rmmod sgipool_bench sgipool
}

# in_cgroup PARAMETER...: as bench, where what asks for it is really charged.
in_cgroup() {
	mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/bench
	echo $$ >/sys/fs/cgroup/bench/cgroup.procs
	bench "$@"
}

# weigh WORKLOADS SIZES [PARAMETER...]: each row starts with a new sgipool and with
# kmalloc() holding no empty slab, so neither lives off the row before.
weigh() {
	workloads=$(echo "$1" | tr , ' ') sizes=$(echo "$2" | tr , ' ')
	shift 2
	for workload in $workloads; do
		for size in $sizes; do
			for cache in /sys/kernel/slab/kmalloc-[0-9]*; do
				echo 1 >"$cache/shrink"
			done
			bench measure=memory "workload=$workload" "size=$size" "$@"
		done
	done
}

# The host gives UML a page when it is first used, which no sample should pay for.
touch_memory() {
	mkdir /fill
	mount -t ramfs fill /fill
	awk '$1 == "MemFree:" { print int($2 / 1024) - 32 }' /proc/meminfo |
		xargs -I MIB dd if=/dev/zero of=/fill/zeros bs=1M count=MIB status=none
	umount /fill
}
