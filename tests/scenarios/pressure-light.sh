# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The light pressure of streaming through the page cache is enough to get idle memory back,
# also with the LRU that asks least of shrinkers. It is over before ageing could help.
# kernels: stock-6.1
# guest: --icount --module null_blk

load
for side in 1:SLUB 0:sgipool; do
	client "clear; slub ${side%:*}"
	strand 0 40
	before=$(held_kib client) start=$(now_ms)
	dd if=/dev/nullb0 of=/dev/null bs=1M count=512 2>/dev/null
	after=$(held_kib client)
	echo "measured: ${side#*:}: $before KiB, and $after after reading for $(($(now_ms) - start)) ms"
done
at_least "$before" $((20 * 1024)) "the KiB that lay idle"
at_most "$after" $((before / 4)) "the KiB left"
