# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Loading, using and unloading sgipool 100 times loses no page.

cycle() {
	insmod /sgipool.ko
	insmod /client.ko
	client 'room 2000; cpu 1; alloc 2000; cpu 2; free; create; alloc 2000; cpu 3; free' '2000 2000'
	rmmod client sgipool
}

# Slab, vmalloc and per-CPU memory are accounted for, and so need a check of their own.
accounted_kib() {
	echo 3 >/proc/sys/vm/drop_caches
	echo $(($(meminfo VmallocUsed) + $(meminfo Percpu)))
}

cycle
accounted=$(accounted_kib)
hidden=$(bare_pages)
for _ in $(seq 100); do cycle; done
at_most $(($(accounted_kib) - accounted)) 390 "the growth of vmalloc and per-CPU memory in KiB"
hidden=$(($(bare_pages) - hidden))
echo "measured: $hidden more pages in use after 100 loads"
# The kernel itself keeps a few, such as page tables. One a load would make 100.
at_most "$hidden" 50 "the number of pages lost"
