# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the report says of loads whose every allocation is known.

# site FUNCTION ALLOCS SIZE MAGAZINES POOLED
site() {
	says "^ $1\+0x[0-9a-f]+ $2 [^ ]+ $3 $4 $5\$"
}

# taken FUNCTION TEXT: among the frees that make a build unsafe.
taken() {
	sed -n '/^Other code frees/,/^$/p' /tmp/report | grep -Eq "^  $1\+0x.*: $2" ||
		fail "no alarm for $1: $2"
}

# saving BUILD: its instructions in all.
saving() {
	sed -n "s/^$1  *[^ ]*  *\([^ ]*\) .*/\1/p" /tmp/report
}

# price WORKLOAD: what the table of costs says that one object of a cache saves.
price() {
	awk -v name="$1" '$1 == name && $3 == "kmem_cache" { print $4 - $5 }' \
		/bin/sgipool-advise.d/costs.txt
}

echo '== Every way to free its own objects raises no alarm'
advise advise-subject -- load 'plain 200' 'typesafe 11' 'large 12' 'huge 13' 'charged 14' \
	'mempool 15' 'bulk 4' 'hoard 100' 'unhoard 100' 'big 16' 'account 17' 'kvmalloc 18' \
	'sensitive 19' 'resize 20' 'kfree_rcu 21' 'call_rcu 22' 'callback 23' 'tail 24' 'reuse 25' \
	'give_copy 26' 'spaced 27' 'escaped 28' 'windowed 29' 'give_cache 1'
never_says '^Other code frees| NO$|lost event|who frees|not in sysfs'
says '^subject_plain 200 '
site do_plain 200 64 yes 'with ALL_CACHES'
site do_mempool 15 328 yes 'with ALL_CACHES'
site do_typesafe 11 200 yes 'with ALL_CACHES'
site do_large 12 1024 yes 'with ALL_CACHES'
site do_huge 13 5000 no 'no: above 4096 bytes'
site do_charged 14 80 no 'no: SLAB_ACCOUNT'
site do_windowed 29 96 yes 'no: usercopy window'
site do_hoard 100 40 yes 'with KMALLOC'
site tail_alloc 24 40 yes 'with KMALLOC'
site do_big 16 200 yes 'no: above 128 bytes'
site do_account 17 24 no 'no: .*GFP.*_ACCOUNT'
site do_kvmalloc 18 48 no 'no: comes from _*kvmalloc_node'
site do_give_copy 26 14 no 'no: comes from kstrdup'
says '^ do_give_copy.* 26 freed by'
says '^ do_give_cache.* 1 freed by stranger_cache_free'
# A hundred objects at once, each 24 bytes smaller in its class.
says '^with KMALLOC [^ ]+ [0-9]+ [^ ]+ 2400 as far as seen'
says 'bulk calls.*\(16 allocated, 41 freed\)'
says 'sites that did not run: do_give\+'
says '^Verdict: not worth it'

echo '== Odd names stay text'
says '^odd -> name: \$\(id\) %s ptr=0 27 '
site do_spaced 27 416 yes 'with ALL_CACHES'
says '^odd/\?\[2J\? 28 '
site do_escaped 28 440 yes 'with ALL_CACHES'
expect_eq "$(tr -d '\n -~' </tmp/report)" '' 'what is not printable'

echo '== Frees by other code rule out the switches that would pool those objects'
advise advise_subject -- load 'give 3' 'give_rcu 4' 'give_large 5'
taken do_give '3 freed by stranger_free, called at do_give\+'
taken do_give_rcu '4 freed by stranger_free_rcu \[stranger\]'
taken do_give_large '5 freed by stranger_free'
says '^header alone .* always$'
says '^Verdict: .*never use -DSGIPOOL_DROPIN_KMALLOC or -DSGIPOOL_DROPIN_ALL_CACHES$'

echo '== So does a free through the cache, which leaves the other switch and the header alone'
advise advise_subject -- load 'give_plain 100' 'plain 10'
taken do_give_plain '100 freed by stranger_cache_free \[stranger\], with kmem_cache_free'
says '^header alone .* always$'
says '^with KMALLOC .* as far as seen$'
says '^Verdict: .*never use -DSGIPOOL_DROPIN_ALL_CACHES$'
expect_eq "$(saving 'header alone')" $((100 * $(price header-others-free) + 10 * $(price header)))

echo '== Each build has its own prices'
advise advise_subject -- load 'plain 100' 'windowed 10' 'huge 1'
rest=$((10 * $(price header) + $(price header-above-4096)))
expect_eq "$(saving 'header alone')" $((100 * $(price header) + rest))
expect_eq "$(saving 'with KMALLOC')" "$(saving 'header alone')"
pooled=$(($(price pairs) + $(price dropin) - $(price plain)))
expect_eq "$(saving 'with ALL_CACHES')" $((100 * pooled + rest))
advise advise_subject -- load 'big 100'
[ "$(saving 'header alone')" -gt 0 ] || fail 'magazines gain nothing on kmalloc()'
expect_eq "$(saving 'with KMALLOC')" $((100 * $(price above-128-dropin)))

echo "== The key code frees dns_resolver's payloads"
advise dns_resolver -- add_key
taken dns_resolver_preparse '1 freed by (key_gc|user_destroy).*, with kfree_sensitive'
says '^Verdict: .*never use -DSGIPOOL_DROPIN_KMALLOC$'
