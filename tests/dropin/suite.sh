#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run [KERNEL...]: test sgipool_dropin.h on these kernels. By default they are
# 6.1, 6.12 with Tiny RCU, and stock 7.3; the tests that need only one kernel then follow.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

HERE=$ROOT/tests/dropin
AUDIT=$ROOT/tools/sgipool-audit

# Objects that are up to date repeat no warning, so these are built afresh.
builds_cleanly() {
	local output

	"$ROOT/scripts/build" "$1" >/dev/null || return
	rm -rf "${BUILD:?}/$1/tests/dropin"
	output=$("$ROOT/scripts/build" "$1" tests/dropin/{calls,misuse,prelude,window} 2>&1) &&
		[[ ! $output =~ :\ warning:|WARNING: ]] || ! echo "$output"
}

behaves() {
	local out=$BUILD/$1 module options=()

	for module in "$out/sgipool.ko" "$out"/tests/dropin/*/*.ko; do
		options+=(--file "$module")
	done
	"$ROOT/scripts/guest" "$1" "${options[@]}" "$HERE/guest.sh"
}

names_mistakes() {
	local out=$BUILD/$1

	"$ROOT/scripts/guest" "$1" --append log_buf_len=1M \
		--expect 'sgipool: leaky: leak' --expect 'sgipool: .*: ownerless object' \
		--expect 'sgipool: item: double free' \
		--file "$out/sgipool.ko" --file "$out/tests/dropin/misuse/dropin_misuse.ko" \
		"$HERE/misuse.sh"
}

# Hardened usercopy ends the task that makes a bad copy.
keeps_windows() {
	local out=$BUILD/$1

	"$ROOT/scripts/guest" "$1" --cpus 1 --append log_buf_len=1M \
		--expect "usercopy: .* from SLUB object 'item" --expect 'BUG at mm/usercopy.c' \
		--expect 'Oops: invalid opcode' \
		--file "$out/sgipool.ko" --file "$out/tests/dropin/window/dropin_window.ko" \
		"$HERE/window.sh"
}

# A copy of the sources gives up its search before it reaches any member.
passes_on_unknown_layout() {
	local copy=$work/blind out

	mkdir "$copy"
	cp -a "$ROOT"/{Kbuild,VERSION,core,include,scripts} "$ROOT"/*.[ch] "$copy"
	sed -i 's/^#define SEARCHED\b.*/#define SEARCHED 8/' "$copy/core/slab/layout.c"
	out=$(SGIPOOL_BUILD=$copy/build "$copy/scripts/build" "$1")
	"$ROOT/scripts/guest" "$1" --expect 'sgipool: .*not as expected' --file "$out/sgipool.ko" \
		--file "$BUILD/$1/tests/dropin/calls/dropin_header.ko" \
		--file "$BUILD/$1/tests/dropin/calls/dropin_caches.ko" "$HERE/unknown-layout.sh"
}

keeps_namespace() {
	grep -P '\tprelude_in_source\t.*\tPRELUDE$' "$BUILD/$1/tests/dropin/prelude/Module.symvers"
}

# write_client FLAGS BODY [MORE]: a module in $work around one function body.
write_client() {
	cat >"$work/client.c" <<-EOF
		#include <linux/fs.h>
		#include <linux/lru_cache.h>
		#include <linux/mempool.h>
		#include <linux/module.h>
		#include <linux/slab.h>
		void client(void *p);
		void client(void *p) { $2 }
		${3:-}
		MODULE_DESCRIPTION("A client");
		MODULE_LICENSE("GPL");
	EOF
	printf 'obj-m := client.o\nccflags-y := %s\n' "$1" >"$work/Kbuild"
}

client() {
	write_client "$@"
	"$ROOT/scripts/build" stock-6.12 "$work"
}

# Only the object, which needs no sgipool.ko for arm64.
arm64_client() {
	local kernel args

	kernel=$("$ROOT/scripts/kernel" stock-arm64)
	read -ra args <"$kernel/kbuild-args"
	write_client "-I$ROOT $1" 'kfree(kmalloc(8, GFP_KERNEL));'
	make -s -C "$kernel/build" "${args[@]}" "M=$work" client.o
}

# audit_says STATUS SYMBOLS MODULE: the exit status, and exactly those symbols.
audit_says() {
	local output status=0

	output=$("$AUDIT" "$3") || status=$?
	echo "$output"
	((status == $1)) && [[ $(cut -d' ' -f2 <<<"$output" | sort | xargs) == "$2" ]]
}

