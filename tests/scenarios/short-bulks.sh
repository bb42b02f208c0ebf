# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# No bulk call keeps interrupts off for more than 5,000 instructions. A timer fires every
# 2,000. It can see a stretch that much too short, but not one that recurs, as these do.
# kernels: stock-6.12
# skip: ppc64el: the timer is never late there, on SLUB either, so it measures nothing
# guest: --icount

# longest_wait COUNT: in mass frees in order and at random, and a refill from scattered pages.
longest_wait() {
	client "create; timer 2000; alloc_bulk $1; free_bulk; lateness"
	echo "$ANSWERS"
	client "alloc_bulk $1; raise_one_a_page"
	client "free $ANSWERS; drop_caches; timer 2000; alloc_bulk $ANSWERS; lateness"
	echo "${ANSWERS#* }"
	client 'shuffle 1; timer 2000; free_bulk; lateness'
	echo "$ANSWERS"
	client "alloc_bulk $1; keep_one_a_page; drop_caches; timer 2000; free_bulk; lateness; destroy"
	echo "${ANSWERS##* }"
}

seed_kernel
load
client 'room 160000'
worst=0
for load in 8:160000 56:40000 512:6000; do
	for side in 1:slub 0:pool; do
		client "size ${load%:*}; slub ${side%:*}"
		longest_wait "${load#*:}" >/tmp/waits
		sort -n /tmp/waits | tail -1 >"/tmp/${side#*:}"
	done
	read -r pool </tmp/pool
	echo "measured: size ${load%:*}: interrupts off for $pool instructions, SLUB $(cat /tmp/slub)"
	[ "$pool" -le "$worst" ] || worst=$pool
done
at_least "$worst" 200 "the longest wait, if the timer sees sgipool's locks,"
at_most "$worst" 5000 "the instructions in the longest stretch with interrupts off"
