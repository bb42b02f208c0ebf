# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# sgipool_dropin.h on 6.1, on 6.12 with Tiny RCU, and on stock 7.3, or else on KERNEL. The tests
# that need only one kernel follow.

# Objects that are up to date repeat no warning, so these are built afresh.
builds_cleanly() {
	local output

	"$ROOT/scripts/build" "$1" >/dev/null || return
	flock "$BUILD/$1" rm -rf "$BUILD/$1/tests/dropin"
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
	local kernel

	kernel=$("$ROOT/scripts/kernel" stock-arm64)
	write_client "-I$ROOT $1" 'kfree(kmalloc(8, GFP_KERNEL));'
	kernel_make "$kernel" "M=$work" client.o
}

# after_build KERNEL TEST: a test of the modules in tests/dropin/.
after_build() {
	"$ROOT/scripts/build" "$1" tests/dropin/{calls,misuse,prelude,window}
	"$2" "$1"
}

dropin='-include sgipool_dropin.h'

prepare need binutils xz-utils
prepare busy
for kernel in ${KERNEL:-stock-6.1 uml-6.12 stock-7.3}; do
	it "$kernel: builds with no warning" builds_cleanly "$kernel"
	it "$kernel: a source sees no new name" "$HERE/names" "$kernel"
	it "$kernel: each exported slab call is handled" "$HERE/exports" "$kernel"
	it "$kernel: DEFAULT_SYMBOL_NAMESPACE is kept" after_build "$kernel" keeps_namespace
	it "$kernel: every call, plain, with guard and with bypass" after_build "$kernel" behaves
	it "$kernel: a free after a destroy, and a double free" after_build "$kernel" names_mistakes
	# UML does not survive a BUG().
	[[ $kernel == uml-* ]] ||
		it "$kernel: usercopy windows are kept" after_build "$kernel" keeps_windows
done
[[ ! ${KERNEL:-} ]] || return 0

it 'stock-6.12: each exported slab call is handled' "$HERE/exports" stock-6.12
it "six of the kernel's files compile both ways" "$HERE/sources" stock-6.12 6
slow 'stock-7.3: an unknown slab allocator gets every call' \
	after_build stock-7.3 passes_on_unknown_layout
it 'backports' "$HERE/backports"
it 'arm64: caches move' arm64_client "$dropin"
it 'arm64: kmalloc is refused' fails_with 'sgipool: .* DMA alignment' \
	arm64_client "$dropin -DSGIPOOL_DROPIN_KMALLOC"
it 'the header alone refuses no call' \
	client "$dropin" 'lc_create("name", p, 1, 1, 64, 0); kmem_cache_charge(p, GFP_KERNEL);'
it 'with a switch, a charge is refused' \
	fails_with 'sgipool_dropin_refuses_kmem_cache_charge.* undefined' \
	client "$dropin -DSGIPOOL_DROPIN_ALL_CACHES" 'kmem_cache_charge(p, GFP_KERNEL);'
it 'an export under a name that is redirected is refused' fails_with 'modpost: .*\<kvfree_atomic' \
	client "$dropin" 'kfree(p);' 'void kvfree_atomic(const void *p);
		void kvfree_atomic(const void *p) { kvfree(p); } EXPORT_SYMBOL(kvfree_atomic);'
it 'another licence is refused' fails_with 'GPL-only symbol .*sgipool' \
	client "$dropin" 'kfree(p);' 'MODULE_LICENSE("Proprietary");'
