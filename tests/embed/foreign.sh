# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Another copy's object is reported, and stays as it was.

NATIVE='free free_sized free_rcu cache_free cache_free_bulk cache_free_rcu realloc usable_size'
DROPIN='kfree kfree_rcu kfree_sensitive kvfree_sensitive kmem_cache_free krealloc'

# ignores CLIENT OBJECT WORDS REGEX: each call that would free, resize or measure it does.
ignores() {
	local name calls="$NATIVE"

	[ "$1" != odd_one ] || calls=$DROPIN
	call hello fill "$2"
	for name in $calls; do
		call "$1" "$name" "$2"
		logged ": $3: "
		also_logged ": $3: .*$4"
		[ "$1" = odd_one ] || expect_eq "$(parameter "$1" answer)" 0 "$name's result"
	done
	expect_eq "$(answer hello is_filled "$2")" 1 'whether the object is whole'
	expect_eq "$(answer hello owns "$2")" 1 'whether kfree() must not have it'
}

allow ': wrong copy: '
allow ': ownerless object: '
load_all
insmod stranger.ko
dmesg -c >/dev/null
of_stranger=$(printf %x "$(parameter stranger object)")
of_orphan=$(printf %x "$(parameter stranger orphan)")

for guard in 0 1; do
	echo "--- with guard $guard"
	tell sgipool guard $guard
	tell hello sgipool_guard $guard
	tell odd_one sgipool_guard $guard
	of_odd=$(parameter odd_one object)
	of_hello=$(parameter hello object)
	of_plain=$(parameter plain object)
	ignores hello "$of_odd" 'wrong copy' '\[odd_one\]'
	ignores hello "$of_plain" 'wrong copy' '\[sgipool\]'
	ignores plain "$of_hello" 'wrong copy' '\[hello\]'
	ignores odd_one "$of_hello" 'wrong copy' '\[hello\]'
	for client in hello odd_one; do
		ignores $client "$of_stranger" 'wrong copy' '\[stranger\]'
		ignores $client "$of_orphan" 'ownerless object' ignored
	done
	for owner in stranger plain; do
		expect_eq "$(answer hello alloc_from "$(printf %x "$(parameter $owner cache)")")" 0 \
			"what $owner's cache gave"
		logged ': wrong copy: cache '
	done
	call hello dump "$of_stranger"
	logged 'sgipool page of another copy, stranger_identify [stranger]'
	tell stranger identify "0x$of_hello"
	logged 'it belongs to __sgipool_identity [hello]'

	expect_eq "$(cell "$ODD/caches" odd_points live)" 1
	expect_eq "$(cell "$HELLO/caches" hello_points live)" 1
	expect_eq "$(cell caches plain_points live)" 1
	call odd_one kfree "$of_odd"
	call hello free "$of_hello"
	call plain free "$of_plain"
	no_report 'a copy refused its own object'
done

echo '--- an object that outlives its copy is an orphan'
allow 'odd_points: leak: 1 live object'
of_odd=$(parameter odd_one object)
rmmod odd_one
ignores hello "$of_odd" 'ownerless object' ignored
rmmod stranger plain sgipool hello
