// SPDX-License-Identifier: GPL-2.0
/* Running a function with each of its allocations accounted for. */
#include "api.h"

int sgipool_watch(struct sgipool_watch *watch, void (*fn)(void *data), void *data)
{
	struct sgipool_ledger_entry leak = {};
	int err;

	if (cmpxchg(&sgipool_watched, NULL, current))
		return -EBUSY;
	sgipool_current_watch = watch;
	sgipool_watch_incomplete = false;
	watch->allocs = 0;
	sgipool_mode_update_all();

	fn(data);

	/* Frees that are on their way are no leaks. Wait only if there could be some. */
	if (!RB_EMPTY_ROOT(&sgipool_watched_allocs.entries)) {
		rcu_barrier();
		sgipool_rcu_barrier();
	}
	watch->leaks = sgipool_ledger_clear(&sgipool_watched_allocs, &leak);
	watch->leak_caller = leak.caller;
	watch->leak_size = leak.size;
	err = sgipool_watch_incomplete ? -ENOMEM : 0;

	/* Pairs with the next watcher's cmpxchg(). */
	smp_store_release(&sgipool_watched, NULL);
	sgipool_mode_update_all();
	return err;
}
EXPORT_SYMBOL_GPL(sgipool_watch);
