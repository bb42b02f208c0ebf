# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's half of "make demo". /input is the text, and /expected the host's
# count of its words.

INDEX=/sys/kernel/debug/wordindex

# table FILE: its header, and the rows that hold more than zeroes.
table() {
	printf '\n%s\n' "$TABLES/$1"
	awk 'NR == 1 { for (i = 2; i <= NF; i++) counted[i] = $i ~ /^(live|pages|allocs|length)$/ }
	     { shown = NR == 1; for (i = 2; i <= NF; i++) if (counted[i] && $i > 0) shown = 1 }
	     shown { print "  " $0 }' "$TABLES/$1"
}

# stage TITLE FILE...
stage() {
	printf '\n=== %s ===\n' "$1"
	shift
	for file; do
		table "$file"
	done
}

# everywhere COLUMN: its sum over the classes and the caches.
everywhere() {
	echo $(($(total classes "$1") + $(total caches "$1")))
}

# Keep the notices about out-of-tree modules off the console, but not errors.
dmesg -n 4
insmod sgipool.ko
insmod wordindex.ko
dmesg -n 5

echo /input >$INDEX/file ||
	fail "cannot index the file. A word may be 4 MiB long, and on 1,048,576 lines, at most."
cmp $INDEX/counts expected || fail "the counts differ from the host's"
distinct=$(wc -l <expected)
cat $INDEX/lines >/tmp/lines
echo "Linux $(uname -r): $(awk '{ n += $1 } END { print n + 0 }' /tmp/lines) words," \
	"$distinct different. The counts equal the host's sort | uniq -c."
printf '\n%7s  %-24s %s\n' count word lines
cut -c 1-200 /tmp/lines | sort -k 1,1nr -k 2,2 | awk 'NR <= 5 {
	printf "%7d  %-24.24s", $1, $2
	for (i = 3; i <= NF && i <= 10; i++)
		printf " %s", $i
	print (NF > 10 || length($0) == 200 ? " ..." : "")
}'

stage "With the index live (unused rows are left out)" classes caches lists fallback
expect_eq "$(cell caches word_pool live)" "$distinct" "the number of live words"

echo >$INDEX/file
stage "After freeing it: the objects wait on free lists" classes caches lists
expect_eq "$(everywhere live)" 0 "the number of live objects"

echo 2 >/proc/sys/vm/drop_caches
sleep 1
stage "After reclaim: the pages are back with the kernel" classes caches lists
expect_eq "$(everywhere pages)" 0 "the number of pages"

rmmod wordindex sgipool
