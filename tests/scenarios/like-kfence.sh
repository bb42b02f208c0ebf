# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Sampling follows KFENCE: it finds a recurring overflow, and costs the machine about as much.
# kernels: stock-6.12
# skip: i386 ppc64el: the test counts no instructions there
# guest: --icount --append kfence.sample_interval=4

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

SAMPLE_MS=/sys/module/sgipool/parameters/sample_ms

# cost SIDE CACHES: set COST to the instructions in each million that sampling takes.
cost() {
	local plain

	echo 0 >$KFENCE
	load_slabs
	slabs "$1" "count_pairs $2"
	plain=$ANSWER
	unload_slabs
	echo 4 >$KFENCE
	load_slabs
	expect_eq "$(cat $SAMPLE_MS)" 4 "the default of sample_ms"
	# Each side pays only for its own sampler.
	[ "$1" = "$PLAIN" ] || echo 0 >$KFENCE
	slabs "$1" "count_pairs $2"
	unload_slabs
	COST=$(((ANSWER - plain) * 1000 / (ANSWER / 1000)))
}

seed_kernel
# What is left of the boot would be counted too.
sleep 60
for caches in 1 16; do
	cost "$PLAIN" $caches
	kfence=$COST
	cost "$NATIVE" $caches
	echo "measured: $caches caches: $COST instructions in each million, KFENCE $kfence"
	at_most "$COST" $((2 * kfence)) "sampling's cost"
done

allow overflow
echo 4 >$KFENCE
load_slabs
slabs "$NATIVE" 'size 44' create
for _ in $(seq 40); do
	slabs 'alloc 20' 'scribble 1' free
	usleep 10000
done
at_least "$(dmesg | grep -c 'sgipool: slabs: overflow')" 1 "the number of reports"
unload_slabs
load_slabs sample_ms=0
expect_eq "$(cat $SAMPLE_MS)" 0 "sample_ms, when it is given"
unload_slabs
