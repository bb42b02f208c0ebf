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

# A cache that is called again after going idle keeps its few objects, under a slow timer.
make_quiet() {
	client 'create; alloc 1; free' 1
	sleep 10
	client 'alloc 1; free' 1
	sleep 10
	at_least "$(total caches pages)" 1 "the number of a quiet cache's pages"
}

# stays_asleep WHEN
stays_asleep() {
	: >$tracing/trace
	sleep 120
	expect_eq "$(sgipool_events $tracing/trace)" 0 "the number of wake-ups $1"
}

load
make_quiet
sleep 110
expect_eq "$(total caches pages)" 0 "the number of its pages two minutes after its last call"
stays_asleep "after that"
client destroy

make_quiet
client 'alloc 20000; free' 20000
sleep 15
stays_asleep "after a quiet cache has been busy"
client destroy

make_quiet
client destroy
# Ageing may still run once.
sleep 5
stays_asleep "after a quiet cache is gone"
