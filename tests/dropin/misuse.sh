# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest for the mistakes of suite.sh. Only here are reports allowed.

# each_is_named WORDS MODE [PARAMETER]: one report with WORDS follows each mistake.
each_is_named() {
	echo "mode $2: $1"
	dmesg -c >/dev/null
	insmod sgipool.ko ratelimit=0 "$2"
	insmod dropin_misuse.ko "${3:-twice=0}"
	rmmod dropin_misuse sgipool
	dmesg | WORDS=$1 awk '
		function judge() { if (mistake && reports != 1) { print reports, mistake; bad = 1 } }
		/dropin_misuse: mistake:/ { judge(); mistake = $0; reports = 0 }
		/dropin_misuse: FAILED/ { bad = 1 }
		/sgipool: / && index($0, ENVIRON["WORDS"]) { reports++ }
		END { judge(); exit bad || !mistake }
	' || fail "not every mistake was reported once as '$1'"
}

for mode in bypass=0 guard=1; do
	each_is_named 'ownerless object' $mode
done
each_is_named 'double free' guard=1 twice=1
