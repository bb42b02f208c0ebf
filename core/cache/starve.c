// SPDX-License-Identifier: GPL-2.0
/*
 * What makes a reserve a mempool. With the reserve out and no memory, a caller that may sleep
 * waits for a free, and now and then tries for memory again. It never starts the OOM killer.
 */
#include <linux/sched/signal.h>

#include "cache.h"

/* How often a waiter tries for memory. Each try may reclaim. */
#define RETRY_PERIOD	(HZ / 4)

/* Whether a request waits for the reserve, in place of a last attempt with its own flags. */
bool sgipool_reserve_is_last_resort(const struct sgipool_request *req)
{
	const struct sgipool_cache_args *args = &req->cache->args;

	if (!args->reserve || req->cache->dead || !gfpflags_allow_blocking(req->gfp))
		return false;
	/* No memory would ever come for this one. */
	if (sgipool_is_pool_only(args) && (req->gfp & ~__SGIPOOL_GFP_POOLED))
		return false;
	return !(req->gfp & (SGIPOOL_GFP_BEYOND_RESERVE | __GFP_NORETRY | __GFP_RETRY_MAYFAIL));
}

/* Call after adding to the reserve. Wakes the first waiter for whom it has enough. */
void sgipool_reserve_wake(struct sgipool_cache *cache)
{
	struct sgipool_waiter *waiter;

	scoped_guard(raw_spinlock_irqsave, &cache->reserve.lock) {
		list_for_each_entry(waiter, &cache->starving, link) {
			if (waiter->count > cache->reserve.length)
				continue;
			list_del_init(&waiter->link);
			WRITE_ONCE(waiter->granted, true);
			sgipool_wake_later(waiter);
			break;
		}
	}
	sgipool_wake_due();
}

/* For a request that has failed to get @n objects, and holds none. Returns whether to try again. */
bool sgipool_reserve_wait(struct sgipool_request *req, unsigned long n)
{
	unsigned int state = req->gfp & __GFP_NOFAIL ? TASK_UNINTERRUPTIBLE : TASK_KILLABLE;
	struct sgipool_cache *cache = req->cache;
	SGIPOOL_WAITER(waiter, n);

	if (req->failure != SGIPOOL_NO_MEMORY || !sgipool_reserve_is_last_resort(req) ||
	    signal_pending_state(state, current))
		return false;
	sgipool_request_hold(req);
	scoped_guard(raw_spinlock_irqsave, &cache->reserve.lock) {
		if (cache->reserve.length >= n)
			return true;
		waiter.task = current;
		list_add_tail(&waiter.link, &cache->starving);
	}
	set_current_state(state);
	if (!READ_ONCE(waiter.granted))
		io_schedule_timeout(RETRY_PERIOD);
	__set_current_state(TASK_RUNNING);

	scoped_guard(raw_spinlock_irqsave, &cache->reserve.lock)
		list_del(&waiter.link);
	sgipool_wake_cancel(&waiter);
	return true;
}
