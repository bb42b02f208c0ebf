# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A CPU on a node without memory keeps the fast path, and uses the nearest node's depot.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa memoryless

tracing=/sys/kernel/tracing

slow_calls() {
	awk '{ calls += $2 } END { print calls }' $tracing/kprobe_profile
}

load
client create
mount -t tracefs trace $tracing
echo 'p sgipool_slow_alloc' >>$tracing/kprobe_events
echo 'p sgipool_slow_free' >>$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/enable

# CPUs 2 and 3 have no memory.
client 'cpu 2; pairs 10000'
at_least "$(slow_calls)" 1 "the number of slow calls, of which the first refill is one"
at_most "$(slow_calls)" 4 "the number of slow calls in 10,000 pairs"
echo 0 >$tracing/events/kprobes/enable
: >$tracing/kprobe_events

client 'cpu 2; alloc 20000; on_node 0; cpu 3; free' '20000 20000'
at_least "$(length_of depot0)" 1 "the length of node 0's depot"
expect_eq "$(length_of 'depot1|pages1')" 0 "what the node without memory holds"
client shrink
expect_eq "$(stat_of pages)" 0 "the number of pages after a shrink"
