# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Once it has given back what it can, an idle sgipool runs no worker and no timer.
# kernels: stock-6.12
# guest: --icount

tracing=/sys/kernel/tracing

mount -t tracefs trace $tracing
trap 'echo >$tracing/set_event; umount $tracing' EXIT
echo workqueue_execute_start timer_expire_entry hrtimer_expire_entry >$tracing/set_event

for mode in bypass=0 guard=1; do
	load $mode
	: >$tracing/trace
	# Sparse pages, full pages, a reserve, nothing at all, and RCU frees.
	client 'create; alloc 20000; thin 19900; park; create; alloc 5000; park' '20000 5000'
	client 'create; alloc 20000; free_rcu 10000; free; park' 20000
	client 'reserve 100; create; alloc 5000; thin 4990; park; alloc 5000; thin 4990' '5000 5000'
	sleep 20
	busy=$(sgipool_events $tracing/trace)
	: >$tracing/trace
	sleep 120
	idle=$(sgipool_events $tracing/trace)
	echo "measured: $mode: $busy wake-ups in the first 20 s, $idle in the next 120"
	at_least "$busy" 1 "the number of wake-ups that the trace saw"
	expect_eq "$idle" 0 "the number of wake-ups while idle"
	unload
done
