// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a limit. From one number to another is easy: see sgipool_limit_change(). The hard
 * part is to impose one on a busy cache, whose calls have charged nothing. sgipool_get_stats()
 * will not do, since it takes a batch that is on its way between two tiers for live objects.
 * Instead, each call that does not charge leaves a trace of one of two kinds:
 *
 *	a pop or a push		changes a list, with preemption off. While those paths are
 *				closed, sgipool_heap_popped() gives their exact sum.
 *	any other call		changes a counter. It may have slept since it found no limit,
 *				so it then looks again. If there is one by now, it calls
 *				sgipool_limit_catch_up().
 *
 * A limit comes and goes by the same steps. Meanwhile, all calls take the slow path and charge.
 *
 *	close --> grace period --> sum, and set the limit --> grace period --> open
 *
 * The sum is added when a limit comes and taken off when it goes, which leaves the pops and
 * pushes that were made without one. The second grace period lets a quick path read its list
 * and args.limit with no barrier: if the list is open, they agree.
 */
#include "cache.h"

static DEFINE_MUTEX(switch_lock);

static void setlimit_close(struct sgipool_cache *cache, bool closed)
{
	WRITE_ONCE(cache->switching, closed);
	sgipool_mode_update(cache);
}

/* The grace periods are expedited, since the cache is slow for as long as they last. */
static void setlimit_switch(struct sgipool_cache *cache, unsigned long limit)
{
	struct sgipool_heap *heap = cache->heaps[SGIPOOL_PLAIN];
	long popped;

	setlimit_close(cache, true);
	synchronize_rcu_expedited();
	popped = heap ? sgipool_heap_popped(heap) : 0;
	sgipool_limit_change(cache, limit, limit ? popped : -popped);
	synchronize_rcu_expedited();
	setlimit_close(cache, false);
}

int sgipool_cache_set_limit(struct sgipool_cache *cache, unsigned long limit)
{
	if (!cache || !__sgipool_accept(cache) || (limit && limit < cache->args.reserve))
		return -EINVAL;
	guard(mutex)(&switch_lock);
	/* If there is no memory for that, kmalloc() goes on standing in. */
	if (limit && !cache->args.limit && !cache->dead)
		sgipool_backing_init(cache, true);
	if (!limit != !cache->args.limit)
		setlimit_switch(cache, limit);
	else if (limit != cache->args.limit)
		sgipool_limit_change(cache, limit, 0);
	return 0;
}
EXPORT_SYMBOL_GPL(sgipool_cache_set_limit);
