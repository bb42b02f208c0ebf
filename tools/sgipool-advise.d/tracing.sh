# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2154 # the parts share their variables
#
# Owns a tracefs instance and a group of probes, both named $GROUP, and the awk that
# reads them. Nothing else in tracefs is written, so restore() only has to remove these.

# put FILE TEXT: append, since truncating a file of tracefs clears what others put there.
put() {
	{ printf '%s\n' "$2" >>"$1"; } 2>/dev/null
}

must_put() {
	put "$instance/$1" "$2" || die "the kernel refused '$2' for $instance/$1"
}

find_tracefs() {
	grep -qw tracefs /proc/filesystems || die "this kernel has no tracefs"
	tracefs=$(awk '$3 == "tracefs" { print $2; exit }' /proc/mounts)
	if [ ! "$tracefs" ]; then
		mounted=$(mktemp -d) || exit 1
		tracefs=$mounted
		mount -t tracefs tracefs "$tracefs" || die "tracefs is not mounted, and mounting it failed"
	fi
	[ -d "$tracefs/events/kmem" ] || die "tracefs, in $tracefs, has no kmem events"
	[ -e "$tracefs/kprobe_events" ] || die "the kernel needs CONFIG_KPROBE_EVENTS"
	[ -e "$tracefs/events/kmem/kmalloc/hist" ] || die "the kernel needs CONFIG_HIST_TRIGGERS"
}

# An instance starts with the options of the top level, whatever they are.
prepare_instance() {
	[ ! -e "$tracefs/instances/$GROUP" ] || die "$tracefs/instances/$GROUP is in use"
	instance=$tracefs/instances/$GROUP
	mkdir "$instance" || die "cannot make a tracing instance in $tracefs"
	must_put tracing_on 0
	for option in nohash-ptr context-info overwrite markers nolatency-format noraw nohex nobin \
		nosym-addr nosym-offset noprintk-msg-only noirq-info nostacktrace nouserstacktrace; do
		must_put trace_options $option
	done
	[ ! -e "$instance/options/fields" ] || must_put trace_options nofields
	must_put trace_clock mono
	: "${buffer:=$((32768 / $(grep -c '^cpu[0-9]' /proc/stat) + 1))}"
	put "$instance/buffer_size_kb" "$buffer" ||
		die "there is no memory for trace buffers of $buffer KiB: try a smaller --buffer"
	while read -r probe; do
		put "$tracefs/kprobe_events" "$probe" ||
			note "a call that takes no kprobe, which may cause a false alarm: ${probe#*/}"
	done <"$WORK/probes"
	[ -d "$instance/events/$GROUP" ] || die "permission denied: the kernel takes no kprobes"
}

# Until Linux 6.13, an event that prints true addresses prints its strings empty. There an
# event probe of the same name stands in for each event that has a string.
choose_events() {
	events='kmem/kfree kmem/kmalloc kmem/kmem_cache_alloc kmem/kmem_cache_free'
	grep -q ' trace_check_vprintf$' "$WORK/symbols" || return 0
	events=kmem/kfree
	# shellcheck disable=SC2016 # the kernel expands them
	{
		sizes='bytes_req=$bytes_req:u64 bytes_alloc=$bytes_alloc:u64 gfp_flags=$gfp_flags:u32'
		stand_in kmalloc "$sizes node=\$node accounted=\\0:u8"
		stand_in kmem_cache_alloc "$sizes node=\$node accounted=\$accounted:u8"
		stand_in kmem_cache_free 'name=$name:string'
	}
}

# stand_in EVENT ARGUMENTS
stand_in() {
	put "$tracefs/dynamic_events" "e:$GROUP/$1 kmem.$1 call_site=\$call_site:symbol ptr=\$ptr $2" ||
		die "the kernel refused an event probe on kmem:$1: see $tracefs/error_log"
}

# histograms SUFFIX: set the triggers, or with ":pause" stop them.
histograms() {
	for event in kmalloc kmem_cache_alloc; do
		must_put "events/kmem/$event/trigger" \
			"hist:keys=call_site.hex,bytes_alloc:vals=bytes_req:size=8192$1 if $mine"
	done
	[ ! -d "$instance/events/$GROUP/own_alloc" ] ||
		must_put "events/$GROUP/own_alloc/trigger" "hist:keys=site$1"
}

now() {
	read -r uptime _ </proc/uptime
}

start_watching() {
	mine="call_site > 0x$START && call_site <= 0x$end && ptr != 0"
	mkfifo "$WORK/ready"
	# The reader has to outlive a signal to the whole process group.
	(
		trap '' INT TERM HUP QUIT
		run_awk 'follow caches price report' -v ROOM="$objects" -v INIT_ON_ALLOC="$init_on_alloc" \
			4>"$WORK/ready" <"$instance/trace_pipe" >"$WORK/report"
	) &
	reader=$!
	read -r _ <"$WORK/ready" || die "awk failed"
	for event in $events "$GROUP"; do
		must_put "events/$event/enable" 1
	done
	histograms ''
	must_put tracing_on 1
	now
	began=$uptime
}

stop_watching() {
	histograms :pause
	must_put trace_marker stop
	sleep "$SETTLE"
	must_put events/enable 0
	for event in kmem/kmalloc kmem/kmem_cache_alloc "$GROUP/own_alloc"; do
		[ ! -d "$instance/events/$event" ] || cat "$instance/events/$event/hist" >"$WORK/${event#*/}"
	done
	[ "$(module_place)" = "$place" ] || note "what happened after the module was unloaded"
	list_slabs
	missed=$(awk '$1 ~ /^(own|any)_/ { n += $3 } END { print n + 0 }' "$tracefs/kprobe_profile")
	echo "$began $uptime $missed" >"$WORK/totals"
	# With tracing off the pipe ends, but only for a read that starts afterwards.
	must_put tracing_on 0
	kill -STOP "$reader" 2>/dev/null && kill -CONT "$reader"
	wait "$reader" || die "awk failed"
	reader=''
}

restore() {
	trap '' INT TERM HUP QUIT PIPE
	[ ! "$load" ] || kill "$load" 2>/dev/null
	if [ "$reader" ]; then
		kill -KILL "$reader"
		wait "$reader"
	fi 2>/dev/null
	if [ -d "$instance" ]; then
		put "$instance/events/enable" 0
		rmdir "$instance"
		for event in "$tracefs/events/$GROUP"/*/; do
			event=${event%/}
			[ ! -d "$event" ] || put "$tracefs/dynamic_events" "-:$GROUP/${event##*/}" ||
				echo "sgipool-advise: cannot remove the probe $event" >&2
		done
	fi
	if [ "$mounted" ]; then
		umount "$mounted" 2>/dev/null
		rmdir "$mounted"
	fi
	load='' reader='' instance='' mounted=''
}
