# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What a scenario can call, beside scripts/guest.d/lib.sh.

CLIENT=/sys/kernel/debug/client
read -r PAGE_KIB </sys/module/census/parameters/page_kib

# load [PARAMETER]...: load sgipool, and the client with room for 100,000 objects.
load() {
	insmod /sgipool.ko "$@"
	[ $# != 0 ] || expect_pooled
	load_client
}

load_client() {
	insmod /client.ko
	client 'room 100000'
}

unload() {
	local module

	for module in load hog saboteur rival deferred client sgipool; do
		[ ! -d /sys/module/$module ] || rmmod $module
	done
}

# After a failure, leave the guest fit for the next scenario.
recover() {
	unload
	start_cpus
	echo 0 >/proc/sys/vm/percpu_pagelist_high_fraction
}

# client LINE [EXPECTED [WHAT]]: run the client's commands, and set "ANSWERS".
client() {
	echo "$1" >$CLIENT || fail "the client refused: $1"
	read -r ANSWERS <$CLIENT || :
	[ $# = 1 ] || expect_eq "$ANSWERS" "$2" "${3:-the answer to \"$1\"}"
}

# at_most ACTUAL BOUND WHAT
at_most() {
	[ "$1" -le "$2" ] || fail "$3 is $1, expected at most $2"
}

# at_least ACTUAL BOUND WHAT
at_least() {
	[ "$1" -ge "$2" ] || fail "$3 is $1, expected at least $2"
}

# allow TEXT: let the kernel log warnings and reports with TEXT, in this scenario.
allow() {
	echo "expect: $1" >/dev/kmsg
}

# logged COUNT REGEX: the kernel has logged that many such lines in this scenario.
logged() {
	expect_eq "$(dmesg | grep -v 'expect: ' | grep -Ec -e "$2")" "$1" "the count of '$2' in the log"
}

# refused REGEX COMMAND...: COMMAND must fail, and say why.
refused() {
	local regex="$1" output

	shift
	! output=$("$@" 2>&1) || fail "'$*' succeeded"
	echo "$output" | grep -Eq -e "$regex" || fail "'$*' said '$output', not '$regex'"
}

# stat_of COLUMN: a figure of the client's cache.
stat_of() {
	cell caches client "$1"
}

# lengths REGEX [COPY]: the lengths of those lists of the client's cache, now or in a copy
# of the table.
lengths() {
	awk -v lists="^($1)\$" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		$at["name"] == "client" && $at["list"] ~ lists { print $at["length"] }
	' "${2:-$TABLES/lists}"
}

# length_of REGEX [COPY]: their sum.
length_of() {
	lengths "$@" | awk '{ sum += $1 } END { print sum + 0 }'
}

now_ms() {
	awk '{ printf "%.0f\n", $1 * 1000 }' /proc/uptime
}

# meminfo FIELD: in KiB.
meminfo() {
	awk -v field="$1:" '$1 == field { print $2 }' /proc/meminfo
}

# pages_for KIB: the pages that hold so much.
pages_for() {
	echo $((($1 + PAGE_KIB - 1) / PAGE_KIB))
}

# The pages in use that the kernel's allocators do not explain: pool pages, and lost ones.
# Only the difference between two calls means anything.
bare_pages() {
	[ ! -e /proc/sys/vm/stat_refresh ] || cat /proc/sys/vm/stat_refresh
	awk -v kib="$PAGE_KIB" '
		NF == 1 { pages += $1 }
		/^(VmallocUsed|Percpu):/ { pages -= $2 / kib }
		END { printf "%.0f\n", pages }
	' /sys/module/census/parameters/pages /proc/meminfo
}

# held_kib NAME: the pages of all caches with that name, sgipool's and SLUB's.
held_kib() {
	awk -v name="^$1(#|\$)" -v kib="$PAGE_KIB" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$1 ~ name { pages += NR == FNR ? $at["pages"] : $6 * $15 }
		END { print pages * kib }
	' "$TABLES/caches" /proc/slabinfo
}

# strand CPU COUNT: park that many caches with nothing live. They were freed in random
# order, so each object on that CPU's lists pins a page. The lists stay in use meanwhile.
strand() {
	for seed in $(seq "$2"); do
		client "cpu $1; size 128; create; alloc 12000; shuffle $seed; free; park; use_parked
			; cpu 0" 12000
	done
}

# use_memory KIB: a process on CPU 0 uses that much at once.
use_memory() {
	taskset 1 dd if=/dev/zero of=/dev/null bs="$1"k count=1 2>/dev/null ||
		fail "a process could not use $1 KiB"
}

# squeeze_poller CPU: while a real-time poller on CPU keeps 40 stranded caches in use, a process
# on CPU 0 wants all the memory that was available before them. On SLUB, and then on sgipool.
squeeze_poller() {
	# With large pages, SLUB itself keeps 15 MiB.
	local side available before after slack=$((PAGE_KIB > 4 ? 24 : 12))

	# MemAvailable leaves out the page allocator's per-CPU lists, so keep those short.
	echo 10000 >/proc/sys/vm/percpu_pagelist_high_fraction
	for side in 1:SLUB 0:sgipool; do
		available=$(meminfo MemAvailable)
		client "slub ${side%:*}"
		strand "$1" 40
		client "cpu 0; fifo 1; poll $1"
		before=$(held_kib client)
		echo "measured: ${side#*:} holds $before KiB with nothing live"
		use_memory $((available - slack * 1024))
		after=$(held_kib client)
		client 'cpu 0; stop_polling; clear; cpu 0'
		echo "measured: ${side#*:} holds $after KiB after the pressure"
	done
	echo 0 >/proc/sys/vm/percpu_pagelist_high_fraction
	at_least "$before" $(((slack + 8) * 1024)) "the KiB that the process could get only from sgipool"
	at_most "$after" $((before / 2)) "the KiB left"
}

# flood SECONDS WAY...: every CPU frees by RCU flat out, on SLUB and then in each WAY.
# The bound holds in each half of the time, so a backlog that keeps growing breaks it.
flood() {
	local way early late peak bound='' worst=0 kills=0 killed freed destructed

	client "seconds $1"
	shift
	for way in slub "$@"; do
		client "flood_$way"
		read -r early late killed freed destructed <<-EOF
			$ANSWERS
		EOF
		echo "measured: $way: backlog $early then $late KiB, $freed frees, $killed kills"
		peak=$((early > late ? early : late))
		: "${bound:=$((2 * peak))}"
		at_least "$freed" 10000 "the number of frees"
		[ "$way" != destructor ] || expect_eq "$destructed" "$freed" "the count of destructors"
		[ "$way" = slub ] || kills=$((kills + killed))
		worst=$((peak > worst ? peak : worst))
		# kfree_rcu() may still hold objects.
		sleep 1
	done
	expect_eq "$kills" 0 "the number of kills"
	at_most "$worst" "$bound" "the largest backlog in KiB"
}

# instructions_to_read FILE
instructions_to_read() {
	local start

	client cycles
	start=$ANSWERS
	cat "$1" >/dev/null
	client cycles
	echo $((ANSWERS - start))
}

# unused_caches POSSIBLE_CPUS NODES SLABS: what 10,000 caches cost, to have and to list. SLUB's
# take long to create, so there may be fewer, which only makes each cheaper to list.
unused_caches() {
	local slub bytes slabinfo table cost costs='' worst=0

	expect_eq "$(cat "$CPUS/possible")" "$([ "$1" = 1 ] || echo 0-)$(($1 - 1))" "the possible CPUs"
	expect_eq "$(cut -d, -f1 /proc/buddyinfo | uniq | wc -l)" "$2" "the number of nodes"
	client 'free_kib; unused 10000; sleep 1000; free_kib'
	bytes=$(((${ANSWERS% *} - ${ANSWERS#* }) * 1024 / 10000))
	for table in "$TABLES"/*; do
		cost=$(instructions_to_read "$table")
		[ "$cost" -le "$worst" ] || worst=$cost
		costs="$costs ${table##*/} $((cost / 10000)),"
	done
	client 'clear; sleep 5000'
	slabinfo=$(instructions_to_read /proc/slabinfo)
	client "slub 1; free_kib; unused $3; sleep 1000; free_kib"
	slub=$(((${ANSWERS% *} - ${ANSWERS#* }) * 1024 / $3))
	slabinfo=$((($(instructions_to_read /proc/slabinfo) - slabinfo) * 10000 / $3))

	echo "measured: $1 possible CPUs, $2 nodes: $bytes bytes a cache, SLUB $slub"
	echo "measured: instructions a cache to read$costs slabinfo $((slabinfo / 10000))"
	at_least "$bytes" 100 "the bytes seen for each cache"
	at_most "$worst" $((3 * slabinfo)) "the instructions to read the costliest table"
}

# Until the kernel's generator is seeded, SLUB pays 11,000 instructions more for each new slab.
seed_kernel() {
	head -c 1 /dev/random >/dev/null
}

# sgipool_events TRACE: how many of its lines name a function of sgipool.
sgipool_events() {
	grep -c '\[sgipool\]' "$1" || :
}
