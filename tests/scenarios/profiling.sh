# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With allocation profiling, each of a client's lines keeps its own tag.
# kernels: uml-6.12
# guest: --append sysctl.vm.mem_profiling=1

insmod /sgipool.ko
insmod /tagged.ko
# The kernel adds its own records to some sizes, so those are only told apart.
expect_eq "$(awk '/tagged\.c:/ && $2 == 1 { print $1 }' /proc/allocinfo | sort -u | wc -l)" 6 \
	"the lines that hold one allocation each"
rmmod tagged
