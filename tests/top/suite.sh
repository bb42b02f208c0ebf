#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Test sgipool-top: its reports under each shell and awk, its screen in a real
# terminal, and both against the module in a guest.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

HERE=$ROOT/tests/top
TOP=$ROOT/tools/sgipool-top

# shellcheck source=tests/top/report.sh
. "$HERE/report.sh"
# shellcheck source=tests/top/terminal.sh
. "$HERE/terminal.sh"

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || die "got:"$'\n'"$1"$'\n'"expected:"$'\n'"$2"
}

# copy_tables: give the calling test its own tables, in "tables".
copy_tables() {
	tables=$(mktemp -d "$work/my tables.XXXXXX")
	cp "$HERE"/tables/* "$tables"
}

# add_copy FOLDER: make "tables" a debugfs, and let a copy appear in it at once.
add_copy() {
	[[ ${tables:-} ]] || tables=$(mktemp -d "$work/my debugfs.XXXXXX")
	cp -r "$HERE/tables" "$tables/new"
	mv "$tables/new" "$tables/$1"
}

# add_caches N: cache1 holds the least, and cacheN the most.
add_caches() {
	seq "$1" | awk '{ print "cache" $1, 64, $1, 1, 1, $1, 1e8 + $1 * 4096, 0, 0,
		"m pool 0 0 0 0 0 0" }' >>"$tables/caches"
}

# use SHELL AWK: set "top" to the command that runs the tool with these.
use() {
	mkdir -p "$work/$2"
	ln -sf "$(type -P "$2")" "$work/$2/awk"
	top=(env "PATH=$work/$2:$PATH" "$1")
	[[ $1 != busybox ]] || top+=(sh)
	top+=("$TOP")
}

manual_is_whole() {
	local page word

	same "$(groff -man -ww -z "$TOP.1" 2>&1)" ''
	page=$(groff -man -Tascii -P-cbou "$TOP.1")
	while read -r word; do
		grep -qFe "$word" <<<"$page" || die "the manual lacks: $word"
	done < <("$TOP" --help | grep -oP -e '-\w, --\w+' &&
		"$TOP" --help | grep '^  \w ' | xargs -n 2 | awk '{ print $2 " (" $1 ")" }')
}

in_guest() {
	local out

	out=$("$ROOT/scripts/build" stock-6.12 tests/top/load)
	"$ROOT/scripts/guest" stock-6.12 --cpus 1 --file "$out/sgipool.ko" \
		--file "$out/tests/top/load/load.ko" --file "$TOP:bin/" \
		--file "$HERE/tables" "$HERE/guest.sh"
}

need busybox-static gawk groff-base mawk tmux
scratch
for pair in dash:mawk bash:gawk busybox:busybox; do
	use "${pair%:*}" "${pair#*:}"
	for test in $(compgen -A function report_) $(compgen -A function terminal_); do
		check "$pair: ${test//_/ }" "$test"
	done
done
check 'the manual names every option and column' manual_is_whole
check 'in a guest, against the module' in_guest
summary
