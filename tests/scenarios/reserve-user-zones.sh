# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Highmem and movable memory hold no objects. A reserve that would fit only with them is
# refused at once, and not after it has taken all the memory that the kernel can use.
# Both zones are large, because the kernel and the guest's files may take 60 MiB of them.
# kernels: stock-6.12
# guest: --cpus 1 --memory 384 --append movablecore=160M --append highmem=160M

allocated_kib() {
	awk -v kib="$PAGE_KIB" '/^pgalloc_/ { pages += $2 } END { print pages * kib }' /proc/vmstat
}

allow 'cannot create cache "client"'
load
client free_kib
free=$ANSWERS
at_least "$(meminfo MemAvailable)" $((free * 7 / 6)) "what is available to a process"

before=$(allocated_kib)
refused 'client refused' client "size 512; reserve $((free * 2)); create"
taken=$(($(allocated_kib) - before))
echo "measured: a reserve of $free KiB is refused after $taken were allocated"
at_most $taken $((free / 4)) "the KiB allocated before the refusal"
client "reserve $((free * 2 * 2 / 3)); create; destroy"
