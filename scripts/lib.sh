# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every script shares: paths, messages, host packages and the list of
# kernels. Source it. All that it does by itself is to answer --help.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${SGIPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sgipool}
# SGIPOOL_DEBUG=y asks for a debug build, whose objects are kept apart.
BUILD=${SGIPOOL_BUILD:-$ROOT/build}${SGIPOOL_DEBUG:+/debug}

# A script started by "make demo" runs kbuild, which must not see our goals.
unset MAKEFLAGS MAKELEVEL MFLAGS

say() {
	printf '==> %s\n' "$*" >&2
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# show_help: the script's opening comment, and what its usage() prints, if it has one.
show_help() {
	awk '!/^#/ { exit }
	     /^#(!| SPDX-| shellcheck )/ { next }
	     { sub(/^# ?/, "") }
	     NF || begun { begun = 1; print }' "$0"
	grep -qx 'usage() {' "$0" || return 0
	echo
	# The script has not got as far as its functions yet.
	(eval "$(sed -n '/^\w*() {$/,/^}$/p' "$0")" && usage) 2>&1 || :
}

if [[ ${1:-} == --help || ${1:-} == -h ]]; then
	show_help
	exit 0
fi

# kbuild_path WHAT PATH [ADVICE]: kbuild puts paths in make's rules, in shell
# commands and in the compiler's comma lists, and quotes them in none.
kbuild_path() {
	local path what unsafe=$'[][:space:][:cntrl:]:,=#$%;&|<>()*?`"\'\\[]'

	for path in "$2" "$(realpath -m -- "$2")"; do
		[[ $path =~ $unsafe ]] || continue
		case ${BASH_REMATCH[0]} in
		' ') what='a space' ;;
		:) what='a colon' ;;
		[[:cntrl:]]) what='a control character' ;;
		*) what="the character ${BASH_REMATCH[0]}" ;;
		esac
		die "kbuild cannot take a path with $what in it, and $1 is '$path'." \
			"${3:-Move or rename it.}"
	done
}

# lock NAME: hold a lock on NAME until the calling (sub)shell exits.
lock() {
	local fd

	mkdir -p "$CACHE/locks"
	exec {fd}>"$CACHE/locks/${1//\//_}"
	flock "$fd"
}

# Hold the machine, --shared or --exclusive, until the calling (sub)shell exits.
# All queue at one turnstile, so that a stream of sharers cannot starve a timed
# run. A holder's children are covered by its hold.
hold_machine() {
	local turnstile machine

	[[ ! ${SGIPOOL_MACHINE:-} ]] || return 0
	mkdir -p "$CACHE/locks"
	exec {turnstile}>"$CACHE/locks/turnstile" {machine}>"$CACHE/locks/machine"
	flock --wait 2 "$turnstile" || { say "waiting for a timed run" && flock "$turnstile"; }
	flock --wait 2 "$1" "$machine" || { say "waiting for the machine" && flock "$1" "$machine"; }
	exec {turnstile}>&-
	export SGIPOOL_MACHINE=$1
}

# busy: the caller is about to load the CPUs. Take it before any other lock.
busy() {
	hold_machine --shared
}

# quiet: the caller is about to measure time, and wants the machine alone.
quiet() {
	[[ ${SGIPOOL_MACHINE:-} != --shared ]] || die "quiet would wait for its own caller"
	hold_machine --exclusive
}

# have_package NAME: it is installed, or one that provides it, as libelf1t64 does libelf1.
have_package() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ||
		grep -qF ", $1," < <(dpkg-query -W -f '${db:Status-Status}, ${Provides},\n' |
			sed -n 's/ ([^)]*)//g; /^installed,/p')
}

# need_programs PACKAGE...: without apt, look for the programs of these Debian
# packages. A library that is missing is left for the compiler to name.
need_programs() {
	local package program missing=()

	for package; do
		case $package in
		busybox-static | xz-utils) program=${package%-*} ;;
		qemu-system-x86) program=qemu-system-x86_64 ;;
		lib* | *-*) continue ;;
		*) program=$package ;;
		esac
		type -P "$program" >/dev/null || missing+=("$program")
	done
	((${#missing[@]} == 0)) || die "some programs are missing. Install them: ${missing[*]}"
}

# need PACKAGE...: install the Debian packages that are missing.
need() {
	local package missing=()

	if ! type -P apt-get >/dev/null; then
		need_programs "$@"
		return
	fi
	for package; do
		have_package "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || die "some packages are missing. Install them with:
sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}"
	say "installing ${missing[*]}"
	(
		lock apt
		apt-get -qq update
		DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
			"${missing[@]}" >/dev/null
	) >&2
}

# mirror LABEL: where this system gets the archive with that label, if it does.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 2>/dev/null | sed -n 1p | grep .
}

