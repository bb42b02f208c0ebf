#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run [KERNEL]: drive examples/flowtable with loopback traffic in a guest, built both ways.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

KERNEL=${1:-stock-6.12}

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
	local kernel args dir=$work/flowtable

	cp -r "$ROOT/examples/flowtable" "$dir"
	"$ROOT/scripts/embed" "$dir"
	cat >>"$dir/Kbuild" <<-'EOF'
		SGIPOOL_HOST := flowtable
		include $(src)/sgipool/embed.mk
	EOF
	kernel=$("$ROOT/scripts/kernel" "$KERNEL")
	read -ra args <"$kernel/kbuild-args"
	make -s -C "$kernel/build" -j"$(nproc)" CONFIG_DEBUG_INFO_BTF_MODULES= \
		"PAHOLE_VERSION=\$(CONFIG_PAHOLE_VERSION)" "${args[@]}" "M=$dir" modules
	drive --file "$dir/flowtable.ko"
}

need gcc libc6-dev
kernel_row "$KERNEL"
[[ $KIND == stock ]] || die "$KERNEL has no netfilter: choose one of Debian's kernels"
busy
scratch
gcc -O2 -o "$work/flood" "$ROOT/tests/real-world/tools/flood.c"
check 'as a client of sgipool.ko' as_a_client
check 'with sgipool compiled into it' with_its_own_copy
summary
