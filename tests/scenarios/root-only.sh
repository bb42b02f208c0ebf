# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Only root can use the tables, even where debugfs is open to all.

as_nobody() {
	su nobody -c "$1"
}

echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
echo 'nobody:x:65534:' >/etc/group
chmod 755 /sys/kernel/debug
insmod /sgipool.ko guard=1

as_nobody 'ls /sys/kernel/debug' >/dev/null
for file in classes caches slabinfo lists fallback fallback_by_cache holders profile guard fail; do
	at_least "$(wc -l <"$TABLES/$file")" 1 "the number of lines that root reads in $file"
	refused 'Permission denied' as_nobody "cat $TABLES/$file"
	refused 'Permission denied' as_nobody "echo 'class:* 1' >$TABLES/$file"
done
chmod 700 /sys/kernel/debug
