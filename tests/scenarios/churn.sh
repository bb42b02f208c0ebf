# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A live set falls from 500,000 objects to 20,000 and keeps being replaced at random. Ten
# seconds after it settles, sgipool holds at most twice SLUB's memory.
# kernels: stock-6.12
# guest: --icount

# The set shrinks while it is replaced.
gradually() {
	client 'alloc 500000' 500000
	for _ in $(seq 48); do client 'thin 10000; replace 10000; sleep 100'; done
}

# 99% are freed at random first.
suddenly() {
	client 'alloc 1000000; thin 990000' 1000000
}

# run FALL SLUB: the KiB held after ten seconds of replacement, and after ten more of rest.
run() {
	client "slub $2; create; shuffle 1"
	$1
	for _ in $(seq 100); do client 'replace 3000; sleep 96'; done
	held_kib client
	sleep 10
	held_kib client
	client 'free; destroy'
}

load
client 'room 1000000; size 56'
for fall in gradually suddenly; do
	run $fall 0 >/tmp/pool
	run $fall 1 >/tmp/slub
	echo "$fall $(cat /tmp/pool /tmp/slub | xargs)" >>/tmp/held
done
awk '{ print "measured:", $1 ":", $2, "KiB, SLUB", $4 "; at rest", $3 ", SLUB", $5 }' /tmp/held
while read -r fall busy rested slub_busy slub_rested; do
	at_most "$busy" $((2 * slub_busy)) "the KiB held after falling $fall"
	at_most "$rested" $((2 * slub_rested)) "the KiB held at rest after falling $fall"
done </tmp/held
