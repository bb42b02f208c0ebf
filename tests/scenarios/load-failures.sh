# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Whichever allocation fails while sgipool loads, nothing is left behind.
# kernels: uml-6.12
# guest: --append slub_debug=U

nth=/sys/module/saboteur/parameters/nth

# Slab objects whose recorded stack leads into sgipool, or into no module any more.
traces() {
	cat /sys/kernel/debug/slab/*/alloc_traces | grep -Ec '\[sgipool\]|^\s+([0-9]+ )?0x[0-9a-f]+' || :
}

threads() {
	cat /proc/[0-9]*/comm 2>/dev/null | grep -c '^kworker/R-' || :
}

for kind in failslab fail_page_alloc; do
	echo N >/sys/kernel/debug/$kind/ignore-gfp-wait
	echo 0 >/sys/kernel/debug/$kind/verbose
done
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
allow 'cannot load: -ENOMEM'
allow 'page allocation failure'

insmod /sgipool.ko guard=1
loaded_traces=$(traces)
rmmod sgipool
sleep 1
old_traces=$(traces) old_threads=$(threads) old_pages=$(bare_pages)
at_least "$loaded_traces" $((old_traces + 1)) "the number of traces while sgipool is loaded"

insmod /saboteur.ko
for mode in bypass=0 guard=1 bypass=1; do
	n=0 refusals=0 unused=0
	while [ "$unused" = 0 ]; do
		echo $((n += 1)) >$nth
		if insmod /sgipool.ko $mode 2>/dev/null; then
			insmod /client.ko
			client 'room 10; alloc 10; free; create; alloc 10' '10 10'
			rmmod client sgipool
		else
			refusals=$((refusals + 1))
		fi
		[ ! -e "$TABLES" ] || fail "failing allocation $n left the tables"
		read -r unused <$nth
	done
	echo "measured: $mode: $((n - 1)) allocations, of which $refusals stop the loading"
	at_least "$refusals" 16 "the number of failures that stop the loading"
done
rmmod saboteur

# A shrinker or a worker that was left would crash now.
echo 3 >/proc/sys/vm/drop_caches
sleep 1
at_most "$(traces)" "$old_traces" "the number of traces into sgipool"
expect_eq "$(threads)" "$old_threads" "the number of workqueues with a rescuer"
at_most $(($(bare_pages) - old_pages)) 32 "the number of pages lost"
