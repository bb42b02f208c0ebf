# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034 # the scenarios read the outcome
#
# For the scenarios that put one load on SLUB and on sgipool. load.h says what a plan has.

PLAN=/sys/module/load/parameters/plan
NOBODY=0 SLUB=1 POOL=2 MAGAZINES=3
TASK=0 NOWAIT=1 SOFTIRQ=2 IRQS_OFF=3

# Instructions are counted on CPU 0, so the others stop.
one_cpu() {
	for online in "$CPUS"/cpu[1-9]*/online; do
		[ ! -e "$online" ] || echo 0 >"$online"
	done
}

# start_machine SECONDS
start_machine() {
	seed_kernel
	# What is left of the boot would count as the first load's.
	sleep "$1"
	insmod /sgipool.ko
}

# run_side SIDE PLAN: sets FAILURES, PEAK, HELD, INSTRUCTIONS, THREADS and SLEEPS. "HOG" has the
# parameters for hog.ko.
run_side() {
	# shellcheck disable=SC2086 # one argument a parameter
	insmod /hog.ko ${HOG:-}
	insmod /load.ko
	echo "side=$1 $2" >$PLAN || fail "the load refused: $2"
	read -r FAILURES PEAK HELD INSTRUCTIONS THREADS SLEEPS <$PLAN
	rmmod load hog
}

# compare PLAN [SIDE]: runs it on SLUB, and then on pool pages or SIDE. SLUB's outcome is in
# variables that begin with SLUB_. What the load itself costs is taken off the instructions.
compare() {
	local own

	run_side $NOBODY "$1"
	own=$INSTRUCTIONS
	run_side $SLUB "$1"
	SLUB_FAILURES=$FAILURES SLUB_PEAK=$PEAK SLUB_HELD=$HELD SLUB_THREADS=$THREADS
	SLUB_INSTRUCTIONS=$((INSTRUCTIONS - own))
	run_side "${2:-$POOL}" "$1"
	INSTRUCTIONS=$((INSTRUCTIONS - own))
}

# costs_at_most PERCENT PAIRS WHAT: of SLUB's instructions in the last comparison.
costs_at_most() {
	echo "measured: $3: $((INSTRUCTIONS / $2)) instructions a pair, SLUB $((SLUB_INSTRUCTIONS / $2))"
	at_least "$SLUB_INSTRUCTIONS" $((100 * $2)) "$3: SLUB's instructions"
	[ "$INSTRUCTIONS" -le $((SLUB_INSTRUCTIONS * $1 / 100)) ] || missed "$3: above $1% of SLUB's"
}

# missed WHAT: the scenario goes on, so that it shows all its figures, and fails at its end.
missed() {
	echo "FAIL: $1"
	MISSED=$((${MISSED:-0} + 1))
}

end_machine() {
	start_cpus
	expect_eq "${MISSED:-0}" 0 "the number of bounds missed"
}
