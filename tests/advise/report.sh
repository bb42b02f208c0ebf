# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the report says of loads whose every allocation is known.

# site FUNCTION CELLS
site() {
	says "^ ?$2 $1\+0x"
}

echo '== Every way to free its own objects is safe'
advise 0 --check KMALLOC advise-subject -- load 'plain 200' 'typesafe 11' 'large 12' 'huge 13' \
	'charged 14' 'mempool 15' 'hoard 100' 'unhoard 100' 'big 16' 'account 17' 'kvmalloc 18' \
	'sensitive 19' 'resize 20' 'kfree_rcu 21' 'call_rcu 22' 'callback 23' \
	'give_copy 26' 'give_cache 1' 'drain 1'
site do_plain '200 64 cache yes ALL_CACHES'
site do_mempool '15 328 mempool yes ALL_CACHES'
site do_huge '13 5000 cache no: too large -'
site do_charged '14 80 cache no: charged.* -'
site do_hoard '100 64 kmalloc yes KMALLOC'
site do_big '16 256 kmalloc yes -'
site do_account '17 32 kmalloc no: charged.* -'
site do_give_copy '26 16 kmalloc no: from kstrdup\(\) -'
says "do_big\+0x\w+ subject.c:$(grep -n 'kmalloc(200' /subject.c | cut -d: -f1)\$"
says '^The header alone: not worth it'
says '^-DSGIPOOL_DROPIN_KMALLOC: safe'
says 'freed all 225 objects'
says '^-DSGIPOOL_DROPIN_ALL_CACHES: safe'
says 'freed all 238 objects'
says 'no allocation was seen at: '

echo '== A free by other code is unsafe, also by a tail call; a reused address is not'
advise 3 --check ALL_CACHES advise_subject -- \
	load 'give 3' 'give_rcu 4' 'give_large 5' 'give_plain 6' 'reuse 25'
says '^-DSGIPOOL_DROPIN_KMALLOC: unsafe'
says '^ do_give\+.*: 3 freed by other code, called from (do_give|stranger_free)\+'
says '^ do_give_rcu\+.*: 4 freed by other code, called from stranger_free_rcu\+.* \[stranger\]'
says '^ do_give_large\+.*: 5 freed by other code'
says '^ do_give_plain\+.*: 6 freed by other code, called from stranger_cache_free\+'
never_says 'do_reuse.*freed by other'
