# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016 # the guest's other shells expand these
#
# What the guests of tests/advise/run share.

# load "ACTION COUNT"...: have the subject do those.
cat >/bin/load <<'END'
#!/bin/sh
for action; do echo "$action" >/sys/module/advise_subject/parameters/run || exit; done
END
chmod +x /bin/load
[ ! -e /bin/dash ] || ln -sf dash /bin/sh
insmod /stranger.ko
insmod /advise-subject.ko

advise() {
	sgipool-advise "$@" >/tmp/report 2>/tmp/errors || fail "it exited with $?: $(cat /tmp/errors)"
	cat /tmp/report
	expect_eq "$(cat /tmp/errors)" '' 'its standard error'
}

# says REGEX: a line of the last report matches, with its runs of spaces made single.
says() {
	tr -s ' ' </tmp/report | grep -Eq -e "$1" || fail "the report lacks: $1"
}

never_says() {
	! tr -s ' ' </tmp/report | grep -E -e "$1" || fail "the report has: $1"
}
