# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# After a million objects are freed, a process can use their memory, and nobody is killed.

load
client 'room 1000000'
available=$(meminfo MemAvailable)
client 'size 64; create; alloc 1000000' 1000000
at_least "$(stat_of pages)" "$(pages_for 62500)" "the number of pages in use"
client 'shuffle 1; free'

# The objects took 61 MiB. In this order the few in the depot pin most of it, so this
# fits only if the shrinker works.
dd if=/dev/zero of=/dev/null bs=$((available - 16 * 1024))k count=1 2>/dev/null
at_most "$(stat_of pages)" $((62500 / PAGE_KIB / 2)) "the number of pages left"