# debian_mirror: the same for Debian's main archive, which has the kernels.
debian_mirror() {
	mirror Debian && return
	((EUID)) || ! type -P apt-get >/dev/null || apt-get -qq update >&2 || :
	mirror Debian || die "the kernels come from Debian's archive, and this system has none.
On Debian, run: sudo apt-get update
Elsewhere, give make a kernel of your own, 6.1 or later:
  KSRC=DIR   its source, from which a User-Mode Linux is built, or
  KDIR=DIR   its build folder"
}

# rows FILE: a table's rows, without comments and blank lines.
rows() {
	grep -Ev '^\s*(#|$)' "$1"
}

# kernels: the rows of kernels.txt, without the runs below each.
kernels() {
	grep '^\w' "$ROOT/scripts/kernels.txt"
}

# shellcheck source=scripts/own-kernel.sh
. "$ROOT/scripts/own-kernel.sh"

# kernel_row NAME: set KIND, SUITE, PACKAGE, DETAIL and MODULE_ARGS from kernels.txt.
# shellcheck disable=SC2034 # the callers read them
kernel_row() {
	local name own=''

	[[ $1 != own ]] || own=$(own_row) || exit
	while read -r name KIND SUITE PACKAGE DETAIL; do
		[[ $name && $name == "$1" ]] || continue
		MODULE_ARGS=
		[[ $DETAIL != *' -- '* ]] || MODULE_ARGS=${DETAIL#* -- } DETAIL=${DETAIL%% -- *}
		return 0
	done < <(kernels && echo "$own")
	die "no kernel '$1'. There are: $(kernels | cut -d' ' -f1 | xargs)"
}

# machine_row: set ARCH, COMPILER, QEMU_PACKAGE, MEMORY_STEP, MEMORY_EXTRA, QEMU_CPU and QEMU
# from machines.txt, for the kernel_row read last.
# shellcheck disable=SC2034 # the callers read them
machine_row() {
	local row

	ARCH=amd64
	[[ $PACKAGE != *:* ]] || ARCH=${PACKAGE#*:}
	row=$(grep "^$ARCH " "$ROOT/scripts/machines.txt") || die "machines.txt has no '$ARCH'"
	read -r _ COMPILER QEMU_PACKAGE MEMORY_STEP MEMORY_EXTRA QEMU_CPU QEMU <<<"$row"
}

# kernel_release KDIR: Debian's include/config/kernel.release can differ from
# "uname -r"; this cannot.
kernel_release() {
	grep -soP 'UTS_RELEASE "\K[^"]+' "$1/include/generated/utsrelease.h" ||
		die "no kernel headers in $1. Install them, or name others with KDIR="
}

# kernel_make FOLDER ARG...: run kbuild for modules, in a folder that scripts/kernel has printed.
# BTF for a module needs the kernel's vmlinux, which the headers come without. So
# it does not matter which pahole is installed.
kernel_make() {
	local args

	read -ra args <"$1/kbuild-args"
	make -s -C "$1/build" -j"$(nproc)" CONFIG_DEBUG_INFO_BTF_MODULES= \
		"PAHOLE_VERSION=\$(CONFIG_PAHOLE_VERSION)" "${args[@]}" "${@:2}"
}

# sources GLOB...: the checkout's files with such names, relative to its root.
sources() {
	local glob names=(-false)

	for glob; do
		names+=(-o -name "$glob")
	done
	(cd "$ROOT" && find . \( -path ./build -o -name .git \) \
		-prune -o -type f \( "${names[@]}" \) ! -name '*.mod.c' -printf '%P\n' | sort)
}

# scratch: set "work" to a new folder, which is removed when the script exits.
scratch() {
	work=$(mktemp -d -t sgipool.XXXXXX)
	# shellcheck disable=SC2064 # the caller may change "work"
	trap "rm -rf ${work@Q}" EXIT
}

# mode_parameters MODE: sgipool's module parameters for MODE, which may be empty.
mode_parameters() {
	case $1 in
	'') ;;
	pool) echo bypass=0 ;;
	guard | bypass) echo "$1=1" ;;
	*) die "no mode '$1'. There are: pool guard bypass" ;;
	esac
}

