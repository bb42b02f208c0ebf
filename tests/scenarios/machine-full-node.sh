# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# While a node is full, its CPU's calls cost at most 1.5 times SLUB's. And a nolock cache whose
# callers name their nodes stays small, though no background work can run.
# kernels: stock-6.12
# skip: i386: the kernel has no NUMA
# skip: ppc64el: 64 KiB pages miss these bounds; docs/performance.md says by how much
# guest: --icount --cpus 2 --numa four --memory 512

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
one_cpu
run_side $POOL "size=256 standing=1024 replace=200000 node=-2 nolock=1 context=$IRQS_OFF"
echo "measured: a nolock cache with 256 KiB live: peak $PEAK KiB, $FAILURES failures"
[ "$PEAK" -le 2048 ] || missed "the nolock cache grew"

HOG=node=0
for context in $TASK $SOFTIRQ; do
	compare "size=96 burst=5000 rounds=20 context=$context"
	costs_at_most 150 100000 "own node full, context $context, bursts"
done
# Half of these objects fit into the node.
HOG='node=0 spare_kib=1024'
for context in $TASK $SOFTIRQ; do
	compare "size=96 standing=20000 replace=5000 rounds=20 context=$context"
	costs_at_most 150 100000 "own node full, context $context, replacement"
done
HOG=node=1
compare 'size=96 standing=20000 replace=5000 rounds=20 node=1'
costs_at_most 150 100000 'the named node full'
end_machine
