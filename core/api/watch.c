// SPDX-License-Identifier: GPL-2.0
/* Running a function with each of its allocations accounted for. */
#include "api.h"

int sgipool_watch(struct sgipool_watch *watch, void (*fn)(void *data), void *data)
{
	int err = sgipool_watch_begin(watch);

	if (err)
		return err;
	fn(data);
	/* Frees that are on their way are no leaks. Wait only if there could be some. */
	if (sgipool_watch_has_live()) {
		rcu_barrier();
		sgipool_rcu_barrier();
	}
	return sgipool_watch_end();
}
EXPORT_SYMBOL_GPL(sgipool_watch);
