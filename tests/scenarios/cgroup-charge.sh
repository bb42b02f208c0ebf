# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A charged object costs its cgroup what it would on SLUB.
# kernels: stock-6.1*
# guest: --cpus 2 --append slab_nomerge --append sysctl.vm.watermark_boost_factor=0

# shellcheck source=tests/scenarios/rules/rules.sh
. /rules.sh

COUNT=65536
groups=0

# Set "kib" to what COUNT more objects cost a new cgroup.
charge() {
	local group=charge$((groups += 1))

	new_cgroup $group memory
	in_cgroup $group rules alloc $COUNT
	kib=$(($(cat $CGROUPS/$group/memory.current) / 1024))
	rules free
	rmdir $CGROUPS/$group
}

# row SIDE SIZE OPTION...: set "first" and "kib", for a new cache and for a used one.
row() {
	local side="$1"

	shift
	rules create "$side" charged "$@"
	charge
	first=$kib
	# The cache may be making its kmem_cache in the background.
	sleep 0.2
	charge
	rules destroy
	echo "measured: KiB charged for $COUNT objects from $side ($*): $first at first, then $kib"
}

# as_slub KIB WHAT: a cgroup is charged up to 256 KiB ahead on each CPU.
as_slub() {
	check near "$1" "$slub" 768 "the charge for $2"
}

load_rules bypass=0
for size in 136 264; do
	row slub $size gfp_account
	slub=$kib
	at_least "$slub" $((COUNT * size / 1024)) "the charge on SLUB"
	for side in cache header dropin; do
		row $side $size gfp_account
		as_slub "$kib" "$size bytes from $side"
	done
done

# These have their kmem_cache from the start.
row dropin 264 slab_account
as_slub "$first" "a new SLAB_ACCOUNT cache"
row slub 264 gfp_account typesafe
slub=$kib
row cache 264 gfp_account typesafe
as_slub "$first" "a new type-safe cache"
finish
