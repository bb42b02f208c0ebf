#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run [GLOB]: test sgipool-advise in guests, or run the tests that match.
# VERBOSE=1 shows the reports.
# "scripts/real-world --advise" checks its figures against real programs.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

HERE=$ROOT/tests/advise
TOOL=$ROOT/tools/sgipool-advise

# in_guest KERNEL busybox|debian SCRIPT OPTION...: with busybox's commands, or with Debian's.
in_guest() {
	local out program options=(--icount --program chrt --file "$TOOL:bin/" --file "$TOOL.d:bin/")

	out=$("$ROOT/scripts/build" "$1" tests/advise/modules)/tests/advise/modules
	options+=(--file "$out/advise-subject.ko" --file "$out/stranger.ko")
	if [[ $2 == debian ]]; then
		for program in dash mawk dd grep head od sort stat tail tr; do
			options+=(--program "$program")
		done
	fi
	cat "$HERE/common.sh" "$HERE/$3" >"$work/script"
	"$ROOT/scripts/guest" "$1" --timeout 300 "${options[@]}" "${@:4}" "$work/script" | tee "$work/console"
}

costs_are_current() {
	awk -f "$ROOT/scripts/bench.d/costs.awk" "$ROOT/docs/performance.csv" "$TOOL.d/costs.txt" |
		diff "$TOOL.d/costs.txt" -
}

usage_errors() {
	"$TOOL" --help | grep -q '^usage:'
	fails_with 'name a module' "$TOOL"
	fails_with "no option '--fast'" "$TOOL" --fast m
	fails_with 'positive number' "$TOOL" -b 1x m
	fails_with 'put -- before' "$TOOL" m true
	fails_with 'must follow --' "$TOOL" m --
	fails_with "no command 'no such'" "$TOOL" m -- 'no such'
	cp "$TOOL" "$work/"
	fails_with 'copy both' "$work/sgipool-advise" m
}

try() {
	# shellcheck disable=SC2053 # it is a pattern
	[[ $1 == $only ]] || return 0
	: >"$work/console"
	check "$@"
	[[ ! ${VERBOSE:-} ]] || cat "$work/console"
}

only=${1:-*}
need gcc libc6-dev mawk
scratch
gcc -O2 -Wall -Werror -static -o "$work/add_key" "$HERE/add_key.c"
try 'usage errors' usage_errors
try 'its costs are the published ones' costs_are_current
for pair in 'stock-6.12 busybox' 'stock-6.1 debian'; do
	read -r kernel commands <<<"$pair"
	try "$kernel, $commands: sites, savings and frees by other code" \
		in_guest "$kernel" "$commands" report.sh --module dns_resolver --program "$work/add_key"
	try "$kernel, $commands: signals, lost events and what is missing" \
		in_guest "$kernel" "$commands" trouble.sh
done
summary
