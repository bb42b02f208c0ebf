# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What a scenario sources to use the client in this folder.

VERBS=/sys/module/rules/parameters
CGROUPS=/sys/fs/cgroup

# load_rules PARAMETER: load sgipool and this client. unload_rules must follow.
load_rules() {
	insmod /sgipool.ko "$1"
	insmod /rules.ko
}

unload_rules() {
	rmmod rules sgipool
}

# After a failure, leave the guest fit for the next scenario.
trap '[ ! -d $VERBS ] || rmmod rules; swapoff -a 2>/dev/null || :' EXIT

# rules VERB [WORD]...: run one of the client's verbs.
rules() {
	local verb="$1"

	shift
	echo "$*" >"$VERBS/$verb" || fail "the client refused: $verb $*"
}

# What the last verb answered.
answers() {
	local numbers

	read -r numbers <$VERBS/answers
	echo "$numbers"
}

# as_victim VERB [WORD]...: run a verb in a process that the OOM killer must kill.
as_victim() {
	local status=0

	(echo 1000 >/proc/self/oom_score_adj && rules "$@") || status=$?
	expect_eq $status 137 "the status of the OOM killer's victim"
}

# new_cgroup NAME CONTROLLER
new_cgroup() {
	[ -e $CGROUPS/cgroup.procs ] || mount -t cgroup2 -o favordynmods none $CGROUPS
	echo "+$2" >$CGROUPS/cgroup.subtree_control
	mkdir "$CGROUPS/$1"
}

# in_cgroup NAME COMMAND...
in_cgroup() (
	echo 0 >"$CGROUPS/$1/cgroup.procs"
	shift
	"$@"
)

# part_watermarks KIB: a CPU takes and returns free pages in batches, which could carry a
# zone across a watermark. Make the batches small and the gaps wide, for the rest of the boot.
part_watermarks() {
	echo "$1" >/proc/sys/vm/min_free_kbytes
	echo 100000 >/proc/sys/vm/percpu_pagelist_high_fraction
	echo 0 >/proc/sys/vm/watermark_boost_factor
}

# vmstat FIELD
vmstat() {
	awk -v field="$1" '$1 == field { print $2 }' /proc/vmstat
}

# memory FIELD: that field of /proc/meminfo, with nothing left in the CPUs' own counters.
# Free pages on the CPUs' lists are added to MemAvailable, which leaves them out.
memory() {
	cat /proc/sys/vm/stat_refresh
	awk -v field="$1:" -v page="$PAGE_KIB" '
		$1 == field { kib += $2 }
		$1 == "count:" && field == "MemAvailable:" { kib += page * $2 }
		END { print kib + 0 }
	' /proc/meminfo /proc/zoneinfo
}

# check TEST ARGUMENT...: as at_most and its kin, but the scenario goes on, so that it
# prints all its figures. "finish" then fails it.
check() {
	("$@") || MISSED=yes
}

# near ACTUAL EXPECTED MARGIN WHAT
near() {
	at_least "$1" $(($2 - $3)) "$4"
	at_most "$1" $(($2 + $3)) "$4"
}

finish() {
	[ ! -d $VERBS ] || unload_rules
	[ ! "${MISSED:-}" ] || fail "a check above failed"
}
