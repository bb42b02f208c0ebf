time sgipool-advise advise-subject -- load 'plain 200' 'typesafe 11' 'large 12' 'huge 13' 'charged 14' 'mempool 15' 'bulk 4' 'hoard 100' 'unhoard 100' 'big 16' 'account 17' 'kvmalloc 18' 'sensitive 19' 'resize 20' 'kfree_rcu 21' 'call_rcu 22' 'callback 23' 'tail 24' 'reuse 25' 'give_copy 26' 'spaced 27' 'escaped 28'
time sgipool-advise advise-subject -- load 'give 3' 'give_rcu 4' 'give_large 5'
time sgipool-advise dns_resolver -- add_key
