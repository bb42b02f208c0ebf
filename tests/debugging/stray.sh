# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A pool object in the kernel's own calls: guard names it, and docs/debugging.md tells the rest.

insmod /sgipool.ko
insmod /mistakes.ko
tell mistakes by_kfree
! dmesg | grep -q 'stray free' || fail "there is a report without guard"

if [ -d /sys/kernel/tracing ]; then
	# Any guard will do, and the object's own adds its history.
	for name in class:8 strays; do
		dmesg -c >/dev/null
		echo "$name 1" >"$TABLES/guard"
		tell mistakes by_kfree
		echo "$name 0" >"$TABLES/guard"
		logged 'sgipool: strays: stray free: .* by by_kfree'
	done
	logged 'Allocated with size 64 by by_kfree'
	dmesg -c >/dev/null
	tell mistakes by_kfree
	! dmesg | grep -q 'stray free' || fail "there is a report after guard has gone off"
fi

tell mistakes by_others
case $(uname -r) in
6.*)
	logged 'ksize: 0, the neighbour is whole'
	logged 'krealloc: 0, the neighbour is whole'
	logged 'kfree_sensitive: 0, the neighbour is whole'
	;;
*)
	logged 'ksize: 4096, the neighbour is whole'
	logged 'krealloc: 64, the neighbour is damaged'
	logged 'kfree_sensitive: 64, the neighbour is damaged'
	;;
esac
