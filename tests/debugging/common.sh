# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the guests of this folder share.

export PARAMETERS=/sys/module/sgipool/parameters
export TRACING=/sys/kernel/tracing

# tell MODULE COMMAND [NUMBER]
tell() {
	echo "${3:-0}" >"/sys/module/$1/parameters/$2"
}

# logged REGEX
logged() {
	dmesg | grep -Eq -e "$1" || fail "the log has no '$1'"
}

# held_by TABLE FUNCTION: its live objects in "holders" or "profile".
held_by() {
	awk -v name="$2" '$2 == name { sum += $4 } END { print sum + 0 }' "$TABLES/$1"
}

# within ACTUAL LOW HIGH WHAT
within() {
	[ "$1" -ge "$2" ] || fail "$4 is $1, expected at least $2"
	[ "$1" -le "$3" ] || fail "$4 is $1, expected at most $3"
}
