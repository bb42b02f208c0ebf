# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# What only the compiler and the module loader can show: code that must be refused, the
# machine code of the range operations, the guide's examples, and clients of another layout.

# compile NAME: $work/NAME.c to an object file. A warning is no error here, so
# a refusal is one that users get too.
compile() {
	echo "obj-m := $1.o" >"$work/Kbuild"
	make -s -C "$stock/build" "M=$work" "KCPPFLAGS=-I$ROOT -I$HERE" "$1.o"
}

compiles_cleanly() {
	compile "$1" 2>&1 | tee "$work/diagnostics"
	[[ ! -s $work/diagnostics ]]
}

# program NAME STATEMENT
program() {
	if [[ $2 == [A-Z]* ]]; then
		printf '#include "types.h"\n%s\n' "$2"
		return
	fi
	cat <<-EOF
		#include "types.h"
		static __used void *$1(struct plain *plain, struct rich *rich, size_t size)
		{
			static char small[8] __aligned(8) __maybe_unused;
			static char buffer[64] __aligned(8) __maybe_unused;
			{ $2 }
			return size ? (void *)plain : rich;
		}
	EOF
}

# version wrong|right LINE: one side of the "[wrong|right]" in a line of refused.txt.
version() {
	[[ $2 =~ (.*)\[(.*)\|(.*)\](.*) ]] || die "refused.txt: no [wrong|right] in: $2"
	case $1 in
	wrong) echo "${BASH_REMATCH[1]}${BASH_REMATCH[2]}${BASH_REMATCH[4]}" ;;
	right) echo "${BASH_REMATCH[1]}${BASH_REMATCH[3]}${BASH_REMATCH[4]}" ;;
	esac
}

# refused REGEX STATEMENT
refused() {
	rm -f "$work/wrong.o"
	program wrong "$2" >"$work/wrong.c"
	fails_with "$1" compile wrong
}

corrections_compile() {
	local line n=0

	while read -r line; do
		[[ $line == error:* ]] || program "right$((++n))" "$(version right "$line")"
	done < <(rows "$HERE/refused.txt") >"$work/right.c"
	((n))
	compiles_cleanly right
}

ranges_compile() {
	cp "$HERE/ranges.c" "$work"
	compiles_cleanly ranges
}

disassembly() {
	objdump -dr --no-show-raw-insn "$work/ranges.o" | sed -n "/<$1>:/,/^$/p" |
		grep -E '^\s+[0-9a-f]+:'
}

# calls FUNCTION REGEX: its callees, sorted and joined by spaces, match.
calls() {
	local callees

	disassembly "$1" | tee "$work/code"
	# Other objects' functions are named by a relocation, and this one's in <>.
	callees=$(sed -nE 's/.*R_X86_64_PLT32\s+(\w+).*/\1/p; s/.*(call|jmp) .*<(\w+)>$/\2/p' \
		"$work/code" | sed -E '/^(__fentry__|__x86_return_thunk)$/d' | sort -u | xargs)
	[[ $callees =~ ^($2)$ ]] || die "it calls '$callees'"
}

is_empty() {
	local name

	for name in empty "$1"; do
		disassembly "$name" | awk '!/nop|xchg/ { print $2 }' >"$work/$name.ops"
	done
	diff "$work/empty.ops" "$work/$1.ops"
}

# page_builds FILE: its C blocks, in order, make one module.
page_builds() {
	local dir=$work/${1##*/}.d

	mkdir "$dir"
	awk -v page="$1" '
		/^```/ { code = $0 == "```c"; if (code) printf "#line %d \"%s\"\n", NR + 1, page; next }
		code' "$ROOT/$1" >"$dir/page.c"
	printf 'obj-m := page.o\nccflags-y := -Werror -Wno-unused-function\n' >"$dir/Kbuild"
	"$ROOT/scripts/build" stock-6.12 "$dir"
}

# other_headers SED-ARGUMENT...: build the minimal client beside an edited copy
# of the headers, as if it came from another release.
other_headers() {
	rm -rf "$work/other"
	mkdir "$work/other"
	cp -r "$ROOT"/{sgipool.h,include,examples/minimal/{Kbuild,minimal.c}} "$work/other"
	sed -i -E "$@" "$work"/other/include/*.h
	"$ROOT/scripts/build" uml-6.12 KBUILD_MODPOST_WARN=1 "$work/other"
}

# This kernel has no CONFIG_MODVERSIONS to do the refusing for us.
other_layout_is_refused() {
	local out layout

	layout=$(grep -oP '^#define __SGIPOOL_LAYOUT\s+\K\d+' "$ROOT/include/layout.h")
	other_headers -e 's/^(#define __SGIPOOL_REVISION\s+)([0-9]+)/\1(\2 + 1)/' \
		-e "s/^(#define __SGIPOOL_LAYOUT\s+).*/\1$((layout + 100000))/"
	out=$("$ROOT/scripts/build" uml-6.12 examples/minimal)
	"$ROOT/scripts/guest" uml-6.12 --file "$out/sgipool.ko" --file "$work/other/minimal.ko:other.ko" \
		--file "$out/examples/minimal/minimal.ko" /dev/stdin <<-'EOF'
		insmod sgipool.ko
		insmod other.ko && fail "it loaded"
		dmesg | grep 'Unknown symbol __sgipool_layout_'
		insmod minimal.ko
		dmesg | grep 'minimal: a point at (0, 0)'
		rmmod minimal sgipool
	EOF
}

set_up() {
	need binutils
	stock=$("$ROOT/scripts/kernel" stock-6.12)
	busy
}

prepare set_up
mapfile -t lines < <(rows "$HERE/refused.txt")
for line in "${lines[@]}"; do
	if [[ $line == error:* ]]; then
		reason=$line
	else
		wrong=$(version wrong "$line")
		it "refused: $wrong" refused "$reason" "$wrong"
	fi
done
it 'each of those compiles once it is corrected' corrections_compile

it "the guide's code builds" page_builds docs/guide.md
it "the code of beyond-slab.md builds" page_builds docs/beyond-slab.md
it "the README's client builds" page_builds README.md
it 'a structure cannot change without the layout number' fails_with 'the layout has changed' \
	other_headers 's/^struct __sgipool_list \{/& long added;/'
it 'a client of another layout is refused at load' other_layout_is_refused

first 'the range operations compile' ranges_compile
it 'destructing a plain type is no code' is_empty plain_destruct
it 'copying a plain type is memmove' calls plain_copy memmove
it 'filling with one is a plain loop' calls plain_fill ''
it 'fill-n is a plain loop' calls plain_fill_n ''
it 'filling with bytes is memset or a plain loop' calls byte_fill 'memset|'
it 'a destructor is called directly' calls rich_destruct_range '__sgipool_dtor_riches|rich_destruct'
it 'a copy function is called directly' \
	calls rich_copy_range '__sgipool_copy_riches __sgipool_dtor_riches|rich_copy rich_destruct'
