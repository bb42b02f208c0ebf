# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the report says of loads whose every allocation is known.

# site FUNCTION ALLOCS SIZE FATE
site() {
	says "^ $1\+0x[0-9a-f]+ $2 [^ ]+ $3 $4\$"
}

# taken FUNCTION TEXT: among the frees that make a build unsafe.
taken() {
	sed -n '/^Other code frees/,/^$/p' /tmp/report | grep -Eq "^  $1\+0x.*: $2" ||
		fail "no alarm for $1: $2"
}

echo '== Every way to free its own objects raises no alarm'
advise advise-subject -- load 'plain 200' 'typesafe 11' 'large 12' 'huge 13' 'charged 14' \
	'mempool 15' 'bulk 4' 'hoard 100' 'unhoard 100' 'big 16' 'account 17' 'kvmalloc 18' \
	'sensitive 19' 'resize 20' 'kfree_rcu 21' 'call_rcu 22' 'callback 23' 'tail 24' 'reuse 25' \
	'give_copy 26' 'spaced 27' 'escaped 28' 'windowed 29'
never_says '^Other code frees| NO$|lost event|who frees|not in sysfs'
says '^subject_plain 200 '
site do_plain 200 64 yes
site do_mempool 15 328 yes
site do_typesafe 11 200 'with ALL_CACHES \(type-safe\)'
site do_large 12 1024 'with ALL_CACHES \(above 512 bytes\)'
site do_huge 13 5000 'no: above 4096 bytes'
site do_charged 14 80 'no: SLAB_ACCOUNT'
site do_windowed 29 96 'no: usercopy window'
site do_hoard 100 40 'with KMALLOC'
site tail_alloc 24 40 'with KMALLOC'
site do_big 16 200 'no: above 128 bytes'
site do_account 17 24 'no: .*GFP.*_ACCOUNT'
site do_kvmalloc 18 48 'no: comes from _*kvmalloc_node'
site do_give_copy 26 14 'no: comes from kstrdup'
says '^ do_give_copy.* 26 freed by'
# A hundred objects at once, each 24 bytes smaller in its class.
says '^with KMALLOC [^ ]+ [0-9]+ [^ ]+ 2400 as far as seen'
says 'bulk calls.*\(16 allocated, 41 freed\)'
says 'sites that did not run: do_give\+'
says '^Verdict: not worth it'

echo '== Odd names stay text'
says '^odd -> name: \$\(id\) %s ptr=0 27 '
site do_spaced 27 416 'with ALL_CACHES \(type-safe\)'
says '^odd/\?\[2J\? 28 '
site do_escaped 28 440 'with ALL_CACHES \(type-safe\)'
expect_eq "$(tr -d '\n -~' </tmp/report)" '' 'what is not printable'

echo '== Frees by other code rule out the switches that would pool those objects'
advise advise_subject -- load 'give 3' 'give_rcu 4' 'give_large 5'
taken do_give '3 freed by stranger_free, called at do_give\+'
taken do_give_rcu '4 freed by stranger_free_rcu \[stranger\]'
taken do_give_large '5 freed by stranger_free'
says '^header alone .* as far as seen'
says '^Verdict: .*never use -DSGIPOOL_DROPIN_KMALLOC or -DSGIPOOL_DROPIN_ALL_CACHES$'

echo '== A cache that other code uses rules out the header'
advise advise_subject -- load 'give_cache 1'
taken do_give_cache '1 freed by stranger_cache_free \[stranger\], with kmem_cache_free'
says '^Verdict: do not move it'

echo "== The key code frees dns_resolver's payloads"
advise dns_resolver -- add_key
taken dns_resolver_preparse '1 freed by (key_gc|user_destroy).*, with kfree_sensitive'
says '^Verdict: .*never use -DSGIPOOL_DROPIN_KMALLOC$'