# Where no test is skipped, "skipped" may stay empty, and out of the summary.
passed=0 failed=0 skipped=''

# check WHAT COMMAND...: run one test, and show its output only if it fails.
check() {
	local output status

	# In a condition, a function would carry on after a command that failed.
	set +e
	output=$(set -e; "${@:2}" 2>&1)
	status=$?
	set -e
	if ((status == 0)); then
		[[ ! ${VERBOSE:-} ]] || echo "$output"
		echo "ok    $1"
		passed=$((passed + 1))
	else
		printf '%s\nFAIL  %s\n' "$output" "$1"
		failed=$((failed + 1))
	fi
}

# fails_with REGEX COMMAND...: COMMAND must fail, and say why.
fails_with() {
	local output status=0

	output=$("${@:2}" 2>&1) || status=$?
	echo "$output"
	((status)) || die "it succeeded"
	grep -aEq -e "$1" <<<"$output" || die "it failed without saying: $1"
}

# step WHAT COMMAND...: run a whole suite, print its row of a table, and add its
# totals to ours. A command that prints none counts as one test. One that succeeds
# with nothing but skips is shown as skipped, with its reasons.
step() {
	local log=$BUILD/logs/${1//[^[:alnum:].]/-}.log start=$SECONDS result=ok good=1 bad=0
	local totals='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$' skips=''

	mkdir -p "$BUILD/logs"
	"${@:2}" &>"$log" </dev/null || result=FAIL good=0
	if [[ $(tail -n 1 "$log") =~ $totals ]]; then
		good=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]} skips=${BASH_REMATCH[4]}
	fi
	if [[ $result == ok ]] && ((skips && !good && !bad)); then
		result=skip
		sed -n 's/^skip  /    | /p' "$log"
	elif ((bad || !good)); then
		result=FAIL
	fi
	if [[ $result == FAIL ]]; then
		# What led up to each failed check, or else the end.
		{ grep -a -m 4 -B 25 '^FAIL  ' "$log" || tail -n 60 "$log"; } | sed 's/^/    | /'
		echo "    The rest is in $log"
		((bad)) || bad=1
	fi
	step_row "$1" "$result" "$good" "$bad" "$skips" $((SECONDS - start))
	passed=$((passed + good)) failed=$((failed + bad))
	[[ ! $skips ]] || skipped=$((skipped + skips))
}

step_row() {
	printf '%-56s %-6s %6s %6s %7s %7s\n' "$@"
}

step_header() {
	step_row run result passed failed skipped seconds
}

# matrix_run KERNEL WORD...: one of a kernel's runs in kernels.txt.
matrix_run() {
	if [[ $2 == suite ]]; then
		KERNEL=$1 "$ROOT/tests/run" "${@:3}"
	else
		"$ROOT/scripts/$2" "$1" "${@:3}"
	fi
}

# matrix_steps KERNEL...: a step for each of their runs in kernels.txt.
matrix_steps() {
	local name run

	for name; do
		kernel_row "$name"
		while read -ra run; do
			step "$(printf '%-13s' "$name") ${run[*]:0:7}" matrix_run "$name" "${run[@]}"
		done < <(awk -v name="$name" -v skip="${SKIP_SLOW:-}" '
			/^[a-z]/ { mine = $1 == name }
			mine && /^\t/ && !(sub(/#.*/, "") && skip)' "$ROOT/scripts/kernels.txt")
	done
}

# patience SECONDS: a time-out for the kernel_row read last. Under UML, the
# sanitizers make each slab allocation take milliseconds.
patience() {
	if [[ $DETAIL == *sanitizers* ]]; then echo $(($1 * 6)); else echo "$1"; fi
}

# summary: print the totals. Fails if a test failed, or if none ran.
summary() {
	echo "$passed passed, $failed failed${skipped:+, $skipped skipped}"
	((passed && !failed))
}
