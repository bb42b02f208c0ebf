# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034,SC2120
#
# What a scenario sources to use the client in this folder.

PLAIN='side 0' HEADER='side 1' POOL='side 2' NATIVE='side 3'
GUARD='flags 1'
KFENCE=/sys/module/kfence/parameters/sample_interval

# On ppc64el, KFENCE cannot be started once the kernel has booted.
can_start_kfence() {
	[ -e $KFENCE ] && [ "$(uname -m)" != ppc64le ]
}

# load_slabs [PARAMETER]...: load sgipool and this client, and stay on CPU 0.
load_slabs() {
	insmod /sgipool.ko "$@"
	insmod /slabs.ko
	on_cpu 0
}

unload_slabs() {
	rmmod slabs sgipool
}

trap '[ ! -d /sys/module/slabs ] || rmmod slabs' EXIT

on_cpu() {
	taskset -p $((1 << $1)) $$ >/dev/null
}

# slabs VERB...: run each, and set "ANSWER" to what the last one gave.
slabs() {
	local verb

	for verb; do
		echo "$verb" >/sys/module/slabs/parameters/run || fail "the client refused: $verb"
	done
	read -r ANSWER </sys/module/slabs/parameters/run
}

# answers EXPECTED WHAT VERB...
answers() {
	local expected="$1" what="$2"

	shift 2
	slabs "$@"
	expect_eq "$ANSWER" "$expected" "$what"
}

# kept NAME [LIST]: the objects in the magazines whose name and list match the patterns.
kept() {
	awk -v name="^($1)\$" -v list="^(${2:-.*})\$" \
		'$1 ~ name && $2 ~ list { sum += $3 } END { print sum + 0 }' "$TABLES/lists"
}

# slab_kib PATTERN: the memory of those caches in /proc/slabinfo.
slab_kib() {
	awk -v name="^($1)\$" -v kib="$PAGE_KIB" \
		'$1 ~ name { pages += $6 * $15 } END { print pages * kib }' /proc/slabinfo
}

# slab_names PATTERN: the names in /proc/slabinfo that match.
slab_names() {
	awk -v name="^($1)\$" '$1 ~ name { print $1 }' /proc/slabinfo | sort | xargs
}
