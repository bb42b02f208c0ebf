# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# ipt_NETFLOW, a flow exporter from outside the kernel's tree. Debian's package is
# unpacked, not installed, and configured as DKMS would.

need iptables libxtables-dev pkgconf

PACKAGE_DIR=$OUT/$name/package
XTABLES=usr/lib/x86_64-linux-gnu/xtables

kernel=stock-6.1
# shellcheck disable=SC2016 # make expands it
kbuild='include $(src)/Makefile
ccflags-y += -Wno-cpp -Wno-format -Wno-implicit-fallthrough'
# Its table's hooks flip static keys.
guest=(--in-turns --module iptable_filter --program /usr/sbin/iptables-legacy
	--program "$OUT/flood" --program "$OUT/collect"
	--file "/$XTABLES/libxt_standard.so:$XTABLES/"
	--file "$PACKAGE_DIR/$XTABLES/libipt_NETFLOW.so:$XTABLES/")

unpack_and_configure() (
	local kernel_source_dir

	kernel_source_dir=$("$ROOT/scripts/kernel" "$kernel")/build
	unpack iptables-netflow-dkms "$PACKAGE_DIR"
	cd "$PACKAGE_DIR"/usr/src/ipt-netflow-* || exit
	# shellcheck source=/dev/null
	. ./dkms.conf >/dev/null
	{ $PRE_BUILD && make version.h compat_def.h; } &>"$PACKAGE_DIR/log" ||
		die "cannot configure ipt_NETFLOW: see $PACKAGE_DIR/log"
	touch "$PACKAGE_DIR/ready"
)

link_sources() {
	[[ -e $PACKAGE_DIR/ready ]] || unpack_and_configure
	cp -sf "$PACKAGE_DIR"/usr/src/ipt-netflow-*/{Makefile,*.[ch]} "$1"
}

watched=ipt_NETFLOW
title=ipt_NETFLOW

checks() {
	runs 'accounts a flood of new flows, and exports each'
}
