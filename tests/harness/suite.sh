# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# A test runner that cannot fail proves nothing: check that scripts/test and tests/run do.
# Nor may one fail by itself, or the benchmark's report hide a round or a regression.

outcome() {
	SUITES=tests/harness "$ROOT/scripts/test" '' '' "$1"
}

hang() {
	TIMEOUT=5 outcome hangs
}

passes_alone() {
	local output

	output=$(outcome "$1") && [[ $output == *$'\n1 passed, 0 failed, 0 skipped' ]] || ! echo "$output"
}

# The pattern picks "passes" and "skips".
counts_skipped() {
	outcome 'outcomes.[ps]*' | tail -n 1 | grep -x '1 passed, 0 failed, 1 skipped'
}

steps_add_up() {
	local BUILD passed=0 failed=0 skipped=''

	scratch
	BUILD=$work
	step plain echo '2 passed, 0 failed'
	step skipping echo '3 passed, 0 failed, 4 skipped'
	step failing echo '1 passed, 5 failed, 6 skipped'
	fails_with '^6 passed, 5 failed, 10 skipped$' summary
}

# shellcheck disable=SC2034 # step and summary read them
steps_may_skip() {
	local BUILD passed=0 failed=0 skipped=''

	scratch
	BUILD=$work
	step skipping printf '%s\n' 'skip  no clone' '0 passed, 0 failed, 1 skipped' >"$work/table"
	grep -F '| no clone' "$work/table"
	step empty echo '0 passed, 0 failed'
	step broken sh -c 'echo 0 passed, 0 failed, 1 skipped; false'
	fails_with '^0 passed, 2 failed, 2 skipped$' summary
}

reports_every_round() {
	scratch
	cat >"$work/log" <<-EOF
		sgipool_bench: run instructions 6.12 0
		sgipool_bench: row slowest-free 56 sgipool_cache 1 900 900 900
		sgipool_bench: row slowest-free 56 kmem_cache 1 7 3000 7
	EOF
	"$ROOT/scripts/bench" --read "$work/log" --out "$work" | grep -E '\| +900 \| +7 to 3000 \|'
}

# A published run with one row of each kind. "header" has a floor of 2.2, and "replace" has none.
PUBLISHED='sgipool_bench: run instructions 6.12.1 1
sgipool_bench: row replace 56 sgipool_cache 1 100
sgipool_bench: row header 56 sgipool_cache 1 100
sgipool_bench: row header 56 kmem_cache 1 230
sgipool_bench: run memory 6.12.1 0
sgipool_bench: row density-40 40 sgipool_alloc 1 640
sgipool_bench: row density-40 40 kmalloc 1 1000
sgipool_bench: code sgipool_cache_free 100'

# The other rows that have floors, with figures that meet them.
other_floors() {
	python3 -B - <<-EOF
		import sys
		sys.path.insert(0, "$ROOT/scripts/bench.d")
		from targets import DENSITY, FLOORS, RIVALS
		for floor in (*FLOORS, *DENSITY):
		    if floor.workload in ("header", "density-40"):
		        continue
		    if floor in DENSITY:
		        print("sgipool_bench: run memory 6.12.1 0")
		    else:
		        print("sgipool_bench: run instructions 6.12.1", int(floor.init_on_alloc))
		    for size in floor.sizes:
		        print("sgipool_bench: row", floor.workload, size, RIVALS[floor.rival], 1, 1)
		        print("sgipool_bench: row", floor.workload, size, floor.rival, 1, 1000)
	EOF
}

# bench_check EDIT [PUBLISHED-EDIT]: publish that run, and check it again on a later kernel.
# Each is edited with sed first.
bench_check() {
	local report=(python3 -B "$ROOT/scripts/bench.d/report.py")

	scratch
	{ echo "$PUBLISHED" && other_floors; } >"$work/log"
	sed -E "${2:-}" "$work/log" >"$work/old"
	sed -E "s/6\.12\.1/6.12.2/; $1" "$work/log" >"$work/new"
	"${report[@]}" --out "$work" "$work/old" >/dev/null
	"${report[@]}" --check "$work/performance.csv" "$work/new"
}

bench_shows_a_published_miss() {
	bench_check 's/ 230$/ 210/' 's/ 230$/ 210/' | grep -E 'header, 56 .* missed \|'
}

