# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of scripts/real-world. The kernel's command line sets ALLOCATOR
# and MEASURE. A case defines:
#
#   CACHES     a pattern for the names of its caches
#   prepare    what comes before the part that is measured
#   workload   that part, which fails if the code misbehaves
#   served     checks that sgipool served the objects
#   unload     removes the modules, so that sgipool can report a leak

# CACHES for a case that moves kmalloc(). The rest of the kernel uses them too.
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
	[ "$MEASURE" = instructions ] || [ "$(cell "$1" "$2" pages)" -gt 0 ] || fail "$2 has no pages"
	[ "$1" = classes ] || expect_eq "$(cell "$1" "$2" backing)" pool "the backing of $2"
	echo "row: $2: $(cell "$1" "$2" allocs) allocs, $(cell "$1" "$2" pages) pages"
}

# logged TEXT: the kernel's log has a line with that text.
logged() {
	dmesg | grep -q "$1" || fail "the log lacks '$1'"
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
