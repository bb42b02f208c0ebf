# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Light loads of RCU frees are cheap, however many caches they are spread over.
# kernels: stock-6.12
# skip: i386: the test counts no instructions there
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 60
compare 'caches=500 burst=1 by_rcu=1 pause_ms=1000 rounds=30 settle_ms=12000'
costs_at_most 300 15000 '500 caches, each with an RCU free a second'
echo "measured: $THREADS new threads, SLUB $SLUB_THREADS"
[ "$THREADS" -le 8 ] || missed "too many threads"

compare 'burst=1 by_rcu=1 pause_ms=1 rounds=20000 settle_ms=12000'
costs_at_most 100 20000 '1,000 RCU frees a second'
end_machine
