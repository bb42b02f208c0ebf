# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# In every mode, a reclaimable cache shows as reclaimable, so it leaves MemAvailable alone.
# kernels: stock-6.1*
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

KIB=16384
MARGIN=1024

# hold SIDE: set "fall", of MemAvailable.
hold() {
	local what="$1 with $mode" available reclaimable unreclaimable

	rules create "$1" reclaimable 512 reclaimable
	available=$(memory MemAvailable)
	reclaimable=$(memory SReclaimable) unreclaimable=$(memory SUnreclaim)
	rules alloc $((KIB * 2))
	fall=$((available - $(memory MemAvailable)))
	reclaimable=$(($(memory SReclaimable) - reclaimable))
	unreclaimable=$(($(memory SUnreclaim) - unreclaimable))
	rules destroy

	echo "measured: $KIB KiB reclaimable in $what: MemAvailable falls by $fall," \
		"SReclaimable +$reclaimable, SUnreclaim +$unreclaimable"
	check at_least $reclaimable $((KIB - MARGIN)) "the rise of SReclaimable for $what"
	check near $unreclaimable 0 $MARGIN "the rise of SUnreclaim for $what"
}

for mode in bypass=0 guard=1 bypass=1; do
	load_rules $mode
	if [ $mode = bypass=0 ]; then
		hold slub
		slub=$fall
	fi
	for side in dropin cache; do
		hold $side
		# A page that counted twice would raise it.
		check near $fall "$slub" $((2 * MARGIN)) "the fall of MemAvailable for $side with $mode"
	done
	unload_rules
done
finish
