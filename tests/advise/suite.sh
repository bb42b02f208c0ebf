# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# sgipool-advise: its logic on the host, and the whole tool in guests. VERBOSE=1 shows the reports.
# "scripts/real-world --advise" checks its figures against real programs.

tool() {
	"$ROOT/tools/sgipool-advise" "$@"
}

# in_guest KERNEL SCRIPT [OPTION]...: one CPU, as kprobes patch the kernel's code.
in_guest() {
	local out

	out=$("$ROOT/scripts/build" "$1" tests/advise/modules)/tests/advise/modules
	cat "$HERE/common.sh" "$HERE/$2" >"$work/script"
	"$ROOT/scripts/guest" "$1" --cpus 1 --timeout 900 --tools --file "$out/advise-subject.ko" \
		--file "$out/stranger.ko" "${@:3}" "$work/script"
}

reports() {
	need binutils
	in_guest "$1" report.sh --program addr2line --file "$HERE/modules/subject.c"
}

# Under --icount, the rate of the busy load does not depend on the host.
other_modules() {
	need gcc libc6-dev
	gcc -O2 -Wall -Werror -static -o "$work/add_key" "$HERE/add_key.c"
	in_guest "$1" others.sh --icount --module dns_resolver --program "$work/add_key"
}

logic() {
	need clang
	PYTHONPATH=$ROOT/tools python3 -B "$HERE/logic.py" "$1"
}

costs_are_current() {
	local costs=$ROOT/tools/sgipool/advise/costs.txt

	awk -f "$ROOT/scripts/bench.d/costs.awk" "$ROOT/docs/performance.csv" "$costs" | diff "$costs" -
}

usage_errors() {
	tool --help | grep '^usage:'
	fails_with 'required: MODULE' tool
	fails_with "no option '--fast'" tool --fast m
	fails_with 'positive number' tool -b 1x m
	fails_with 'positive number' tool --objects 0 m
	fails_with 'invalid choice' tool --check all m
	fails_with 'put -- before' tool m true
	fails_with 'must follow --' tool m --
	fails_with "no command 'no such'" tool m -- 'no such'
	fails_with "'no_such' is not loaded" tool no-such
}

it 'refuses bad options' usage_errors
it 'has the published costs' costs_are_current
it 'reads module files of three architectures' logic Files
it 'reads histograms and stacks' logic Histograms
it 'prices the counts' logic Gain
it 'judges the switches' logic Safety
it 'reports sites and frees' reports stock-6.12
it 'restores tracing' in_guest stock-6.12 trouble.sh
slow 'restores tracing at every step' in_guest stock-6.12 trouble.sh --append EVERY_STEP=y
slow 'watches other modules' other_modules stock-6.12
slow 'reports on 6.1' reports stock-6.1
slow 'restores tracing on 6.1' in_guest stock-6.1 trouble.sh
slow 'reports on 7.3' reports stock-7.3
