# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With 128 possible CPUs, rare calls cost at most four times what SLUB's do, background included.
# So they do in a cache whose large reserve has been used.
# kernels: stock-6.1
# skip: arm64 ppc64el: possible_cpus is an option of x86
# skip: i386: the kernel takes 32 CPUs at most
# guest: --icount --append possible_cpus=128 --memory 512

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 60
sparse='pause_ms=10000 settle_ms=12000'
for side in $POOL $MAGAZINES; do
	compare "caches=200 burst=1 rounds=3 $sparse" "$side"
	costs_at_most 400 600 "side $side, 200 caches, 3 calls each"
	compare "caches=200 standing=1000 replace=1 rounds=30 $sparse" "$side"
	costs_at_most 400 6000 "side $side, 200 caches with 1,000 live objects, 30 calls each"
done

# For one cache, the kernel's own background would drown the count.
tracing=/sys/kernel/tracing
mount -t tracefs trace $tracing
trap 'echo >$tracing/set_event; umount $tracing' EXIT
echo workqueue_execute_start >$tracing/set_event
for side in $POOL $MAGAZINES; do
	for plan in burst=1 'standing=1000 replace=1'; do
		: >$tracing/trace
		run_side "$side" "$plan rounds=30 $sparse"
		runs=$(sgipool_events $tracing/trace)
		echo "measured: side $side, 1 cache, $plan: $runs runs of a worker in 30 calls"
		at_least "$runs" 1 "the number of runs that the trace saw"
		[ "$runs" -lt 30 ] || missed "side $side, $plan: a worker runs for each call"
	done
done
echo >$tracing/set_event

# One repacking takes about 17 million instructions. The kernel's own background varies by 3 million
# in five minutes, so a much longer run would hide a second one. Only the longer pause lets the
# cache go idle, which is when a reserve is repacked.
HOG=spare_kib=8192
for calls in 'rounds=30 pause_ms=10000' 'rounds=3 pause_ms=100000'; do
	compare "reserve=20000 standing=300000 keep=10 replace=1 $calls settle_ms=12000"
	echo "measured: a reserve of 20,000 that was used, $calls: $INSTRUCTIONS instructions"
	at_least "$FAILURES" 1 "the number of failures, which show that the reserve ran out"
	[ "$INSTRUCTIONS" -le 30000000 ] || missed "$calls: the reserve was repacked more than once"
done
end_machine
