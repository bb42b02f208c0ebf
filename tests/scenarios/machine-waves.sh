# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Waves of 32 MiB of large objects cost at most 1.1 times SLUB's instructions, or 1.25 times if
# only single pages are free.
# kernels: stock-6.12
# skip: i386: the test counts no instructions there
# guest: --icount

# shellcheck source=tests/scenarios/machine/machine.sh
. /machine.sh
start_machine 0
for bound in 110: '125:spare_kib=49152 singles=1'; do
	HOG=${bound#*:}
	for size in 2048 4096; do
		count=$((32 * 1024 * 1024 / size))
		compare "size=$size burst=$count rounds=4"
		costs_at_most "${bound%%:*}" $((4 * count)) "waves of $size bytes $HOG"
	done
done
end_machine
