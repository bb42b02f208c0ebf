# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2154 # the parts share their variables
#
# Reads the loaded module's symbols, code and strings into $WORK.

# The size and the address of the module, if it is loaded.
module_place() {
	NAME=$MODULE awk '$1 "" == ENVIRON["NAME"] { print $2, $6 }' /proc/modules
}

check_machine() {
	[ -r /proc/modules ] || die "there is no /proc/modules: is /proc mounted?"
	place=$(module_place)
	[ "$place" ] || die "the module '$MODULE' is not loaded"
	[ "$(id -u)" = 0 ] || die "permission denied: only root can trace the kernel"
	[ "$(uname -m)" = x86_64 ] || die "it can read only x86-64 code, and this is $(uname -m)"
	START=${place#* 0x}
	[ "${START#ffffffff}" != "$START" ] ||
		die "permission denied: kernel addresses are hidden; see the sysctl kernel.kptr_restrict"
	[ -e /proc/kcore ] || die "there is no /proc/kcore: the kernel needs CONFIG_PROC_KCORE"
	dd if=/proc/kcore of=/dev/null count=1 2>/dev/null ||
		die "permission denied for /proc/kcore: is the kernel locked down, or this a container?"
}

# /proc/kcore is an ELF file. Its header has eight words, and each program header seven.
list_segments() {
	dd if=/proc/kcore bs=4096 count=4 2>/dev/null | od -An -v -tx8 | awk '
		{ for (i = 1; i <= NF; i++) word[words++] = $i }
		END {
			for (i = 8; word[i] ~ /0000000[14]$/; i += 7)
				if (word[i + 2] ~ /^ffffffff/)
					print word[i + 1], word[i + 2], word[i + 4]
		}' >"$WORK/segments"
}

# peek ADDRESS BYTES: print the kernel's memory.
peek() {
	while read -r offset base size; do
		into=$((0x${1#ffffffff} - 0x${base#ffffffff}))
		[ $((into >= 0 && into < 0x$size)) = 1 ] || continue
		offset=$((0x$offset + into))
		dd if=/proc/kcore bs=4096 skip=$((offset / 4096)) count=$(($2 / 4096 + 2)) \
			2>/dev/null | tail -c +$((offset % 4096 + 1)) | head -c "$2"
		return
	done <"$WORK/segments"
	die "/proc/kcore lacks the address $1"
}

# extent ADDRESS: the bytes from there to the next section or module. Neither has a size.
extent() {
	room=${place% *}
	while read -r border; do
		gap=$((0x${border#0xffffffff} - 0x${1#ffffffff}))
		[ $((gap > 0 && gap < room)) = 0 ] || room=$gap
	done <"$WORK/borders"
	echo "$room"
}

read_code() {
	last=$(grep -F "[$MODULE]" "$WORK/symbols" | awk '$2 ~ /^[tT]$/ { at = $1 } END { print at }')
	last=${last:-$START}
	length=$((0x${last#ffffffff} - 0x${START#ffffffff} + $(extent "$last")))
	[ "$length" -le "${place% *}" ] || length=${place% *}
	end=ffffffff$(printf %x $((0x${START#ffffffff} + length)))
	peek "$START" "$length" >"$WORK/code"
	od -An -v -tx1 "$WORK/code" | (run_awk scan) >"$WORK/probes" ||
		die "cannot read the code of $MODULE"
}

read_strings() {
	for section in "/sys/module/$MODULE/sections"/.rodata.str*; do
		[ -e "$section" ] || continue
		at=$(cat "$section")
		peek "${at#0x}" "$(extent "${at#0x}")"
	done | LC_ALL=C tr '\0' '\n' >"$WORK/strings"
}

# A static key begins with its count.
read_init_on_alloc() {
	init_on_alloc=1
	at=$(awk '$3 == "init_on_alloc" { print $1; exit }' "$WORK/symbols")
	if [ "$at" ]; then
		init_on_alloc=$(($(peek "$at" 4 | od -An -td4) != 0))
	else
		note "whether init_on_alloc is on: the figures assume so"
	fi
}

# The names of caches that SLUB has merged lead to one inode.
list_slabs() {
	(cd /sys/kernel/slab && stat -L -c '%i %n' -- *) >"$WORK/slabs" 2>/dev/null
}

read_module() {
	cat /proc/kallsyms >"$WORK/kallsyms" || die "cannot copy /proc/kallsyms to $WORK"
	# Busybox takes five times as long over one regular expression.
	grep -F -e "[$MODULE]" -e alloc -e free -e kmem_cache -e asprintf -e dup \
		-e trace_check_vprintf "$WORK/kallsyms" | grep -vF ' __pfx_' |
		LC_ALL=C sort >"$WORK/symbols"
	{ cat "/sys/module/$MODULE/sections"/.[!.]* && cut -d' ' -f6 /proc/modules; } |
		grep ^0xffffffff >"$WORK/borders"
	list_segments
	read_code
	read_strings
	read_init_on_alloc
	list_slabs
}