# driver ARGUMENT...: tests/run in a checkout whose only suites are made up.
driver() {
	local copy=$work/driver

	mkdir -p "$copy"/tests/{one,two}
	ln -sfn "$ROOT/scripts" "$copy/scripts"
	cp "$ROOT/tests/run" "$copy/tests/"
	cat >"$copy/tests/one/suite.sh" <<-'EOF'
		halfway() { false; true; }
		first 'It builds' touch "$work/built"
		it "what's built is there" test -e "$work/built"
		it 'fails halfway' halfway
		slow 'takes long' true
		requires 'there is no moon' false
		it 'needs a moon' false
	EOF
	printf '%s\n' 'prepare false' 'it unprepared true' >"$copy/tests/two/suite.sh"
	VERBOSE='' SKIP_SLOW=1 "$copy/tests/run" "$@"
}

driver_lists() {
	driver --list | diff - <(
		printf '%s\n' one/{it-builds,whats-built-is-there,fails-halfway} \
			'one/takes-long  (skipped: it is slow, and SKIP_SLOW is set)' \
			'one/needs-a-moon  (skipped: there is no moon)' two/unprepared
	)
}

# driver_prints NAME LINE...
driver_prints() {
	driver "$1" >"$work/printed"
	printf '%s\n' "${@:2}" | diff - "$work/printed"
}

it 'driver: it lists every test' driver_lists
it 'driver: a test runs after what it needs' driver_prints 'one/whats-*' \
	'ok    one/it-builds' 'ok    one/whats-built-is-there' '2 passed, 0 failed'
it 'driver: a skip has its reason' driver_prints one/needs-a-moon \
	'skip  one/needs-a-moon: there is no moon' '0 passed, 0 failed, 1 skipped'
it 'driver: a command that fails halfway fails' fails_with '^2 passed, 1 failed, 2 skipped$' driver one
it 'driver: a preparation that fails fails' fails_with '^0 passed, 1 failed$' driver two
it 'driver: an unknown name is refused' fails_with "no test is called 'three'" driver one three
it 'a test picked by name passes' passes_alone passes
it 'an announced report passes' passes_alone outcomes.report_announced
it 'a failed test fails' fails_with '^0 passed, 1 failed, 0 skipped$' outcome fails
it 'a skipped test is counted' counts_skipped
it 'a run that only skips fails' fails_with '^0 passed, 1 failed, 1 skipped$' outcome skips
it 'a table of runs adds up both kinds of summary' steps_add_up
it 'a step may skip, but not run nothing' steps_may_skip
it 'no tests fail' fails_with 'no test ran' outcome no_such_test
it 'a crash fails' fails_with 'the guest crashed' outcome crashes
it 'a hang fails' fails_with 'the guest timed out' hang
it 'a warning fails' fails_with 'unexpected .* WARNING:' outcome warns
it 'an announcement ends with its test' \
	fails_with 'unexpected .* sgipool: made-up' outcome 'report_*'
# Without a clock of its own, the trace is cleared when the boot ends.
it 'no code is patched under a running CPU' "$ROOT/scripts/guest" stock-6.12 \
	--append 'ftrace=function ftrace_filter=jump_label_update,sched_cpu_starting' \
	--append trace_clock=local "$ROOT/tests/harness/patching.sh"
it 'one slow round does not stand for all' reports_every_round
it 'bench: 4% dearer passes' bench_check 's/ 100$/ 104/'
it 'bench: 6% dearer fails' fails_with 'replace, 56 .*6.0%: FAIL' bench_check '/w replace/s/100/106/'
it 'bench: 6% more code fails' fails_with 'free .*6.0%: FAIL' bench_check '/code/s/100/106/'
it 'bench: an absent row fails' fails_with 'replace.*not measured: FAIL' bench_check '/w replace/d'
it 'bench: a floor that was met is held' \
	fails_with 'header, 56 .*missed: FAIL' bench_check 's/ 230$/ 210/'
it 'bench: a published miss is shown, and passes' bench_shows_a_published_miss
it 'bench: a published miss may not get dearer' \
	fails_with 'header, 56 .*6.0%: FAIL' bench_check '/header 56/s/ 100$/ 106/' 's/ 230$/ 210/'
it 'bench: density is held whatever is published' \
	fails_with 'density-40, 40 .*missed: FAIL' bench_check 's/ 640$/ 660/' 's/ 640$/ 660/'
