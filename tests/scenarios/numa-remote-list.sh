# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Objects that are freed on another node gather there, go home in batches, and are never
# handed out as that node's own.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa two

# CPU 0 is on node 0, and CPU 2 on node 1.
load
client 'create; cpu 0; alloc 5000; cpu 2; free' 5000
at_least "$(length_of cpu2)" 1 "what the remote CPU holds"
at_most "$(length_of cpu2)" 256 "what the remote CPU holds"
at_least "$(length_of depot0)" 4096 "what has gone home in batches"
client 'cpu 2; alloc 1000; on_node 1; free' '1000 1000'
client shrink
expect_eq "$(stat_of pages)" 0 "the number of pages after a shrink"

# Pressure on a node fetches its objects from the other node's CPUs too.
client 'cpu 0; alloc 200; cpu 2; free; alloc 300; free; park' '200 300'
client 'cpu 0; poll 2; press_node 0; stop_polling'
expect_eq "$(length_of cpu2)" $(($(stat_of free) - $(length_of 'pages1|depot1'))) \
	"what the other node's CPU keeps"
expect_eq "$(stat_of pages)" $(($(stat_of free) * 64 / 1024 / PAGE_KIB)) "the number of pages"
at_most "$(length_of cpu2)" 499 "the length of the remote CPU's lists"
