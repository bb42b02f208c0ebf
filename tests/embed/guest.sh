# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# hello and odd_one carry sgipool. plain is hello's source as a client of sgipool.ko.

HELLO=$TABLES-hello
ODD=$TABLES-odd_one

allow() {
	echo "expect: $1" >/dev/kmsg
}

# logged TEXT: it has appeared once since the last call.
logged() {
	expect_eq "$(dmesg -c | grep -cF "$1")" 1 "the count of '$1'"
}

parameter() {
	cat "/sys/module/$1/parameters/$2"
}

# call MODULE CALL [ADDRESS]
call() {
	echo "$2 ${3:-}" >"/sys/module/$1/parameters/call"
}

answer() {
	call "$@"
	parameter "$1" answer
}

is_gone() {
	[ ! -e "/sys/module/$1" ] && [ ! -e "$TABLES-$1" ] || fail "something of $1 is left"
}

cd /ko || exit

echo '--- it runs from before the init until after the exit, or after a failed init'
insmod hello.ko
[ ! -e "$TABLES" ] || fail 'a copy has taken the name of sgipool.ko'
rmmod hello
logged 'hello: stops with pool memory'
is_gone hello
if insmod hello.ko fail=1; then fail 'a failed init loaded'; fi
dmesg -c | grep 'hello: stops with pool memory'
is_gone hello
allow 'cannot load: bypass=1 and guard=1'
if insmod hello.ko fail=1 sgipool_bypass=1 sgipool_guard=1; then fail 'it loaded'; fi
if dmesg -c | grep 'hello: stops'; then fail 'the host started without sgipool'; fi
is_gone hello

echo '--- what a host leaves behind is named'
allow 'hello unloads without removing its handler'
allow 'hello_points: leak: 0 live objects, never destroyed by hello'
insmod hello.ko careless=1
rmmod hello
dmesg | grep 'sgipool: hello unloads without removing its handler'
logged 'sgipool: hello_points: leak: 0 live objects, never destroyed by hello'

echo "--- a parameter's functions may allocate before the init and after the exit"
insmod odd-one.ko early=1 early=2
rmmod odd_one
logged 'odd_one: its parameter is freed'

echo '--- each copy has its own tables and parameters'
insmod sgipool.ko ratelimit=0
insmod plain.ko
insmod hello.ko sgipool_ratelimit=0
insmod odd-one.ko sgipool_ratelimit=0 sgipool_guard=1
expect_eq "$(parameter sgipool guard)$(parameter hello sgipool_guard)" NN
expect_eq "$(parameter odd_one sgipool_guard)" Y
expect_eq "$(values caches name)" plain_points
expect_eq "$(values "$HELLO/caches" name)" hello_points
expect_eq "$(values "$ODD/caches" name)" odd_points
expect_eq "$(ls "$HELLO")" "$(ls "$TABLES")" "the list of hello's tables"

if [ "${counted:-}" ]; then
	for pairs in cache_pairs front_pairs; do
		inside=$(answer hello $pairs) outside=$(answer plain $pairs)
		echo "instructions in 1000 $pairs: $inside embedded, $outside with sgipool.ko"
		[ "$inside" -gt 10000 ] || fail 'nothing was counted'
		expect_eq "$inside" "$outside" "the count of $pairs"
	done
fi

echo "--- another copy's object is reported, and stays as it was"
allow ': wrong copy: '
# ignores MODULE OBJECT CALL...
ignores() {
	local module="$1" object="$2" name

	shift 2
	call hello fill "$object"
	for name; do
		call "$module" "$name" "$object"
		logged ': wrong copy: '
		[ "$module" = odd_one ] || expect_eq "$(parameter "$module" answer)" 0 "$name's result"
	done
	expect_eq "$(answer hello is_filled "$object")" 1 'whether the object is whole'
}
native='free free_sized free_rcu cache_free cache_free_bulk cache_free_rcu realloc usable_size'
dropin='kfree kfree_rcu kfree_sensitive kmem_cache_free krealloc'
for guard in 1 0; do
	rmmod odd_one
	insmod odd-one.ko sgipool_ratelimit=0 sgipool_guard=$guard
	of_odd=$(parameter odd_one object)
	of_hello=$(parameter hello object)
	of_plain=$(parameter plain object)
	# shellcheck disable=SC2086 # they are lists
	{
		ignores hello "$of_odd" $native
		ignores hello "$of_plain" $native
		ignores plain "$of_odd" $native
		ignores odd_one "$of_hello" $dropin
	}
	expect_eq "$(answer hello owns "$of_odd")" 1 'whether kfree() must not have it'
	expect_eq "$(cell "$ODD/caches" odd_points live)" 1
	expect_eq "$(cell "$HELLO/caches" hello_points live)" 1
	expect_eq "$(cell caches plain_points live)" 1
	call odd_one kfree "$of_odd"
	call hello free "$of_hello"
	call plain free "$of_plain"
	if dmesg -c | grep sgipool:; then fail 'a copy refused its own object'; fi
done

echo '--- an object that outlives its copy is an orphan'
allow 'odd_points: leak: 1 live object'
allow ': ownerless object: '
of_odd=$(parameter odd_one object)
rmmod odd_one
call hello free "$of_odd"
logged ': ownerless object: '
rmmod plain sgipool hello

echo '--- a host with only an exit unloads, and one with only an init stays'
insmod only-exit.ko
[ -e "$ODD/classes" ] || fail 'sgipool has not started'
rmmod odd_one
logged 'odd_one: only an exit'
is_gone odd_one
insmod only-init.ko
logged 'odd_one: only an init'
if rmmod odd_one; then fail 'a module without an exit was unloaded'; fi
