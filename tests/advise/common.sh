# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # the guest's other shells expand these
#
# What the guests of this suite share.

# load "ACTION COUNT"...: have the subject do those.
cat >/bin/load <<'END'
#!/bin/sh
for action; do echo "$action" >/sys/module/advise_subject/parameters/run || exit; done
END
chmod +x /bin/load
insmod /stranger.ko
insmod /advise-subject.ko

# advise STATUS ARGUMENT...: small histograms are made much sooner.
advise() {
	expected=$1 status=0
	shift
	sgipool-advise -n 1024 "$@" >/tmp/report 2>/tmp/errors || status=$?
	cat /tmp/report
	expect_eq "$(cat /tmp/errors)" '' 'its standard error'
	expect_eq $status "$expected" 'the exit status'
}

# says REGEX: a line of the last report matches, with its runs of spaces made single.
says() {
	tr -s ' ' </tmp/report | grep -Eq -e "$1" || fail "the report lacks: $1"
}

never_says() {
	! tr -s ' ' </tmp/report | grep -E -e "$1" || fail "the report has: $1"
}
