# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A pool object gets the kernel's hardening: checked copies, a random order, and checked links.
# guest: --in-turns

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

# stops_copies SIZE VERB...: of an object with SIZE bytes to copy.
stops_copies() {
	local size="$1"

	shift
	slabs "size $size" "$@" 'alloc 3'
	answers 0 "$*: whether a whole copy was stopped" "copy $size"
	answers 0 "$*: whether a copy of the tail was stopped" 'copy_tail 8'
	answers 1 "$*: whether a copy of a byte more was stopped" 'copy_tail 9'
	answers 1 "$*: whether a long copy was stopped" 'copy 2048'
	slabs free destroy
}

for text in 'bad copy' usercopy: 'kernel BUG' Oops WARNING; do
	allow "$text"
done
echo 0 >/proc/sys/kernel/panic_on_oops
load_slabs ratelimit=0
stops_copies 64 "$PLAIN"
stops_copies 64 "$NATIVE"
stops_copies 200 "$NATIVE" create
stops_copies 44 "$NATIVE" "$GUARD" create
logged 6 'sgipool: (class:64|slabs): bad copy: '
for side in "$PLAIN" "$POOL"; do
	answers 1 "$side: whether a copy with no window was stopped" "$side" create 'alloc 1' 'copy 8'
	slabs free destroy
done
echo 1 >/proc/sys/kernel/panic_on_oops
# An oops turns tracing off, and other scenarios share this guest.
[ -e /sys/kernel/tracing/trace ] || mount -t tracefs trace /sys/kernel/tracing
echo 1 >/sys/kernel/tracing/tracing_on

slabs 'flags 0'
for size in 8 64 200; do
	for side in "$PLAIN" "$POOL" "$NATIVE"; do
		slabs "$side" "size $size" create 'alloc 512' predictable
		echo "measured: $side, $size bytes: $ANSWER of 512 new objects are predictable"
		# Chance gives about 1.5 in each block, which may be one page. No shuffling gives over 450.
		# SLUB repeats one order, and so its luck.
		[ "$side" = "$PLAIN" ] ||
			at_most "$ANSWER" $((24 + 3 * 512 * size / 4096)) "the number of predictable objects"
		slabs free destroy
	done
done

slabs "$NATIVE" 'size 64' create 'alloc 100000'
for bytes in 1 4 8; do
	slabs "missed_damage $bytes"
	echo "measured: $ANSWER of 1,000,000 writes of $bytes bytes over a link are missed"
	at_most "$ANSWER" "$([ "$(uname -m)" = i686 ] && echo 10000 || echo 2)" "the writes missed"
done
unload_slabs
