# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# In every mode, live objects show in /proc/meminfo as unreclaimable slab, and only once.
# kernels: stock-6.1*
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

KIB=8192
MARGIN=512

# hold SIDE SIZE ROW TABLE
hold() {
	local what="$1 with $mode" unreclaimable reclaimable rise wrong expected=$KIB

	rules create "$1" live "$2"
	unreclaimable=$(memory SUnreclaim) reclaimable=$(memory KReclaimable)
	rules alloc $((KIB * 1024 / $2))
	rise=$(($(memory SUnreclaim) - unreclaimable)) wrong=$(($(memory KReclaimable) - reclaimable))
	# A guarded object takes more than its size.
	[ "$mode" != guard=1 ] || expected=$((PAGE_KIB * $(cell "$4" "$3" pages)))
	echo "measured: $expected KiB live in $what: SUnreclaim +$rise, KReclaimable +$wrong"
	check near $rise $expected $MARGIN "the rise of SUnreclaim for $what"
	check near $wrong 0 $MARGIN "the rise of KReclaimable for $what"

	rules destroy
	unload_rules
	check near "$(memory SUnreclaim)" "$unreclaimable" $MARGIN "SUnreclaim after $what"
	check near "$(memory KReclaimable)" "$reclaimable" $MARGIN "KReclaimable after $what"
}

mode=bypass=0
load_rules bypass=0
hold slub 512
for mode in bypass=0 guard=1 bypass=1; do
	load_rules $mode
	hold cache 512 live caches
	load_rules $mode
	hold class 128 class:128 classes
done
finish
