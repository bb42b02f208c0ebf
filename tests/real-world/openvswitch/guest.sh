# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
#
# A learning switch hears from new hosts. ovs-vswitchd gives the datapath a flow for each,
# and removes it after ten idle seconds.

# shellcheck source=tests/real-world/pktgen.sh
. /pktgen.sh

HOSTS=2000

# Packets are lost if the daemon falls behind, as it does unless the clock counts instructions.
least=0
[ "$MEASURE" != instructions ] || least=$((HOSTS / 2))

flows() {
	ovs-dpctl show | awk '$1 == "flows:" { print $2 }'
}

prepare() {
	insmod openvswitch.ko
	make_wire 'src_mac 02:00:00:00:00:00' "src_mac_count $HOSTS" 'ratep 1000'
	mkdir -p /var/run/openvswitch
	ovsdb-tool create /tmp/db /vswitch.ovsschema
	ovsdb-server /tmp/db --remote=punix:/var/run/openvswitch/db.sock --pidfile --detach
	ovs-vsctl --no-wait init
	# In the first ten seconds after boot, version 3.1 starts no thread for new flows.
	sleep 10
	ovs-vswitchd --pidfile --detach
	ovs-vsctl add-br switch -- add-port switch port
}

workload() {
	send $HOSTS
	sleep 1
	[ "$(flows)" -gt $least ] || fail "the datapath has only $(flows) flows"
	sleep 11
	until [ "$(flows)" = 0 ]; do sleep 1; done
}

served() {
	cache_served sw_flow
}

unload() {
	ovs-vsctl del-br switch
	kill "$(cat /var/run/openvswitch/ovs-vswitchd.pid)"
	kill "$(cat /var/run/openvswitch/ovsdb-server.pid)"
	ovs-dpctl dump-dps | xargs -r ovs-dpctl del-dp
	until_unused openvswitch
	remove openvswitch
}
