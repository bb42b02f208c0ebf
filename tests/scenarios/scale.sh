# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Ten million live objects cost at most 1.3 times as much each as one million.
# kernels: none
# guest: --icount --memory 1024

# The timer's period. It may expire that long after interrupts went off, so the
# wait that it sees can be that much too short.
PERIOD=20000

# In KiB. Only the difference between two calls means anything.
memory_used() {
	client free_kib
	echo $((-ANSWERS))
}

# measure N: print instructions per 1,000 objects for allocation, a shrink with all of
# them live, free in random order and a last shrink; bytes per 1,000 objects; and the
# most instructions for which sgipool made an interrupt wait.
measure() {
	local n="$1" used

	client "room $n; size 56; create"
	used=$(memory_used)
	client "cycles; alloc $n; cycles; shrink; cycles"
	used=$(($(memory_used) - used))
	# shellcheck disable=SC2086 # one argument an answer
	set -- $ANSWERS
	expect_eq "$2" "$n" "the number of objects"
	echo "allocation $((($3 - $1) * 1000 / n))"
	echo "shrink-live $((($4 - $3) * 1000 / n))"
	at_least $((used * 1024 / n)) 55 "the bytes seen for each object"
	echo "bytes $((used * 1024 * 1000 / n))"

	client 'shuffle 1; cycles; free; cycles; shrink; cycles'
	# shellcheck disable=SC2086
	set -- $ANSWERS
	echo "free $((($2 - $1) * 1000 / n))"
	echo "shrink-freed $((($3 - $2) * 1000 / n))"

	client "timer $PERIOD; alloc $n; keep_one_a_page; drop_caches; free; shrink; destroy; lateness"
	at_least "${ANSWERS##* }" 200 "the longest wait, if the timer sees sgipool's locks,"
	echo "interrupts-off ${ANSWERS##* }"
}

# Let the work of booting end. No instructions run meanwhile, so it takes no time.
sleep 30
load
measure 1000000 >/tmp/small
measure 10000000 >/tmp/large
echo "measured: objects 1,000,000 10,000,000"
paste /tmp/small /tmp/large >/tmp/both
awk '{ print "measured:", $1, $2, $4 }' /tmp/both
while read -r what small _ large; do
	[ "$what" != interrupts-off ] || small=$((small + PERIOD))
	at_most $((large * 10)) $((small * 13)) "ten times $what at ten million"
done </tmp/both
