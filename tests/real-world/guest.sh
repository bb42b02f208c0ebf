# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of scripts/real-world. The kernel's command line sets MEASURE,
# and ALLOCATOR to slub, header, pool or hand. A case defines:
#
#   CACHES     a pattern for the names of its caches, if it has a pool way
#   prepare    what comes before the part that is measured
#   workload   that part, which fails if the code misbehaves
#   served     checks that sgipool served the objects
#   unload     removes the modules, so that sgipool can report a leak

# CACHES for a case that pools kmalloc(). The rest of the kernel uses them too.
# shellcheck disable=SC2034 # the cases read it
SMALL_KMALLOC='^kmalloc-(8|16|32|64|96|128)$'

# The most pages that the caches, on either allocator, and the classes held at
# once. It samples as fast as it can, on the second CPU, until /tmp/stop appears.
# shellcheck disable=SC2016 # awk expands it
peak_pages() {
	taskset 2 awk -v caches="$CACHES" -v tables="$TABLES" '
		function pool(file, names,    sum, column, i) {
			while ((getline <file) > 0)
				if (column && $1 ~ names)
					sum += $column
				else if (!column)
					for (i = 1; i <= NF; i++)
						if ($i == "pages")
							column = i
			close(file)
			return sum
		}
		function slab(file,    sum) {
			while ((getline <file) > 0)
				if ($1 ~ caches)
					sum += $6 * $15
			close(file)
			return sum
		}
		BEGIN {
			while ((getline <"/tmp/stop") < 0) {
				now = slab("/proc/slabinfo") + pool(tables "/caches", caches)
				now += pool(tables "/classes", ".")
				if (now > peak)
					peak = now
			}
			print "figure:", peak + 0
		}'
}

measure_none() {
	workload
}

measure_pages() {
	taskset -p 1 $$ >/dev/null
	peak_pages &
	sampler=$!
	workload
	touch /tmp/stop
	wait $sampler
}

# Has scripts/real-world.d/count.c count the workload, and the ten seconds in which
# either allocator finishes what it put off. The figure is only for comparison:
# under --icount an instruction takes a nanosecond, and this is the time of all tasks.
measure_instructions() {
	mount -t cgroup -o cpuacct none /sys/fs/cgroup
	# Keep the serial driver out of the count.
	dmesg -n 4
	tell </proc/kallsyms
	for file in /*.ko; do
		[ "$file" = /sgipool.ko ] || echo "program $(basename "$file" .ko | tr - _)"
	done | tell
	sleep 30
	echo start | tell
	read -r before </sys/fs/cgroup/cpuacct.usage
	workload
	sleep 10
	read -r after </sys/fs/cgroup/cpuacct.usage
	echo stop | tell
	echo "figure: $((after - before))"
}

# The workload stays in this shell, so the tool's command only waits for it.
measure_advice() {
	[ -d "/sys/module/$WATCHED" ] || insmod "$WATCHED.ko"
	mkfifo /tmp/watching /tmp/done
	sgipool-advise "$WATCHED" -- sh -c 'echo >/tmp/watching; read -r _ </tmp/done' &
	adviser=$!
	read -r _ </tmp/watching
	workload
	echo >/tmp/done
	wait $adviser
}

now() {
	awk '/^now at/ { print $3; exit }' /proc/timer_list
}

# The median of eleven runs.
measure_time() {
	for _ in $(seq 11); do
		before=$(now)
		workload
		echo $((($(now) - before) / 1000000)) >>/tmp/times
	done
	echo "figure: $(sort -n /tmp/times | sed -n 6p)"
}

# pooled FILE ROW: that cache or class has served objects from pages of its own.
pooled() {
	[ "$(cell "$1" "$2" allocs)" -gt 0 ] || fail "$2 served nothing"
	# A count ends with a long pause, in which idle pages go back.
	[ "$MEASURE" = instructions ] || [ "$(cell "$1" "$2" pages)" -gt 0 ] ||
		fail "$2 has no pages"
	[ "$1" = classes ] || expect_eq "$(cell "$1" "$2" backing)" pool "the backing of $2"
	echo "row: $2: $(cell "$1" "$2" allocs) allocs, $(cell "$1" "$2" pages) pages"
}

# cache_served NAME: that cache has served objects, from magazines or from pool pages.
cache_served() {
	if [ "$ALLOCATOR" != header ]; then
		pooled caches "$1"
		return
	fi
	[ "$(cell caches "$1" allocs)" -gt 0 ] || fail "$1 served nothing"
	expect_eq "$(cell caches "$1" backing)" slab:magazine "the backing of $1"
	echo "row: $1: $(cell caches "$1" allocs) allocs"
}

# kmalloc_served SIZE [CLASS]: kmalloc() has used the magazines for SIZE or, in the
# pool way, that class. Magazines count no calls, so they must hold objects now.
kmalloc_served() {
	if [ "$ALLOCATOR" = pool ]; then
		pooled classes "class:${2:-$1}"
		return
	fi
	# A count ends with a long pause, in which idle magazines are emptied.
	[ "$MEASURE" != instructions ] || return 0
	kept=$(total lists length "kmalloc:$1")
	[ "$kept" -gt 0 ] || fail "kmalloc:$1 is empty: $(awk '$3' "$TABLES/lists")"
	echo "row: kmalloc:$1: $kept objects in magazines"
}

# make_tree: /tmp/tree gets 200 files of 500 to 20,000 random bytes.
make_tree() {
	for size in 500 3000 4096 9000 20000; do
		mkdir -p /tmp/tree/$size
		for file in $(seq 40); do
			head -c $size /dev/urandom >"/tmp/tree/$size/$file"
		done
	done
}

# logged TEXT: the kernel's log has a line with that text.
logged() {
	dmesg | grep -q "$1" || fail "the log lacks '$1'"
}

# until_unused MODULE: wait for the references that go after a grace period, or in a worker.
until_unused() {
	until [ "$(cat "/sys/module/$1/refcnt")" = 0 ]; do sleep 0.1; done
}

# remove MODULE...: these, and then sgipool.
remove() {
	rmmod "$@"
	[ "$ALLOCATOR" = slub ] || rmmod sgipool
}

# shellcheck source=/dev/null
. /workload.sh
# Until the random generator is seeded, SLUB pays thousands of instructions for each new slab.
[ "$MEASURE" = none ] || head -c 1 /dev/random >/dev/null
[ "$ALLOCATOR" = slub ] || insmod sgipool.ko
prepare
"measure_$MEASURE"
[ "$ALLOCATOR" = slub ] || served
unload
