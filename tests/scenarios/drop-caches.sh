# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A second after drop_caches, no CPU's list holds a page back, and the reserve stays.

use_every_cpu() {
	for cpu in 0 1 2 3; do client "cpu $cpu; alloc 5000" 5000; done
	client 'shuffle 1'
	for cpu in 0 1 2 3; do client "cpu $cpu; free 5000"; done
}

drop_caches() {
	echo 2 >/proc/sys/vm/drop_caches
	sleep 1
}

load
use_every_cpu
client create
use_every_cpu
for cpu in 0 1 2 3; do
	at_least "$(length_of "cpu$cpu")" 1 "the length of CPU $cpu's list"
done
drop_caches
expect_eq "$(stat_of pages)" 0 "the number of the cache's pages"
expect_eq "$(total classes pages)" 0 "the number of the classes' pages"

client 'destroy; reserve 640; create; alloc 20000; free' 20000
drop_caches
at_least "$(stat_of free)" 640 "the number of objects in reserve"
at_most "$(stat_of pages)" $((2 * $(pages_for 40))) "the number of pages for a reserve of 40 KiB"

# Caches with rare calls wait on a list of their own. Empty ones there must not hide the rest.
client 'destroy; reserve 0'
for _ in $(seq 16); do client 'create; alloc 1; free; park' 1; done
client 'create; alloc 1; free' 1
sleep 10
client use_parked
drop_caches
sleep 3
client 'alloc 1; free' 1
sleep 4
at_least "$(total caches pages)" 1 "the number of pages of a cache with rare calls"
drop_caches
expect_eq "$(total caches pages)" 0 "the number of those pages after drop_caches"
