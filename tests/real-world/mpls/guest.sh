# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# What a routing daemon does: it loads a table, moves it to another next hop, and withdraws it.

CACHES=$SMALL_KMALLOC
ROUTES=3000

# each_label FORMAT
each_label() {
	seq 100 $((ROUTES + 99)) | sed "s/.*/$1/"
}

prepare() {
	insmod mpls_router.ko
	echo $((ROUTES + 100)) >/proc/sys/net/mpls/platform_labels
	/bin/ip link add port up type veth peer name wire
	/bin/ip link set wire up
	each_label 'route add & as 1& via inet 10.0.0.2 dev port' >/tmp/add
	each_label 'route replace & as 2& via inet 10.0.0.3 dev port' >/tmp/replace
	each_label 'route delete &' >/tmp/delete
}

# "ip" stops at the first request that fails, such as one to delete a missing route.
workload() {
	for batch in add replace delete; do
		/bin/ip -family mpls -batch /tmp/$batch
	done
}

served() {
	kmalloc_served 64
}

unload() {
	expect_eq "$(/bin/ip -family mpls route)" '' "the routes that are left"
	/bin/ip link delete port
	remove mpls_router
}
