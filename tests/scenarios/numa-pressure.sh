# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Pressure on one node empties that node's lists, and leaves the other node's alone.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa two

# CPU 1 is on node 0, and CPU 2 on node 1. A poller keeps ageing away from the latter's list.
load
client 'create; cpu 1; alloc 10000; free; cpu 2; alloc 300; free; park' '10000 300'
before=$(length_of cpu2)
at_least "$before" 300 "the length of the list on node 1"
at_least "$(length_of cpu1)" 1 "the length of the list on node 0"

client 'cpu 0; poll 2; press_node 0; stop_polling'
echo "measured: $before objects on the other node's CPU, and $(length_of cpu2) after the pressure"
expect_eq "$(length_of 'cpu1|depot0|pages0')" 0 "what the node under pressure holds"
expect_eq "$(length_of cpu2)" "$before" "the length of the list on the other node"