# audit_of FLAGS BODY STATUS SYMBOLS
audit_of() {
	client "$1" "$2" && audit_says "$3" "$4" "$work/client.ko"
}

# It names the key code's functions only in a table of operations, and calls none.
audit_of_dns_resolver() {
	local kernel

	kernel=$("$ROOT/scripts/kernel" stock-6.12)
	audit_says 1 'user_destroy user_revoke' "$(find "$kernel/root" -name 'dns_resolver.ko*')"
}

audit_points_on() {
	"$AUDIT" "$work/client.ko" 2>&1 >/dev/null | grep 'run sgipool-advise'
}

audit_refuses() {
	local status=0

	"$AUDIT" "$1" 2>"$work/error" || status=$?
	cat "$work/error"
	((status == 2)) && grep -q "^sgipool-audit: $1: .*$2" "$work/error"
}

test_refusals() {
	check 'arm64: caches move' arm64_client "$dropin"
	check 'arm64: kmalloc is refused' fails_with 'sgipool: .* DMA alignment' \
		arm64_client "$dropin -DSGIPOOL_DROPIN_KMALLOC"
	check 'the header alone refuses no call' \
		client "$dropin" 'lc_create("name", p, 1, 1, 64, 0); kmem_cache_charge(p, GFP_KERNEL);'
	check 'with a switch, a charge is refused' \
		fails_with 'sgipool_dropin_refuses_kmem_cache_charge.* undefined' \
		client "$dropin -DSGIPOOL_DROPIN_ALL_CACHES" 'kmem_cache_charge(p, GFP_KERNEL);'
	check 'so is an export under a name that is redirected' fails_with 'modpost: .*\<kvfree_atomic' \
		client "$dropin" 'kfree(p);' 'void kvfree_atomic(const void *p);
			void kvfree_atomic(const void *p) { kvfree(p); } EXPORT_SYMBOL(kvfree_atomic);'
	check 'so is another licence' fails_with 'GPL-only symbol .*sgipool' \
		client "$dropin" 'kfree(p);' 'MODULE_LICENSE("Proprietary");'
}

test_audit() {
	local gives_away='kfree(p); kfree_link(p); mempool_free(p, p);'

	check 'audit: a plain module is clean' audit_of '' 'kfree(p);' 0 nothing
	check 'audit: a clean result points to sgipool-advise' audit_points_on
	check 'audit: a moved module is clean' audit_of "$dropin" 'kfree(p); kvfree(p);' 0 nothing
	check "audit: the kernel's kfree beside sgipool" audit_of '-include sgipool.h' \
		'kfree(sgipool_alloc(8, GFP_KERNEL));' 1 kfree
	check 'audit: memory given away' audit_of "$dropin" "$gives_away" 1 'kfree_link mempool_free'
	check "audit: a key's payload, in Debian's dns_resolver" audit_of_dns_resolver
	xz -kf "$work/client.ko"
	check 'audit: a compressed module' audit_says 1 'kfree_link mempool_free' "$work/client.ko.xz"
	head -c 1000 "$work/client.ko" >"$work/cut.ko"
	check 'audit: a damaged module' audit_refuses "$work/cut.ko" damaged
	check 'audit: another kind of file' audit_refuses "$work/client.c" 'not a kernel module'
	check 'audit: a missing file' audit_refuses "$work/none.ko" 'No such file'
}

kernels=("$@")
(($#)) || kernels=(stock-6.1 uml-6.12 stock-7.3)
need binutils xz-utils
busy
scratch
dropin='-include sgipool_dropin.h'
for kernel in "${kernels[@]}"; do
	check "$kernel: builds with no warning" builds_cleanly "$kernel"
	check "$kernel: a source sees no new name" "$HERE/names" "$kernel"
	check "$kernel: each exported slab call is handled" "$HERE/exports" "$kernel"
	check "$kernel: DEFAULT_SYMBOL_NAMESPACE is kept" keeps_namespace "$kernel"
	check "$kernel: every call, plain, with guard and with bypass" behaves "$kernel"
	check "$kernel: a free after a destroy, and a double free" names_mistakes "$kernel"
	# UML does not survive a BUG().
	[[ $kernel == uml-* ]] || check "$kernel: usercopy windows are kept" keeps_windows "$kernel"
done
if ((!$#)); then
	check 'stock-6.12: each exported slab call is handled' "$HERE/exports" stock-6.12
	check "six of the kernel's files compile both ways" "$HERE/sources" stock-6.12 6
	check 'stock-7.3: an unknown slab allocator gets every call' passes_on_unknown_layout stock-7.3
	check 'backports' "$HERE/backports"
	test_refusals
	test_audit
fi
summary
