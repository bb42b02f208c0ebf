# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# Drive examples/flowtable with loopback traffic, built both ways, on stock-6.12 or KERNEL.

KERNEL=${KERNEL:-stock-6.12}

# drive OPTION...: a netfilter hook flips a static key, so the CPUs take turns.
drive() {
	"$ROOT/scripts/guest" "$KERNEL" --cpus 2 --in-turns --timeout 300 --program "$work/flood" \
		"$@" "$ROOT/tests/flowtable/guest.sh"
}

as_a_client() {
	local out

	out=$("$ROOT/scripts/build" "$KERNEL" examples/flowtable)
	drive --file "$out/sgipool.ko" --file "$out/examples/flowtable/flowtable.ko"
}

# As the guide says. scripts/build would put the checkout's headers on the path.
with_its_own_copy() {
	local kernel dir=$work/flowtable

	cp -r "$ROOT/examples/flowtable" "$dir"
	"$ROOT/scripts/embed" "$dir"
	cat >>"$dir/Kbuild" <<-'EOF'
		SGIPOOL_HOST := flowtable
		include $(src)/sgipool/embed.mk
	EOF
	kernel=$("$ROOT/scripts/kernel" "$KERNEL")
	kernel_make "$kernel" "M=$dir" modules
	drive --file "$dir/flowtable.ko"
}

set_up() {
	need gcc libc6-dev
	busy
	gcc -O2 -o "$work/flood" "$ROOT/tests/real-world/tools/flood.c"
}

kernel_row "$KERNEL"
requires "$KERNEL has no netfilter, as Debian's kernels have" test "$KIND" = stock
prepare set_up
it 'as a client of sgipool.ko' as_a_client
slow 'with sgipool compiled into it' with_its_own_copy
