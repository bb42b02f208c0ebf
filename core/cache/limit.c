// SPDX-License-Identifier: GPL-2.0
/*
 * The queue of tasks that wait for room under a cache's limit. A free that makes enough
 * room for the first of them hands it over directly. A waiter gets all that it asked for
 * or nothing, and so never holds a part that another needs. Until a bulk fits, callers
 * that do not wait may use the room, since they may fail only at the limit.
 */
#include <linux/sched/signal.h>

#include "cache.h"

static void limit_dequeue(struct sgipool_limit *limit, struct sgipool_waiter *waiter)
{
	list_del_init(&waiter->link);
	WRITE_ONCE(limit->wanted, limit->wanted - waiter->count);
}

/* Uncharges @freed objects, and serves the waiters that then fit. */
static void limit_serve(struct sgipool_cache *cache, long freed)
{
	struct sgipool_limit *limit = &cache->limit;
	struct sgipool_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &limit->waiters, link) {
		if (!sgipool_charge(cache, waiter->count - freed))
			break;
		freed = 0;
		limit_dequeue(limit, waiter);
		WRITE_ONCE(waiter->granted, true);
		wake_up_process(waiter->task);
	}
	/* A full barrier, as in sgipool_uncharge(). */
	atomic_long_sub_return(freed, &limit->charged);
}

void sgipool_limit_release(struct sgipool_cache *cache, unsigned long freed)
{
	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock)
		limit_serve(cache, freed);
}

/* Wakes the waiters without serving them, because a handler might now do better. */
void sgipool_limit_kick(struct sgipool_cache *cache)
{
	struct sgipool_waiter *waiter;

	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock) {
		/* Pairs with smp_load_acquire() in evict_for_limit(). */
		smp_store_release(&cache->limit.kicks, cache->limit.kicks + 1);
		list_for_each_entry(waiter, &cache->limit.waiters, link)
			wake_up_process(waiter->task);
	}
}

/*
 * Joins the queue, unless @waiter has its place already. Then sleeps until it is served,
 * a kick follows number @kicks, @timeout ends, or in TASK_KILLABLE a fatal signal comes.
 */
void sgipool_limit_wait(struct sgipool_cache *cache, struct sgipool_waiter *waiter,
			unsigned int kicks, unsigned int state, long timeout)
{
	struct sgipool_limit *limit = &cache->limit;

	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		if (!waiter->task) {
			waiter->task = current;
			list_add_tail(&waiter->link, &limit->waiters);
			WRITE_ONCE(limit->wanted, limit->wanted + waiter->count);
			/* Pairs with sgipool_uncharge(): it sees us, or we see its room. */
			smp_mb();
			limit_serve(cache, 0);
		}
	}
	for (;;) {
		set_current_state(state);
		if (READ_ONCE(waiter->granted) || READ_ONCE(limit->kicks) != kicks || !timeout ||
		    signal_pending_state(state, current))
			break;
		timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);
}

/* Leaves the queue, if @waiter ever joined it. Returns whether it was served. */
bool sgipool_limit_leave(struct sgipool_cache *cache, struct sgipool_waiter *waiter)
{
	if (!waiter->task)
		return false;
	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock) {
		if (!waiter->granted) {
			limit_dequeue(&cache->limit, waiter);
			limit_serve(cache, 0);
		}
	}
	return waiter->granted;
}
