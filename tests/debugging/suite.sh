#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run [GLOB]: test guard, sampling and tracing on a running machine, or those tests that match.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

HERE=$ROOT/tests/debugging

# in_guest KERNEL SCRIPT OPTION...: one CPU, since switching an event patches the kernel's code.
in_guest() {
	local out module options=(--cpus 1)

	out=$("$ROOT/scripts/build" "$1" tests/debugging)
	for module in "$out/sgipool.ko" "$out"/tests/debugging/*.ko; do
		options+=(--file "$module")
	done
	cat "$HERE/common.sh" "$2" >"$work/script"
	"$ROOT/scripts/guest" "$1" --timeout 300 "${options[@]}" "${@:3}" "$work/script" |
		tee "$work/console"
}

held_lock() {
	echo "insmod /sgipool.ko; insmod /mistakes.ko; tell mistakes free_a_held_lock $1
		logged 'held lock freed'" >"$work/lock.sh"
	in_guest uml-6.12 "$work/lock.sh" --expect 'held lock freed'
}

# No kernel of the matrix has this option without KASAN, so only one file is told of it.
debug_objects() {
	cat >"$work/objects.sh" <<-'EOF'
		insmod /sgipool.ko
		expect_eq "$(cat "$PARAMETERS/bypass")" 1 bypass
		expect_eq "$(dmesg | grep -c 'bypass is on, since DEBUG_OBJECTS_FREE')" 1 "the lines"
	EOF
	out=$("$ROOT/scripts/build" stock-6.12 CFLAGS_core/debug/checkers.o=-DCONFIG_DEBUG_OBJECTS_FREE=1)
	cp "$out/sgipool.ko" "$work/"
	cat "$HERE/common.sh" "$work/objects.sh" >"$work/script"
	"$ROOT/scripts/guest" stock-6.12 --cpus 1 --file "$work/sgipool.ko" "$work/script"
}

try() {
	# shellcheck disable=SC2053 # it is a pattern
	[[ $1 == $only ]] || return 0
	: >"$work/console"
	check "$@"
	sed -n 's/^measured: /      /p' "$work/console"
}

only=${1:-*}
scratch
try walk in_guest stock-6.12 "$HERE/walk.sh" --icount --expect 'session: overflow'
try reload in_guest stock-6.12 "$HERE/reload.sh" --icount
try sampling in_guest stock-6.12 "$HERE/sampling.sh" --icount
for kernel in stock-6.12 stock-6.1; do
	try "trace on $kernel" in_guest $kernel "$HERE/trace.sh"
done
for kernel in stock-6.12 stock-6.1 uml-7.3; do
	try "stray on $kernel" in_guest $kernel "$HERE/stray.sh" --expect 'stray free|WARNING: '
done
for way in 0 1 2; do
	try "held lock, way $way" held_lock $way
done
try "debug objects" debug_objects
summary
