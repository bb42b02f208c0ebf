# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# With failslab built in, magazines are off unless asked for. Then lockdep watches them.
# kernels: uml-6.12

# shellcheck source=tests/scenarios/slabs/slabs.sh
. /slabs.sh

load_slabs
slabs "$HEADER" 'size 100' create 'alloc 500' free
expect_eq "$(kept '.*')" 0 "what is kept by default"
unload_slabs

load_slabs magazines=1
slabs "$HEADER"
for verb in 'size 0' 'size 100' create; do
	slabs "$verb" 'alloc 500' free
	at_least "$(kept '.*')" 100 "the objects in magazines"
	slabs 'alloc 30000' shuffle free 'alloc 2000'
	answers 0 "the objects that were handed out twice" 'size 100' free 'alloc 3000' duplicates
	slabs free_rcu barrier 'alloc 30000' 'burst 3000' free_rcu 'alloc 500' free
	echo 2 >/proc/sys/vm/drop_caches
done
unload_slabs
