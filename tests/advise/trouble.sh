# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # the other shells expand these
#
# Signals, lost events and missing things, while somebody else is tracing too.

TRACING=/sys/kernel/debug/tracing

# Whatever the tool could leave changed.
state() (
	cd $TRACING || exit
	ls instances
	cat dynamic_events set_event tracing_on trace_options trace_clock events/kmem/*/trigger
	cut -d' ' -f2 /proc/mounts
	ls -d /tmp/tmp.* 2>/dev/null || :
	pidof awk sleep || :
)

restored() {
	state | diff /tmp/state - || fail "tracing is not as it was"
}

# refuses REGEX COMMAND...
refuses() {
	status=0
	reason=$1
	shift
	"$@" >/tmp/report 2>&1 || status=$?
	cat /tmp/report
	expect_eq $status 1 'the exit status'
	says "^sgipool-advise: $reason"
	restored
}

# signalled SIGNAL CONDITION: watch with no command, and send the signal once that holds.
signalled() {
	(until eval "$2"; do usleep 20000; done 2>/dev/null && kill "-$1" "$(cat /tmp/pid)") &
	status=0
	sh -c 'echo $$ >/tmp/pid; exec sgipool-advise advise_subject 2>/tmp/errors' >/tmp/report ||
		status=$?
	wait $!
	restored
}

mount -t tracefs tracefs /sys/kernel/tracing
echo 'p:theirs/sync ksys_sync' >$TRACING/kprobe_events
for setting in events/theirs/enable options/sym-offset options/latency-format \
	options/printk-msg-only options/record-tgid; do
	echo 1 >$TRACING/$setting
done
echo 'their note' >$TRACING/trace_marker
echo 0 >$TRACING/tracing_on
state >/tmp/state

echo '== Lost events are counted, leave the counts exact, and raise no false alarm'
# The load runs at real-time priority, so the reader cannot see "swap" before it is overwritten.
advise -b 16 advise_subject -- sh -c \
	'load "keep 1"; sleep 1; chrt -f 1 load "swap 1" "plain 100000" "drop 1"; exit 3'
dmesg | grep -q 'the address changed hands' || fail "the test did not set its trap"
says '^ [0-9]{6} lost events'
never_says '^Other code frees'
says '^ do_plain\+0x[0-9a-f]+ 100000 '
says 'the command exited with 3'
says '^Verdict: (worth moving|a small gain): -include sgipool_dropin.h .*saves .*; events were lost'
restored

echo '== Ctrl-C ends the command and gives the report; the objects followed are bounded'
advise -n 150 advise_subject -- sh -c 'load "hoard 200"; kill -INT $PPID; exec sleep 1000'
says '^ do_hoard\+0x[0-9a-f]+ 200 '
says 'the end of 50 objects'
says 'who frees the objects of: do_hoard'
restored

echo '== With no command it watches until a signal, and mounts tracefs if it must'
umount /sys/kernel/tracing
state >/tmp/state
signalled TERM 'grep -q "press Ctrl-C" /tmp/errors'
expect_eq $status 0 'the exit status'
says '^advise_subject: 0 allocations'
says '^Verdict: not worth it'

echo '== A signal while it sets up'
signalled HUP 'grep -q sgipool_advise $TRACING/dynamic_events'
expect_eq $status 129 'the exit status'

echo '== What is missing is named'
refuses "the module 'no_such' is not loaded" sgipool-advise no-such -- true
echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
chmod 755 /
refuses 'permission denied: only root' su nobody -c 'sgipool-advise advise_subject -- true'
refuses 'this kernel has no tracefs' unshare -m sh -c \
	'mount --bind /dev/null /proc/filesystems && sgipool-advise advise_subject -- true'
echo 2 >/proc/sys/kernel/kptr_restrict
refuses 'permission denied: .*kptr_restrict' sgipool-advise advise_subject -- true
grep -q 'their note' $TRACING/trace || fail "the top level's trace was cleared"
