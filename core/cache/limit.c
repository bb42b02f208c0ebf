// SPDX-License-Identifier: GPL-2.0
/*
 * A cache's limit. Objects are charged before they are handed out, and uncharged once they
 * are free. The room under the limit is kept in one of two ways:
 *
 *	exact	One shared word counts the charged objects. Only now can a charge fail.
 *	spread	Each CPU has some of the room as credit, and the rest is spare. A free adds
 *		to its CPU's credit, so no cache line moves between CPUs.
 *
 * The room is spread while there is plenty, and gathered when the spare runs out. Credit
 * changes atomically, so gathering needs no help from other CPUs, and works in any context.
 *
 * Tasks that wait for room form a queue, and keep the count exact. A free that makes enough
 * room for the first of them hands it over directly. A waiter gets all that it asked for
 * or nothing, and so never holds a part that another needs. Until a bulk fits, callers
 * that do not wait may use the room, since they may fail only at the limit.
 *
 * The count is above the limit after that has been lowered. It can be below 0 while a limit
 * is being imposed, which setlimit.c explains.
 */
#include <linux/sched/signal.h>

#include "cache.h"

/* Spreading and gathering visit each CPU, so they must be good for this many charges a CPU. */
#define WORTH_SPREADING	8

/* The most credit that a CPU gets at a time. */
#define MAX_GRANT	128UL

static bool limit_is_spread(struct sgipool_limit *limit)
{
	return atomic_long_read(&limit->charged) == SGIPOOL_SPREAD;
}

static noinline void limit_spread(struct sgipool_cache *cache)
{
	struct sgipool_limit *limit = &cache->limit;
	long charged;
	int cpu;

	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		if (limit->wanted || limit_is_spread(limit) || limit->most == SGIPOOL_UNLIMITED)
			return;
		charged = atomic_long_xchg(&limit->charged, SGIPOOL_SPREAD);
		/* The limit may have been lowered. Whoever saw the mark is waiting for our lock. */
		if (charged > limit->most) {
			atomic_long_set_release(&limit->charged, charged); /* as limit_gather() */
			return;
		}
		limit->spare = limit->most - charged;
		for_each_possible_cpu(cpu)
			atomic_long_set(&per_cpu_ptr(cache->cpus, cpu)->credit, 1);
	}
}

/* Needs the lock. Whoever finds its credit gone meanwhile waits for that. */
static void limit_gather(struct sgipool_cache *cache)
{
	unsigned long room = cache->limit.spare;
	int cpu;

	if (!limit_is_spread(&cache->limit))
		return;
	for_each_possible_cpu(cpu)
		room += atomic_long_xchg(&per_cpu_ptr(cache->cpus, cpu)->credit, 0) - 1;
	/* A client that frees what it never allocated makes too much room. */
	room = min_t(unsigned long, room, cache->limit.most);
	/* Pairs with the cmpxchg() in limit_count(), whose caller may need a refilled reserve. */
	atomic_long_set_release(&cache->limit.charged, cache->limit.most - room);
}

/* Reads the count again, since one from before a change of limit must not refuse a charge. */
static bool limit_count_is_still(struct sgipool_limit *limit, long *charged)
{
	long before = *charged;

	/* Pairs with smp_store_release() in sgipool_limit_change(). */
	smp_rmb();
	*charged = atomic_long_read(&limit->charged);
	return *charged == before;
}

/* Adds @n to the exact count. Returns the room that is left, -ENOSPC, or -EAGAIN if spread. */
static __always_inline long limit_count(struct sgipool_cache *cache, long n)
{
	long charged = atomic_long_read(&cache->limit.charged), room;

	do {
		if (unlikely(charged == SGIPOOL_SPREAD))
			return -EAGAIN;
		room = READ_ONCE(cache->limit.most) - (charged + n);
		if (room < 0 && limit_count_is_still(&cache->limit, &charged))
			return -ENOSPC;
	} while (room < 0 ||
		 !atomic_long_try_cmpxchg(&cache->limit.charged, &charged, charged + n));
	return room;
}

/* Takes @n off the exact count, even if that stays above the limit. Returns false if spread. */
static __always_inline bool limit_discount(struct sgipool_limit *limit, long n)
{
	long charged = atomic_long_read(&limit->charged);

	do {
		if (unlikely(charged == SGIPOOL_SPREAD))
			return false;
	} while (!atomic_long_try_cmpxchg(&limit->charged, &charged, charged - n));
	return true;
}

/* How many objects must be freed before all the waiters fit. It is negative if there is room. */
long sgipool_limit_excess(struct sgipool_cache *cache)
{
	long charged = atomic_long_read(&cache->limit.charged);

	return (charged == SGIPOOL_SPREAD ? 0 : charged) - READ_ONCE(cache->limit.most) +
	       READ_ONCE(cache->limit.wanted);
}

static noinline bool limit_charge_spare(struct sgipool_cache *cache, unsigned long n)
{
	struct sgipool_limit *limit = &cache->limit;
	unsigned long flags, grant;
	bool charged = true;

	raw_spin_lock_irqsave(&limit->lock, flags);
	if (limit_is_spread(limit) && limit->spare >= n) {
		grant = min((limit->spare - n) / (2 * num_online_cpus()), MAX_GRANT);
		limit->spare -= n + grant;
		atomic_long_add(grant, &raw_cpu_ptr(cache->cpus)->credit);
	} else {
		limit_gather(cache);
		charged = limit_count(cache, n) >= 0;
	}
	raw_spin_unlock_irqrestore(&limit->lock, flags);
	return charged;
}

