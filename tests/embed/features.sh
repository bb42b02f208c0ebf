# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Each copy has every feature, and one copy's switches leave the others alone.

TRACING=/sys/kernel/tracing
CLIENTS='plain hello odd_one'

# use CLIENT: name its copy's tables, parameters and events, and its own cache and calls.
# shellcheck disable=SC2153 # the guest's lib.sh sets TABLES
use() {
	tables=$TABLES-$1 holder=$1 prefix=sgipool_ system=sgipool_$1
	cache=$1_points free=free
	[ "$1" != plain ] || tables=$TABLES holder=sgipool prefix='' system=sgipool
	[ "$1" != odd_one ] || cache=odd_points free=kfree
}

# holding TABLE: the copies' clients that have live objects there.
holding() (
	for name in $CLIENTS; do
		use "$name"
		awk 'NR > 1 && $4 > 0 { print $3 }' "$tables/$1"
	done | xargs
)

# with_objects COMMAND...: run it while each client has one new object.
with_objects() (
	for name in $CLIENTS; do parameter "$name" object >"/tmp/$name"; done
	"$@"
	for name in $CLIENTS; do
		use "$name"
		call "$name" $free "$(cat "/tmp/$name")"
	done
)

is_guarded() {
	expect_eq "$(holding holders)" "$client" 'who holds guarded objects'
	sgipool-top -d 0 --view holders | grep -E "^$cache +$holder +[a-z]+_get_object +$client +1 "
}

is_sampled() {
	for _ in $(seq 30); do
		[ -n "$(holding profile)" ] || sleep 0.2
	done
	expect_eq "$(holding profile)" "$client" 'who is in a profile'
}

load_all

echo '--- tables and parameters'
for client in $CLIENTS; do
	use "$client"
	expect_eq "$(values "$tables/caches" name)" "$cache"
	expect_eq "$(ls "$tables")" "$(ls "$TABLES")" "the list of $client's tables"
	for path in /sys/module/sgipool/parameters/*; do
		parameter "$holder" "$prefix${path##*/}" >/dev/null
	done
done

if [ "${counted:-}" ]; then
	for pairs in cache_pairs front_pairs; do
		inside=$(answer hello $pairs) outside=$(answer plain $pairs)
		echo "measured: 1000 $pairs: $inside instructions embedded, $outside with sgipool.ko"
		[ "$inside" -gt 10000 ] || fail 'nothing was counted'
		expect_eq "$inside" "$outside" "the count of $pairs"
	done
fi

echo '--- sgipool-top'
sgipool-top -d 0 >/tmp/top
grep '3 copies' /tmp/top
for client in $CLIENTS; do
	use "$client"
	grep -E "^$cache +$holder " /tmp/top
done

allow '_points: overflow: '
allow '_points: stray free: '
for client in $CLIENTS; do
	use "$client"
	echo "--- guard for $client, by parameter and by name"
	tell "$holder" "${prefix}guard" 1
	with_objects is_guarded
	tell "$holder" "${prefix}guard" 0
	echo "$cache 1" >"$tables/guard"
	with_objects is_guarded
	object=$(parameter "$client" object)
	call hello overrun "$object"
	call "$client" $free "$object"
	logged "sgipool: $cache: overflow: "
	echo "$cache 0" >"$tables/guard"

	echo "--- sampling for $client"
	tell "$holder" "${prefix}sample_ms" 10
	with_objects is_sampled
	tell "$holder" "${prefix}sample_ms" 0

	echo "--- an injected failure for $client"
	echo "$cache 1" >"$tables/fail"
	expect_eq "$(parameter "$client" object)" 0 'the object'
	expect_eq "$(cell "$tables/caches" "$cache" injected)" 1
done

[ -d $TRACING ] || { echo 'measured: this kernel has no trace events' && exit; }

mount -t tracefs trace $TRACING
for client in $CLIENTS; do
	use "$client"
	echo "--- trace events for $client"
	: >$TRACING/trace
	echo 1 >"$TRACING/events/$system/enable"
	with_objects :
	echo "$cache 1" >"$tables/fail"
	parameter "$client" object
	echo 0 >"$TRACING/events/$system/enable"
	events=$(sed -n 's/.* sgipool_\([a-z]*\): name=\([^ ]*\) .*/\1 \2/p' $TRACING/trace | xargs)
	expect_eq "$events" "alloc $cache free $cache fail $cache" 'the list of events'
	grep "sgipool_fail: .* \[$client\] .*reason=injected" $TRACING/trace
done

echo "--- all copies watch the kernel's kfree(), and only the object's own reports it"
allow free_large_kmalloc
for client in $CLIENTS; do
	use "$client"
	tell "$holder" "${prefix}guard" 1
	tell "$holder" "${prefix}sample_ms" 10
	echo 1 >"$TRACING/events/$system/enable"
done
for client in $CLIENTS; do
	use "$client"
	call hello kfree "$(parameter "$client" object)"
	logged ': stray free: '
	also_logged "sgipool: $cache: stray free: "
done

echo '--- the copies go with all of that switched on'
allow '_points: leak: 1 live object'
rmmod hello odd_one plain sgipool
expect_eq "$(find $TRACING/events /sys/kernel/debug -maxdepth 1 -name 'sgipool*')" '' 'what is left'
