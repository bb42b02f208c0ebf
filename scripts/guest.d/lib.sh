# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What a script in the guest can call. /init has sourced it already.

TABLES=/sys/kernel/debug/sgipool
CPUS=/sys/devices/system/cpu

# fail MESSAGE
fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# expect_eq ACTUAL EXPECTED [WHAT]
expect_eq() {
	[ "$1" = "$2" ] || fail "${3:-the value} is '$1', expected '$2'"
}

# values FILE COLUMN [ROW]: a column of a table, or only of the rows whose first
# value is ROW. FILE is a name in sgipool's debugfs folder, or an absolute path.
values() (
	case $1 in /*) file=$1 ;; *) file=$TABLES/$1 ;; esac
	COLUMN=$2 ROW=${3:-} awk '
		NR == 1 {
			for (i = 1; i <= NF; i++)
				if ($i == ENVIRON["COLUMN"])
					column = i
			if (!column)
				exit
			next
		}
		ENVIRON["ROW"] == "" || $1 "" == ENVIRON["ROW"] { print $column; found = 1 }
		END { exit !(column && (found || ENVIRON["ROW"] == "")) }
	' "$file" || fail "$1 has no column '$2'${3:+" or no row '$3'"}"
)

# cell FILE ROW COLUMN
cell() {
	values "$1" "$3" "$2"
}

# total FILE COLUMN [ROW]: the sum of those values.
total() (
	numbers=$(values "$@") || exit
	echo "$numbers" | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
)

# expect_pooled: a run with no mode must test pool pages, whatever the kernel's default is.
expect_pooled() {
	[ "$(cat /sys/module/sgipool/parameters/bypass)" = 0 ] ||
		fail "this kernel turns bypass on, so only SLUB would be tested: name a mode"
}

# start_cpus: bring every CPU on line. UML has no such files.
start_cpus() (
	for file in "$CPUS"/cpu*/online; do
		[ ! -e "$file" ] || echo 1 >"$file"
	done
)

# print_counters: gcov's, if there are any, as an archive for scripts/coverage.
# Their files claim to be empty, so tar needs copies.
print_counters() {
	find /sys/kernel/debug/gcov -name '*.gcda' 2>/dev/null | while read -r file; do
		copy=/tmp/gcov/${file#/sys/kernel/debug/gcov/}
		mkdir -p "${copy%/*}"
		cat "$file" >"$copy"
	done
	[ ! -d /tmp/gcov ] || tar -C /tmp/gcov -cz . | base64 | sed 's/^/gcov: /'
}
