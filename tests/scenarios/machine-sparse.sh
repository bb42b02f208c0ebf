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
start_machine 700
sparse='pause_ms=10000 settle_ms=12000'
for side in $POOL $MAGAZINES; do
	compare "caches=200 burst=1 rounds=3 $sparse" "$side"
	costs_at_most 400 600 "side $side, 200 caches, 3 calls each"
	compare "caches=200 standing=1000 replace=1 rounds=30 $sparse" "$side"
	costs_at_most 400 6000 "side $side, 200 caches with live objects, 30 calls each"
	compare "burst=1 rounds=300 $sparse" "$side"
	costs_at_most 400 300 "side $side, 1 cache"
done

HOG=spare_kib=8192
compare "reserve=20000 standing=300000 keep=10 replace=1 rounds=300 $sparse"
echo "measured: a reserve of 20,000 that was used: $((INSTRUCTIONS / 300)) instructions a pair"
at_least "$FAILURES" 1 "the number of failures, which show that the reserve ran out"
[ "$INSTRUCTIONS" -le 30000000 ] || missed "the reserve was repacked more than once"
end_machine
