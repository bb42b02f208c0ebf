# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the guests of this folder share. hello and odd_one carry sgipool, and odd_one's is of
# another version. plain is hello's source as a client of sgipool.ko.

export HELLO="$TABLES-hello" ODD="$TABLES-odd_one"

allow() {
	echo "expect: $1" >/dev/kmsg
}

# logged TEXT: it has appeared once since the last call.
logged() {
	dmesg -c >/tmp/log
	expect_eq "$(grep -cF "$1" /tmp/log)" 1 "the count of '$1'"
}

# also_logged REGEX: it was among the lines that "logged" saw.
also_logged() {
	grep -Eq -e "$1" /tmp/log || fail "the log has no '$1'"
}

no_report() {
	if dmesg -c | grep sgipool:; then fail "$1"; fi
}

parameter() {
	cat "/sys/module/$1/parameters/$2"
}

# tell MODULE PARAMETER VALUE
tell() {
	echo "$3" >"/sys/module/$1/parameters/$2"
}

# call MODULE CALL [ADDRESS]
call() {
	tell "$1" call "$2 ${3:-}"
}

answer() {
	call "$@"
	parameter "$1" answer
}

load_all() {
	insmod sgipool.ko ratelimit=0
	insmod plain.ko
	insmod hello.ko sgipool_ratelimit=0
	insmod odd-one.ko sgipool_ratelimit=0
}

cd /ko || exit
