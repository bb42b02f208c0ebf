# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What scripts/torture runs in the guest.

# happened WHAT: a run that never got round to WHAT has proved nothing about it.
happened() {
	dmesg | grep -Eq " [1-9][0-9]* $1\$" || fail "there were no $1"
}

if [ -e /sys/kernel/debug/kcsan ]; then
	grep -qx 'enabled: 1' /sys/kernel/debug/kcsan || fail "KCSAN is off"
	grep -q __tsan_read /sgipool.ko || fail "sgipool was built without KCSAN"
fi

xargs insmod /sgipool.ko </sgipool.parameters
[ -s /sgipool.parameters ] || expect_pooled
if [ -e /switch.sh ]; then
	[ ! -d /sys/kernel/tracing ] || mount -t tracefs trace /sys/kernel/tracing
	# shellcheck source=/dev/null
	(. /switch.sh) &
fi
xargs insmod /sgipool_torture.ko alone=1 visitor=/sgipool_visitor.ko </torture.parameters
# If loading fails, busybox tries another way, and that second run might pass.
! dmesg | grep -Eq 'sgipool_(torture|visitor): FAILED' || fail "a check failed"
rmmod sgipool_torture
if [ -e /switch.sh ]; then
	touch /tmp/stop
	wait
	sort /tmp/switched | uniq -c
	for what in 'guard for all' 'guard by name' sampling tracing; do
		[ "$what" != tracing ] || [ -d /sys/kernel/tracing ] || continue
		grep -qx "$what" /tmp/switched || fail "$what was never switched"
	done
fi

happened 'operations in tasks'
happened 'operations in softirqs'
grep -q PREEMPT_RT /proc/version || happened 'operations in hard interrupts'
happened 'tables read'
happened 'waits at a limit'
happened 'waits at a limit in bulk'
happened 'limits changed'
happened 'nolock calls under a raw spinlock'
happened 'caches reset'
happened 'frees of what other code allocated'
! grep -q ^apicid /proc/cpuinfo || happened NMIs
happened 'handler calls beside another'
happened 'evictions by RCU'
happened 'destructor calls'
happened 'real-time spins'
happened 'clients unloaded'
if grep -q isolcpus= /proc/cmdline; then
	expect_eq "$(cat "$CPUS/nohz_full")" "$(cat "$CPUS/isolated")" "the list of nohz_full CPUs"
	happened 'polls on an isolated CPU'
fi
# Only a debug build has the validator.
! grep -qw __sgipool_validate /proc/kallsyms || happened 'heaps validated'

expect_eq "$(total classes live)" 0 "the number of live objects"
echo 2 >/proc/sys/vm/drop_caches
for _ in $(seq 50); do
	[ "$(total classes pages)" != 0 ] || break
	sleep 0.1
done
expect_eq "$(total classes pages)" 0 "the number of pages after reclaim"
rmmod sgipool

if [ -e /sys/kernel/debug/kmemleak ]; then
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	! grep -B12 -A8 -i sgipool /sys/kernel/debug/kmemleak || fail "kmemleak found a leak"
fi
