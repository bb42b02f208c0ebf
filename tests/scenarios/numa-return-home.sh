# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A CPU that had to refill from another node goes back to its own once that has memory.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# guest: --numa two --append cma=0

# These objects exceed the memory of CPU 2's node, which has 128 MiB or a multiple.
kib=$(awk '/MemTotal/ { print $4 }' /sys/devices/system/node/node1/meminfo)
count=$((270000 * ((kib + 131071) / 131072)))
load
client "room $count; size 512; create; cpu 2; alloc $count; on_node 0"
at_least "${ANSWERS#* }" 1000 "the number of objects from the other node"

# The remote objects are freed first, so they are what the CPU's list holds.
client 'cpu 2; free'
sleep 0.5
client 'cpu 2; alloc 10; on_node 1; free' '10 10'
at_least "$(length_of cpu2)" 10 "the length of the CPU's list"
