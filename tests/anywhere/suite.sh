# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # tests/run sets "work"
#
# The nolock calls inside sgipool itself, and what they and a reset cost. A cost fails only if it
# is above that of the slab allocator's own call for the job. VERBOSE=1 shows the figures.

# in_guest KERNEL MODULE SCRIPT OPTION...
in_guest() {
	local out

	out=$("$ROOT/scripts/build" "$1" tests/anywhere)
	"$ROOT/scripts/guest" "$1" --timeout 400 --file "$out/sgipool.ko" \
		--file "$out/tests/anywhere/$2.ko" "${@:4}" "$3" | tee "$work/console"
}

# costs KERNEL OPTION...: boot-time work would be counted too, so let it end.
costs() {
	echo 'head -c 1 /dev/random >/dev/null; sleep 10; insmod /sgipool.ko; insmod /costs.ko' >"$work/script"
	in_guest "$1" costs "$work/script" "${@:2}"
	awk '/costs: / { printf "measured: %s %s %.1f\n", $(NF - 2), $(NF - 1), $NF / 10 }' \
		"$work/console" >"$work/costs"
	cat "$work/costs"
}

# no_dearer WORKLOAD SIDE KERNEL-SIDE
no_dearer() {
	awk -v workload="$1" -v side="$2" -v other="$3" '
		$2 == workload { cost[$3] = $4 }
		END { exit !(cost[side] > 0 && cost[side] <= cost[other]) }' "$work/costs" ||
		die "$1: $2 costs more than $3, or was not measured"
}

# stock_costs OPTION...: this kernel has no kmalloc_nolock() to hold the nolock calls to.
stock_costs() {
	costs stock-6.12 --icount "$@"
	no_dearer million reset kmem_cache_free
}

newest_costs() {
	costs pc-7.3 --icount
	no_dearer million reset kmem_cache_free
	no_dearer pairs nolock kmalloc_nolock
	no_dearer batch-256 nolock kmalloc_nolock
}

# One CPU, since a probe patches the kernel's code. Clearing would keep allocations out of line.
probes() {
	in_guest "$1" probed "$HERE/probed.sh" --cpus 1 --append init_on_alloc=0
}

it 'probes and NMIs on stock-6.12' probes stock-6.12
slow 'probes and NMIs on stock-rt' probes stock-rt
slow 'instructions by default' stock_costs
slow 'instructions with init_on_alloc=0' stock_costs --append init_on_alloc=0
# On UML, kmalloc_nolock() always fails.
slow 'instructions beside kmalloc_nolock() on pc-7.3' newest_costs
