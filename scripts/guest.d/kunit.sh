# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of scripts/test. Loading a module runs its suites.

run_suites() {
	printf %s "$1" >/sys/module/kunit/parameters/filter_glob
	while read -r module; do
		insmod "suites/$module.ko"
		rmmod "$module"
	done <suites/order
}

name=$(cat suites/name)
insmod sgipool.ko "$(cat suites/parameters)"
[ -s suites/parameters ] || expect_pooled
run_suites "$name"
# No suite has that name, so it may be a test's.
dmesg | grep -q '# Subtest' || run_suites "*.$name"
rmmod sgipool
print_counters
