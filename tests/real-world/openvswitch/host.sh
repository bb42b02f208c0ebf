# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Open vSwitch's datapath, under its own daemons. Their packages are unpacked, not installed.

need iproute2 libbpf1 libcap-ng0 libnuma1 libssl3 libunbound8 libxdp1

SWITCH=$OUT/$name/switch/usr
COMMON=$OUT/$name/common/usr

ways=(header)
paths=(net/openvswitch/{Makefile,'*.[ch]'})
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
obj-m := openvswitch.o'
guest=(--in-turns --module veth --module pktgen --module nfnetlink
	--file "$CASES/pktgen.sh" --program ip
	--program "$SWITCH/lib/openvswitch-switch/ovs-vswitchd"
	--program "$OUT/$name/bin/ovsdb-server" --program "$OUT/$name/bin/ovsdb-tool"
	--program "$OUT/$name/bin/ovs-vsctl" --program "$OUT/$name/bin/ovs-dpctl"
	--file "$SWITCH/share/openvswitch/vswitch.ovsschema")

link_sources() {
	link_paths "$1"
	[[ ! -d $OUT/$name/bin ]] || return 0
	unpack openvswitch-switch "${SWITCH%/usr}"
	unpack openvswitch-common "${COMMON%/usr}"
	mkdir "$OUT/$name/bin"
	find "$SWITCH" "$COMMON" -path '*bin/ovs*' -exec ln -s -t "$OUT/$name/bin" {} +
}

title='Open vSwitch'

checks() {
	runs 'sets up a flow for each new host, and removes it when it is idle'
}
