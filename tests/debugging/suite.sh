# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# Guard, sampling and tracing on a running machine.

# in_guest KERNEL SCRIPT OPTION...: one CPU, since switching an event patches the kernel's code.
in_guest() {
	local out module options=(--cpus 1)

	out=$("$ROOT/scripts/build" "$1" tests/debugging)
	for module in "$out/sgipool.ko" "$out"/tests/debugging/*.ko; do
		options+=(--file "$module")
	done
	cat "$HERE/common.sh" "$2" >"$work/script"
	"$ROOT/scripts/guest" "$1" --timeout 300 "${options[@]}" "${@:3}" "$work/script"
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
	out=$(SGIPOOL_BUILD=$work "$ROOT/scripts/build" stock-6.12 \
		CFLAGS_core/debug/checkers.o=-DCONFIG_DEBUG_OBJECTS_FREE=1)
	cat "$HERE/common.sh" "$work/objects.sh" >"$work/script"
	"$ROOT/scripts/guest" stock-6.12 --cpus 1 --file "$out/sgipool.ko" "$work/script"
}

stray() {
	in_guest "$1" "$HERE/stray.sh" --expect 'stray free|WARNING: '
}

it walk in_guest stock-6.12 "$HERE/walk.sh" --icount --expect 'session: overflow'
it reload in_guest stock-6.12 "$HERE/reload.sh" --icount
it sampling in_guest stock-6.12 "$HERE/sampling.sh" --icount
it 'trace on stock-6.12' in_guest stock-6.12 "$HERE/trace.sh"
slow 'trace on stock-6.1' in_guest stock-6.1 "$HERE/trace.sh"
it 'stray on stock-6.12' stray stock-6.12
slow 'stray on stock-6.1' stray stock-6.1
it 'stray on uml-7.3' stray uml-7.3
for way in 0 1 2; do
	it "held lock, way $way" held_lock $way
done
slow 'debug objects' debug_objects
