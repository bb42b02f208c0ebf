# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Each allocation, free and failure is one event, which names the client.

# expect_events WAY ALLOCS FREES FAILURES
expect_events() {
	local event counts=''

	for event in alloc free fail; do
		counts="$counts $(grep -c "sgipool_$event: .*call_site=way_$1[+.]" /tmp/trace || :)"
	done
	expect_eq "$counts" " $2 $3 $4" "the number of events of way_$1"
	events=$((events + $2 + $3 + $4))
}

expect_line() {
	grep -Eq -e "$1" /tmp/trace || fail "no event matches '$1'"
}

go() {
	: >"$TRACING/trace"
	tell ways go
	tell ways_dropin go
	sleep 1
	# The copy allocates, so with the kernel's events on it might never end.
	echo 0 >"$TRACING/tracing_on"
	cat "$TRACING/trace" >/tmp/trace
	echo 1 >"$TRACING/tracing_on"
}

mount -t tracefs trace "$TRACING"
insmod /sgipool.ko
insmod /ways.ko
echo 1 >"$TRACING/events/sgipool/enable"
insmod /ways_dropin.ko

for guard in 1 0; do
	echo $guard >"$PARAMETERS/guard"
	go
	events=0
	for way in inline node charged slab class constant variable typed array delete_rcu rcu \
		kmem_cache kmalloc kvfree sensitive sensitive_large kfree_rcu kfree_rcu_large; do
		expect_events $way 1 1 0
	done
	for way in realloc krealloc krealloc_large; do expect_events $way 2 2 0; done
	for way in bulk slab_bulk kmem_bulk; do expect_events $way 3 3 0; done
	for way in over_limit injected no_memory; do
		expect_events $way 0 0 1
		expect_line "call_site=way_$way.* reason=$way\$"
	done
	expect_eq "$(grep -c ' sgipool_' /tmp/trace)" "$events" "the number of all events"
done
grep -E 'way_(rcu|injected)' /tmp/trace
expect_line 'name=plain\\040%s call_site=way_inline.* size=40 gfp_flags=GFP_KERNEL pooled=1'
expect_line 'name=large call_site=way_slab.* pooled=0'
expect_line 'name=dropin call_site=way_kfree_rcu.* rcu=1'

hist=$TRACING/events/sgipool/sgipool_alloc
if [ -e "$hist/hist" ]; then
	echo 0 >"$TRACING/events/sgipool/enable"
	echo 'hist:keys=call_site.sym:values=size if name == "large"' >"$hist/trigger"
	go
	cat "$hist/hist" >/tmp/trace
	expect_line 'way_slab_bulk.* hitcount: +3 +size: +3000'
	expect_line 'Hits: 4$'
	echo '!hist:keys=call_site.sym:values=size' >"$hist/trigger"
fi

# The kernel's own events name the client too.
echo 0 >"$TRACING/events/sgipool/enable"
echo 1 >"$TRACING/events/kmem/kmalloc/enable"
go
for way in constant variable realloc kvfree; do
	expect_line "kmalloc: call_site=way_${way}[+.]"
done
! grep -q ' sgipool_[a-z]*: ' /tmp/trace || fail "there are events while they are off"

echo 1 >"$TRACING/events/sgipool/enable"
rmmod ways_dropin ways sgipool
