# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A table of 10 MiB is freed by RCU and filled again while a reader takes long. With plenty of
# memory, that does not slow the allocations.
# kernels: stock-6.12

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
run_side $POOL 'size=256 standing=40960 replace=40960 in_turn=1 by_rcu=1 reader_ms=2000'
echo "measured: the task slept $SLEEPS times; peak $PEAK KiB"
at_least "$PEAK" 18000 "the peak in KiB"
at_most "$SLEEPS" 2 "the number of sleeps"
