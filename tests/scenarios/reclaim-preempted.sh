# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Wherever a real-time task preempts ageing, reclaim does not wait for it.
# kernels: stock-6.*
# skip: arm64 ppc64el: the kernel cannot switch preemption on
# guest: --icount

preempt=/sys/kernel/debug/sched/preempt

trap 'echo voluntary >$preempt' EXIT
echo full >$preempt
# This stops drop_caches from logging, for which it might sleep.
echo 4 >/proc/sys/vm/drop_caches
load
client create

caught=0 waits=0
for passes in 0 1 2; do
	for ns in 1000 3000 10000 30000 100000 300000; do
		client "sleep 20000; alloc 16000; thin 15990; passes $passes; ambush $ns; free"
		# shellcheck disable=SC2086 # one argument an answer
		set -- $ANSWERS
		caught=$((caught + $2)) waits=$((waits + ($4 > 0)))
	done
done
echo "measured: reclaim waited $waits times, of $caught that it found ageing preempted"
at_least "$caught" 4 "the number of times that ageing was preempted"
expect_eq "$waits" 0 "the number of times that reclaim waited"
