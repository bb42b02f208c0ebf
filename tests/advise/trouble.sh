# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # the other shells expand these
#
# Signals, full histograms and missing things, while somebody else is tracing too.
# With EVERY_STEP on the kernel's command line, a signal comes at each step of a run.

TRACING=/sys/kernel/debug/tracing

# Whatever the tool could leave changed.
state() (
	cd $TRACING || exit
	ls instances
	cat dynamic_events set_event tracing_on trace_options trace_clock events/kmem/*/trigger
	cut -d' ' -f2 /proc/mounts
	ls -d /tmp/sgipool-advise.* 2>/dev/null || :
	# Orphans that have ended wait for /init, which reaps none while it runs this.
	grep -sh '(\(python3\|sleep\)) [^Z]' /proc/[0-9]*/stat || :
)

restored() {
	state | diff /tmp/state - || fail "tracing is not as it was"
}

# refuses REGEX COMMAND...
refuses() {
	status=0 reason=$1
	shift
	"$@" >/tmp/report 2>&1 || status=$?
	cat /tmp/report
	expect_eq $status 1 'the exit status'
	says "^sgipool-advise: $reason"
	restored
}

# signalled SIGNAL CONDITION [ARGUMENT]...: run the tool, and send the signal once that holds.
signalled() {
	signal=$1 condition=$2 status=0
	shift 2
	: >/tmp/errors
	(until eval "$condition"; do usleep 5000; done 2>/dev/null && kill "-$signal" "$(cat /tmp/pid)") &
	sh -c 'echo $$ >/tmp/pid; exec sgipool-advise -n 1024 advise_subject "$@" 2>/tmp/errors' \
		sh "$@" >/tmp/report || status=$?
	wait $!
	restored
}

mount -t tracefs tracefs /sys/kernel/tracing
echo 'p:theirs/sync ksys_sync' >$TRACING/kprobe_events
for setting in events/theirs/enable options/sym-offset options/latency-format; do
	echo 1 >$TRACING/$setting
done
echo 'their note' >$TRACING/trace_marker
echo 0 >$TRACING/tracing_on
state >/tmp/state

echo '== A full histogram is reported. Ctrl-C ends a stubborn command and its children'
advise 4 -n 128 --check KMALLOC advise_subject -- \
	sh -c 'load "hoard 200" "unhoard 200"; trap "" TERM; sleep 1000 & kill -INT $PPID; wait'
says '^ ?200 64 kmalloc .* do_hoard\+'
says 'was full, and dropped 72 objects'
says '^ do_hoard\+.*: 72 of 200 not seen to be freed'
restored

echo '== A signal while it sets up'
signalled HUP 'grep -q sgipool_advise $TRACING/dynamic_events'
# On a loaded host the signal can come only when the tool is waiting for one.
[ $status = 129 ] || says '^advise_subject: 0 allocations'
grep -q 'their note' $TRACING/trace || fail "the top level's trace was cleared"
[ "${EVERY_STEP:-}" ] || return 0

echo '== A signal at each later step'
for event in born taken own rcu mempool; do
	signalled TERM "grep -q _$event \$TRACING/dynamic_events"
done
for event in kfree kmalloc; do
	signalled USR1 "grep -q ^hist \$TRACING/instances/*/events/kmem/$event/trigger"
done
signalled QUIT '[ -e /tmp/settling ]' -- sh -c 'load "hoard 1"; touch /tmp/settling'

echo '== With no command it watches until a signal, and mounts tracefs if it must'
umount /sys/kernel/tracing
state >/tmp/state
signalled TERM 'grep -q "press Ctrl-C" /tmp/errors'
expect_eq $status 0 'the exit status'
says '^advise_subject: 0 allocations'

echo '== What is missing or wrong is named'
refuses '.*stranger.ko does not have the build ID' sgipool-advise -f /stranger.ko advise_subject
refuses 'the kernel refused .*buffer_size_kb' sgipool-advise -b 999999999 advise_subject
echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
chmod 755 /
refuses 'permission denied: only root' su nobody -c 'sgipool-advise advise_subject -- true'
echo 2 >/proc/sys/kernel/kptr_restrict
refuses 'permission denied: .*kptr_restrict' sgipool-advise advise_subject -- true
