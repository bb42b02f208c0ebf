# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The walk of docs/debugging.md: find a leak and an overflow, and unload nothing.

insmod /sgipool.ko
insmod /server.ko
tell server serve 1000
expect_eq "$(cell caches session live)" 100 "the number of leaked objects"
! dmesg | grep -q 'sgipool: session' || fail "there is a report without guard"

echo 'session 1' >"$TABLES/guard"
tell server serve 30
cat "$TABLES/holders"
expect_eq "$(values holders function)" session_clone "the function that holds objects"
expect_eq "$(cell holders session live)" 3 "the number that it holds"
logged 'sgipool: session: overflow: .* offset 44 '
logged 'Allocated with size 44 by session_open \[server\]'
echo 'session 0' >"$TABLES/guard"
expect_eq "$(cell caches session backing)" pool "the backing"

# Sampling finds both too, though neither is the first allocation of a batch.
dmesg -c >/dev/null
sleep 6
echo 100 >"$PARAMETERS/sample_ms"
tell server serve 300000
cat "$TABLES/profile"
logged 'sgipool: session: overflow'
expect_eq "$(values profile function)" session_clone "the function in the profile"
within "$(held_by profile session_clone)" 3000 90000 "the estimate of 30,000 leaked objects"
rmmod server sgipool