/* Charges @n objects, all or none, and never waits. An exact limit takes no lock either. */
bool sgipool_charge(struct sgipool_cache *cache, unsigned long n)
{
	long room = limit_count(cache, n);

	if (room == -EAGAIN)
		return sgipool_take_credit(cache, n) || limit_charge_spare(cache, n);
	if (room >= WORTH_SPREADING * (long)nr_cpu_ids && !cache->limit.exact &&
	    !READ_ONCE(cache->limit.wanted))
		limit_spread(cache);
	return room >= 0;
}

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
		if (limit_count(cache, waiter->count - freed) < 0)
			break;
		freed = 0;
		limit_dequeue(limit, waiter);
		WRITE_ONCE(waiter->granted, true);
		sgipool_wake_later(waiter);
	}
	if (!limit_discount(limit, freed))
		limit->spare += freed;
}

static noinline void limit_release(struct sgipool_cache *cache, unsigned long freed)
{
	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock)
		limit_serve(cache, freed);
	sgipool_wake_due();
}

/* For objects that this CPU's credit did not take. */
void sgipool_uncharge_shared(struct sgipool_cache *cache, unsigned long n)
{
	/*
	 * The count's cmpxchg() is a full barrier. It pairs with that of a charge, whose caller
	 * may need the reserve that we refilled, and with smp_mb() in sgipool_limit_wait().
	 */
	if (unlikely(READ_ONCE(cache->limit.wanted)) || !limit_discount(&cache->limit, n))
		limit_release(cache, n);
	else if (unlikely(READ_ONCE(cache->limit.wanted)))
		limit_release(cache, 0);
}

/* For an exact limit. Takes no lock, and returns whether somebody should serve the waiters. */
bool sgipool_uncharge_quietly(struct sgipool_cache *cache)
{
	limit_discount(&cache->limit, 1);
	return READ_ONCE(cache->limit.wanted);
}

void sgipool_uncharge(struct sgipool_cache *cache, unsigned long n)
{
	if (!sgipool_give_credit(cache, n))
		sgipool_uncharge_shared(cache, n);
}

/*
 * Needs the lock. Brings the count up to date with the calls that did not charge or uncharge.
 * It takes in only what is new in their counters, so it cannot count a call twice.
 */
static void limit_catch_up(struct sgipool_cache *cache)
{
	struct sgipool_limit *limit = &cache->limit;
	unsigned long sum = atomic_long_read(&limit->nolock_live);
	int id;

	for_each_possible_cpu(id) {
		struct sgipool_cache_cpu *cpu = per_cpu_ptr(cache->cpus, id);

		sum += sgipool_peek(cpu->slow_live) + sgipool_peek(cpu->slab_allocs) -
		       sgipool_peek(cpu->slab_frees);
	}
	limit_gather(cache);
	atomic_long_add_return(sum - limit->settled, &limit->charged); /* as limit_count() */
	limit->settled = sum;
}

void sgipool_limit_catch_up(struct sgipool_cache *cache)
{
	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock) {
		if (cache->limit.most != SGIPOOL_UNLIMITED)
			limit_catch_up(cache);
		limit_serve(cache, 0);
	}
	sgipool_wake_due();
}

static long limit_most(unsigned long limit)
{
	return limit ? min_t(unsigned long, limit, SGIPOOL_UNLIMITED - 1) : SGIPOOL_UNLIMITED;
}

/* @popped is added to the count, once there is a limit. Only setlimit.c may go to or from 0. */
void sgipool_limit_change(struct sgipool_cache *cache, unsigned long to, long popped)
{
	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock) {
		limit_gather(cache);
		cache->limit.settled -= popped;
		if (to)
			limit_catch_up(cache);
		/* The count comes first. Pairs with smp_rmb() in limit_count_is_still(). */
		smp_store_release(&cache->limit.most, limit_most(to));
		WRITE_ONCE(cache->args.limit, to);
		limit_serve(cache, 0);
	}
	/* A bulk may no longer fit, and a handler may have more to evict. */
	sgipool_limit_kick(cache);
}

void sgipool_limit_init(struct sgipool_cache *cache)
{
	cache->limit.most = limit_most(cache->args.limit);
	raw_spin_lock_init(&cache->limit.lock);
	INIT_LIST_HEAD(&cache->limit.waiters);
}

/* Wakes the waiters without serving them, because a handler might now do better. */
void sgipool_limit_kick(struct sgipool_cache *cache)
{
	struct sgipool_waiter *waiter;

	scoped_guard(raw_spinlock_irqsave, &cache->limit.lock) {
		/* Pairs with smp_load_acquire() in evict_for_limit(). */
		smp_store_release(&cache->limit.kicks, cache->limit.kicks + 1);
		list_for_each_entry(waiter, &cache->limit.waiters, link)
			sgipool_wake_later(waiter);
	}
	sgipool_wake_due();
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
			limit_gather(cache);
			waiter->task = current;
			list_add_tail(&waiter->link, &limit->waiters);
			WRITE_ONCE(limit->wanted, limit->wanted + waiter->count);
			/* Pairs with sgipool_uncharge_shared(): it sees us, or we its room. */
			smp_mb();
			limit_serve(cache, 0);
		}
	}
	sgipool_wake_due();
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
	sgipool_wake_cancel(waiter);
	sgipool_wake_due();
	return waiter->granted;
}
