# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The report of an OOM kill names the largest caches and classes, with their sizes.
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

# hold SIDE NAME SIZE KIB
hold() {
	rules create "$1" "$2" "$3"
	rules alloc $(($4 * 1024 / $3))
}

# reported NAME: its KiB in sgipool's lines, or 0.
reported() {
	dmesg | grep 'sgipool: largest' | grep -Eo "[:,] $1 [0-9]+ KiB" |
		awk '{ kib = $3 } END { print kib + 0 }'
}

allow 'invoked oom-killer'
allow 'sgipool: largest'
load_rules bypass=0
# The largest are neither the first nor the last of many.
for i in $(seq 20); do hold cache "early$i" 64 16; done
hold cache second 256 8192
hold dropin first 512 16384
hold class - 128 4096
hold slub on_slub 512 16384
for i in $(seq 20); do hold cache "late$i" 64 16; done
logged 0 'sgipool: largest'

as_victim oom
echo "measured: KiB in the OOM report: $(reported first) of a cache's 16384," \
	"$(reported second) of another's 8192, $(reported class:128) of a class's 4096;" \
	"SLUB $(dmesg | awk '/\] on_slub / { kib = $NF } END { print kib + 0 }') of 16384"
check near "$(reported first)" 16384 256 "the size reported for the largest cache"
check near "$(reported second)" 8192 256 "the size reported for the second cache"
check near "$(reported class:128)" 4096 256 "the size reported for the class"
check logged 1 'sgipool: largest caches: first [0-9]+ KiB, second '
finish
