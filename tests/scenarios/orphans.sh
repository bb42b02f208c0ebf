# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# sgipool unloads with live objects, and when it is back, a free of one does no harm.

allow leak
allow 'never destroyed'
baseline=$(bare_pages)
load
client 'size 40; alloc 50000; scribble; free 49993; address; forget'
from_class=${ANSWERS#* }
client 'size 96; create; alloc 50000; scribble; free 49995; address; forget'
from_cache=${ANSWERS#* }

rmmod client
expect_eq "$(stat_of module)" client "the owner of a cache that outlived it"
echo 2 >/proc/sys/vm/drop_caches
rmmod sgipool
logged 1 'sgipool: .*class:40.*\b7\b'
logged 1 'sgipool: .*client.*\b5\b'
at_most $(($(bare_pages) - baseline)) 32 "the number of pages kept for twelve objects"

allow 'sgipool: '
load
dmesg -c >/dev/null
client "free_address $from_class; free_address $from_cache" '1 1' "whether the orphans are intact"
logged 2 'sgipool: '
expect_eq "$(total classes free)" 0 "the number of free objects"
client "size 40; alloc 10000; on_page $from_class; free" '10000 0'
client "size 96; alloc 10000; on_page $from_cache; free" '10000 0'
