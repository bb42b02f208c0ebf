# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What sampling finds, and what it costs.

# cost COMMAND PAIRS: sampling adds less than 1% to its instructions.
cost() {
	local ms spent=''

	for ms in 0 100; do
		echo $ms >"$PARAMETERS/sample_ms"
		tell sites "$1" "$2"
		spent="$spent $(cat /sys/module/sites/parameters/spent)"
	done
	# shellcheck disable=SC2086 # two numbers
	set -- "$1" $spent
	echo "measured: $1: $2 instructions, and $3 with sampling"
	within $(($3 - $2)) 1 $(($2 / 100)) "the cost of sampling"
}

insmod /sgipool.ko sample_ms=100
insmod /sites.ko
for bursts in 10000 200; do
	tell sites fill $bursts
	sleep 1
	first=$(held_by profile site_70) second=$(held_by profile site_25)
	third=$(held_by profile site_5) samples=$(total holders live)
	echo "measured: $bursts bursts: $first, $second and $third from $samples samples"
	within "$first" 466667 933333 "the estimate of 700,000"
	within "$second" $((third + 1)) $((first - 1)) "the estimate of 250,000"
	within $((first + second + third)) 950000 1050000 "the estimate of all"
	within "$samples" 100 700 "the number of samples"
	expect_eq "$(total profile bytes)" $((56 * $(total profile live))) "the bytes"
	tell sites empty
	expect_eq "$(total profile live)" 0 "the estimate with nothing live"
done

tell sites trickle 500
echo "measured: $(total holders live) of a quiet cache's 500 objects are samples"
within "$(total holders live)" 25 125 "the number of a quiet cache's samples"
within "$(total profile live)" 470 500 "the estimate of its 500 objects"
tell sites empty

cost spin_cache 5000000
cost spin_classes 5000000
cost spin_many 25000000

# An idle cache needs no timer.
mount -t tracefs trace "$TRACING"
echo 1 >"$TRACING/events/workqueue/workqueue_execute_start/enable"
tell sites spin_cache 1
sleep 20
grep -q sample_tick "$TRACING/trace" || fail "the trace does not show the sampler"
: >"$TRACING/trace"
# A cache that has had rare calls may be aged for over two minutes, but is not sampled.
sleep 120
! grep sample_tick "$TRACING/trace" || fail "an idle sampler woke up"
: >"$TRACING/trace"
sleep 120
! grep '\[sgipool\]' "$TRACING/trace" || fail "an idle sgipool woke up"

echo 0 >"$PARAMETERS/sample_ms"
tell sites fill 10
expect_eq "$(total holders live)" 0 "the number of samples with sampling off"
echo 100 >"$PARAMETERS/sample_ms"
tell sites spin_classes 1000
rmmod sites sgipool
