# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# An isolated CPU runs no worker and no timer for sgipool, and its idle lists still empty.
# kernels: stock-6.*
# skip: i386: the kernel has no nohz_full
# guest: --append isolcpus=2,3 --append nohz_full=3 --append trace_event=workqueue,timer_expire_entry

# Tracing starts at boot, since starting it patches the kernel's code.
tracing=/sys/kernel/tracing

# preemptions CPU: of a poller there, while CPU 0 drops the caches ten times.
preemptions() {
	client "cpu $1; create; alloc 20000; free; park; cpu 0; sleep 100; poll $1" 20000
	for _ in $(seq 10); do client 'cpu 0; drop_caches; sleep 50'; done
	client 'cpu 0; stop_polling'
	echo "$ANSWERS"
}

# disturbances CPU: works of sgipool that ran there, and its timers. A delayed work's timer
# shows as work that a softirq queues.
disturbances() {
	grep -E 'execute_start|expire_entry|\] ..[sH][^ ]* .*queue_work' \
		"$tracing/per_cpu/cpu$1/trace" >/tmp/events || :
	sgipool_events /tmp/events
}

mount -t tracefs trace $tracing
trap 'umount $tracing' EXIT
load
client 'slub 1'
slub=$(preemptions 3)
client 'clear; slub 0; cpu 0'
: >$tracing/trace
pool=$(preemptions 3)
echo "measured: $pool preemptions of a poller, SLUB $slub"

# CPU 2 is isolated but has a tick. Both leave objects in every tier, and waiting for RCU.
client 'group 1; create'
for cpu in 2 3; do
	client "cpu $cpu; alloc 20000; shuffle 1; free_rcu 1000; free; pairs 10; cpu 0" 20000
done
at_least "$(held_kib group1)" 4 "the KiB that the lists pin"
for _ in $(seq 15); do
	[ "$(held_kib group1)" = 0 ] || sleep 1
done
echo "measured: $(disturbances 2) and $(disturbances 3) works and timers on the isolated CPUs"
echo "measured: $(held_kib group1) KiB held within 15 s of the last use"

at_least $(($(disturbances 0) + $(disturbances 1))) 1 "the number of works on the other CPUs"
at_most "$pool" $((slub + 1)) "the number of preemptions"
expect_eq "$(disturbances 2)" 0 "the number of works and timers on the isolated CPU"
expect_eq "$(disturbances 3)" 0 "the number of works and timers on the CPU without a tick"
expect_eq "$(held_kib group1)" 0 "the KiB held for idle lists"
