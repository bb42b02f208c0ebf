// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a limit. From one number to another is easy. The hard part is to impose one on a busy
 * cache, whose live objects have not been charged:
 *
 *  1. All calls take the spine, charge the limit, and count in one shared word: see live.c.
 *  2. After a grace period no call counts on a CPU any more, so those counts can be summed.
 *  3. The sum is charged, the limit is set, and the quick path opens again.
 */
#include "../cache/slab.h"
#include "limit.h"
#include "rcu.h"

static DEFINE_MUTEX(setlimit_lock);

/* The grace period is expedited, since the cache is slow for as long as it lasts. */
static void setlimit_impose(struct sgipool_cache *cache, unsigned long to)
{
	long aside = atomic_long_read(&cache->live_aside);

	/* If there is no memory for that, kmalloc() goes on standing in. */
	sgipool_backing_init(cache, true);
	if (!cache->limit)
		sgipool_limit_create(cache);
	sgipool_limit_begin(cache->limit);
	synchronize_rcu_expedited();
	sgipool_limit_change(cache->limit, to, aside + sgipool_live_on_cpus(cache));
	sgipool_mode_set(cache, SGIPOOL_MODE_SWITCH, false);
	/* The RCU frees of a cache with a limit wait for no late round. */
	sgipool_rcu_hurry(cache);
	sgipool_rcu_relax(cache);
}

static void setlimit_lift(struct sgipool_cache *cache)
{
	sgipool_limit_change(cache->limit, 0, 0);
	sgipool_mode_set(cache, SGIPOOL_MODE_LIMIT, false);
	/* No call of this limit's time may change the next one's count. */
	synchronize_rcu_expedited();
}

int sgipool_cache_set_limit(struct sgipool_cache *cache, unsigned long limit)
{
	if (!cache || !__sgipool_accept(cache) || (limit && limit < cache->args.reserve))
		return -EINVAL;
	guard(mutex)(&setlimit_lock);
	if (limit == cache->args.limit || (sgipool_mode(cache) & SGIPOOL_MODE_DEAD))
		return 0;
	if (!cache->args.limit)
		setlimit_impose(cache, limit);
	else if (!limit)
		setlimit_lift(cache);
	else
		sgipool_limit_change(cache->limit, limit, 0);
	WRITE_ONCE(cache->args.limit, limit);
	return 0;
}
EXPORT_SYMBOL_GPL(sgipool_cache_set_limit);
