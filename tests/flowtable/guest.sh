# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Each "flood FIRST COUNT" sends one packet for each of COUNT new flows, to the guest itself.

PARAMETERS=/sys/module/flowtable/parameters

# eventually WHAT COMMAND...
eventually() {
	local what=$1

	shift
	for _ in $(seq 600); do
		! "$@" || return 0
		sleep 0.1
	done
	fail "never seen: $what"
}

# pool_of PID: the name of the instance in that process's namespace.
pool_of() {
	echo "flows-$(readlink "/proc/$1/ns/net" | tr -dc 0-9)"
}

# listed PID: the flows in its namespace.
listed() {
	grep -c '^127\.' "/proc/$1/net/flowtable" || true
}

# send COUNT [PREFIX...]: flows that no earlier call has sent. All packets must pass.
next=0
send() {
	local count=$1

	shift
	expect_eq "$("$@" flood $next "$count")" "$count" "the number of packets that arrived"
	next=$((next + count))
}

ours() {
	cell caches "$pool" "$1"
}

# No flow awaits RCU.
is_settled() {
	[ "$(ours live)" = "$(listed $$)" ]
}

has_moved() {
	[ "$(pool_of "$1")" != "$pool" ]
}

was_logged() {
	dmesg | grep -Eq "flowtable: $1\$"
}

is_empty() {
	[ "$(ours live)" = 0 ]
}

# live_is OPERATOR COUNT: after one more flow, which may evict others.
live_is() {
	send 1
	test "$(ours live)" "$@"
}

has_failed_more_than() {
	[ "$(ours failures)" -gt "$1" ]
}

if [ -e sgipool.ko ]; then
	insmod sgipool.ko
else
	TABLES=$TABLES-flowtable
fi
insmod flowtable.ko limit=200 timeout=3600
ip link set lo up
pool=$(pool_of $$)

echo "the limit is exact, and the next flow evicts the oldest"
send 200
expect_eq "$(listed $$) $(ours live) $(ours limit) $(ours failures)" '200 200 200 0'
expect_eq "$(ours backing)" pool
grep -q ' 127\.1\.0\.0:9 17 1$' /proc/net/flowtable || fail "the first flow is not listed"
send 1
expect_eq "$(listed $$)" 168 "the number of flows after an eviction"
! grep -q ' 127\.1\.0\.0:9 ' /proc/net/flowtable || fail "the oldest flow was not evicted"
eventually 'the evicted flows are freed' is_settled

echo "a flood stays within the limit"
send 3000
[ "$(ours live)" -le 200 ] || fail "$(ours live) flows are live"
has_failed_more_than 0 || fail "the flood never met the limit"

echo "another namespace has a table and a limit of its own"
unshare -n sleep 3600 &
tenant=$!
eventually 'the new namespace' has_moved $tenant
other=$(pool_of $tenant)
before=$(listed $$)
nsenter -t $tenant -n ip link set lo up
send 150 nsenter -t $tenant -n
expect_eq "$(listed $tenant) $(cell caches "$other" live) $(listed $$)" "150 150 $before"

echo "the limit can be lifted, imposed and lowered"
! echo many >$PARAMETERS/limit 2>/dev/null || fail "a limit of 'many' was taken"
echo 0 >$PARAMETERS/limit
eventually 'the evicted flows are freed' is_settled
send $((600 - before))
expect_eq "$(ours live)" 600 "the number of flows without a limit"
echo 650 >$PARAMETERS/limit
expect_eq "$(ours limit) $(cell caches "$other" limit)" '650 650'
send 50
expect_eq "$(listed $$)" 650 "the number of flows at the new limit"
send 1
expect_eq "$(listed $$)" 618 "the number of flows after an eviction"
echo 100 >$PARAMETERS/limit
expect_eq "$(listed $$)" 618 "the number of flows once the limit is lower"
eventually 'new flows evict down to the limit' live_is -le 100

echo "a namespace takes its table with it"
kill $tenant
eventually "the end of $other" was_logged "$other counted 150 packets"
! grep -q "$other" "$TABLES/caches" || fail "$other is still there"

echo "idle flows expire"
echo 1 >$PARAMETERS/timeout
eventually 'an empty table' is_empty
echo 3600 >$PARAMETERS/timeout

echo "an unload waits for the flows in flight, and each has its packet counted"
send 101
made=$(ours allocs)
rmmod flowtable
was_logged "$pool counted $made packets" || fail "some of $made destructors did not run"

echo "so it does in the middle of a flood, and of changes to the limit"
insmod flowtable.ko limit=100
flood 0 16000000 >/dev/null &
flooder=$!
for limit in 0 300 0 50; do
	echo $limit >$PARAMETERS/limit
	cat /proc/net/flowtable >/dev/null
done
eventually 'a full table' has_failed_more_than "$(ours failures)"
rmmod flowtable
kill $flooder
[ ! -e sgipool.ko ] || rmmod sgipool
