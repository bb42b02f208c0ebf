# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Switch guard, sampling and tracing at random, until /tmp/stop exists. Logs each success.

# shellcheck disable=SC3028,SC3045 # busybox has RANDOM and read -t

parameters=/sys/module/sgipool/parameters
events=/sys/kernel/tracing/events/sgipool/enable

# A write may find memory short, or its cache between two lives.
flip() {
	if { echo "$2" >"$3"; } 2>/dev/null; then echo "$1" >>/tmp/switched; fi
}

set -- 'class:*' class:24 torture-plain torture-once torture-limit torture-reserve torture-exact \
	torture-guard torture-pooled torture-pooled-typesafe torture-slab
echo -1000 >/proc/self/oom_score_adj
# Waiting on a pipe needs no new process, for which there may be no memory.
mkfifo /tmp/never
exec 3<>/tmp/never
turn=0
until [ -e /tmp/stop ]; do
	on=$((RANDOM % 3 == 0))
	case $((turn % 6)) in
	0) flip 'guard for all' $on $parameters/guard ;;
	1) flip sampling $((RANDOM % 4)) $parameters/sample_ms ;;
	2) flip tracing $on $events ;;
	*)
		skip=$((RANDOM % $#))
		for name; do
			[ $((skip -= 1)) -ge 0 ] || break
		done
		flip 'guard by name' "$name $on" "$TABLES/guard"
		;;
	esac
	turn=$((turn + 1))
	read -r -t 0.0$((RANDOM % 9 + 1)) _ <&3 || :
done
