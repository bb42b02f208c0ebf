// SPDX-License-Identifier: GPL-2.0
/*
 * The room under a limit, which is kept in one of two ways:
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
 * is being imposed, which setlimit.c explains. tests/model/limit.pml checks the rest.
 */
#include <linux/sched/signal.h>

#include "limit.h"

/* Spreading and gathering visit each CPU, so they must be good for this many charges a CPU. */
#define WORTH_SPREADING	8

/* The most credit that a CPU gets at a time. */
#define MAX_GRANT	128UL

/* What an exact limit has in place of its own. It stays 0. */
static DEFINE_PER_CPU(atomic_long_t, no_credit);

static bool limit_is_spread(struct sgipool_limit *limit)
{
	return atomic_long_read(&limit->charged) == SGIPOOL_SPREAD;
}

static void limit_spread(struct sgipool_limit *limit)
{
	long charged;
	int cpu;

	lockdep_assert_held(&limit->lock);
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
		atomic_long_set(per_cpu_ptr(limit->credit, cpu), 1);
}

/* Whoever finds its credit gone meanwhile waits for the lock. */
static void limit_gather(struct sgipool_limit *limit)
{
	unsigned long room = limit->spare;
	int cpu;

	lockdep_assert_held(&limit->lock);
	if (!limit_is_spread(limit))
		return;
	for_each_possible_cpu(cpu)
		room += atomic_long_xchg(per_cpu_ptr(limit->credit, cpu), 0) - 1;
	/* A client that frees what it never allocated makes too much room. */
	room = min_t(unsigned long, room, limit->most);
	/* Pairs with the cmpxchg() in limit_count(), whose caller may need a refilled reserve. */
	atomic_long_set_release(&limit->charged, limit->most - room);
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
static __always_inline long limit_count(struct sgipool_limit *limit, long n)
{
	long charged = atomic_long_read(&limit->charged), room;

	do {
		if (unlikely(charged == SGIPOOL_SPREAD))
			return -EAGAIN;
		room = READ_ONCE(limit->most) - (charged + n);
		if (room < 0 && limit_count_is_still(limit, &charged))
			return -ENOSPC;
	} while (room < 0 || !atomic_long_try_cmpxchg(&limit->charged, &charged, charged + n));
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

/* The room that is left, waiters aside. It is negative above a limit that has been lowered. */
long sgipool_limit_room(struct sgipool_limit *limit)
{
	long charged = atomic_long_read(&limit->charged);

	if (charged == SGIPOOL_SPREAD)
		charged = 0;
	return READ_ONCE(limit->most) - charged;
}

static bool limit_charge_spare(struct sgipool_limit *limit, unsigned long n)
{
	unsigned long grant;

	lockdep_assert_held(&limit->lock);
	if (!limit_is_spread(limit) || limit->spare < n) {
		limit_gather(limit);
		return limit_count(limit, n) >= 0;
	}
	grant = min((limit->spare - n) / (2 * num_online_cpus()), MAX_GRANT);
	limit->spare -= n + grant;
	atomic_long_add(grant, this_cpu_ptr(limit->credit));
	return true;
}

static noinline bool limit_charge_locked(struct sgipool_limit *limit, long n)
{
	bool charged = false;

	scoped_guard(raw_spinlock_irqsave, &limit->lock)
		charged = limit_charge_spare(limit, n);
	return charged;
}

static noinline void limit_try_spread(struct sgipool_limit *limit)
{
	scoped_guard(raw_spinlock_irqsave, &limit->lock)
		limit_spread(limit);
}

/* For objects that this CPU has no credit for. */
bool sgipool_charge_shared(struct sgipool_limit *limit, long n)
{
	long room = limit_count(limit, n);

	if (room == -EAGAIN)
		return limit_charge_locked(limit, n);
	if (room >= WORTH_SPREADING * (long)nr_cpu_ids && !limit->exact &&
	    !READ_ONCE(limit->wanted))
		limit_try_spread(limit);
	return room >= 0;
}

static void limit_dequeue(struct sgipool_limit *limit, struct sgipool_waiter *waiter)
{
	lockdep_assert_held(&limit->lock);
	list_del_init(&waiter->link);
	WRITE_ONCE(limit->wanted, limit->wanted - waiter->count);
}

/* Uncharges @freed objects, and admits the waiters that then fit. sgipool_wake_due() follows. */
static void limit_serve(struct sgipool_limit *limit, long freed)
{
	struct sgipool_waiter *waiter, *next;

	lockdep_assert_held(&limit->lock);
	list_for_each_entry_safe(waiter, next, &limit->waiters, link) {
		if (limit_count(limit, waiter->count - freed) < 0)
			break;
		freed = 0;
		sgipool_live_add(limit->cache, sgipool_mode(limit->cache), waiter->count);
		limit_dequeue(limit, waiter);
		WRITE_ONCE(waiter->granted, true);
		sgipool_wake_later(waiter);
	}
	if (!limit_discount(limit, freed))
		limit->spare += freed;
}

static noinline void limit_release(struct sgipool_limit *limit, unsigned long freed)
{
	scoped_guard(raw_spinlock_irqsave, &limit->lock)
		limit_serve(limit, freed);
	sgipool_wake_due();
}

/* For objects that this CPU's credit did not take. */
void sgipool_uncharge_shared(struct sgipool_limit *limit, unsigned long n)
{
	/*
	 * The count's cmpxchg() is a full barrier. It pairs with that of a charge, whose caller
	 * may need the reserve that we refilled, and with smp_mb() in sgipool_limit_wait().
	 */
	if (unlikely(READ_ONCE(limit->wanted)) || !limit_discount(limit, n))
		limit_release(limit, n);
	else if (unlikely(READ_ONCE(limit->wanted)))
		limit_release(limit, 0);
}

/*
 * sgipool_discharge() of one object without a lock, for a cache whose limit is exact. Returns
 * whether there are waiters, which a later sgipool_uncharge_shared() of nothing must serve.
 */
bool sgipool_discharge_quietly(struct sgipool_cache *cache)
{
	unsigned long mode = sgipool_mode(cache);

	sgipool_live_add(cache, mode, -1);
	if (!(mode & SGIPOOL_MODE_LIMIT))
		return false;
	limit_discount(cache->limit, 1);
	return READ_ONCE(cache->limit->wanted);
}

/* Wakes the waiters without serving them, because a handler might now do better. */
void sgipool_limit_wake_all(struct sgipool_cache *cache)
{
	struct sgipool_limit *limit = READ_ONCE(cache->limit);
	struct sgipool_waiter *waiter;

	if (!limit)
		return;
	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		/* Pairs with smp_load_acquire() in evict_for_limit(). */
		smp_store_release(&limit->wakeups, limit->wakeups + 1);
		list_for_each_entry(waiter, &limit->waiters, link)
			sgipool_wake_later(waiter);
	}
	sgipool_wake_due();
}

/*
 * Joins the queue, unless @waiter has its place already. Then sleeps until it is served, the
 * count of @wakeups changes, @timeout ends, or in TASK_KILLABLE a fatal signal comes.
 */
void sgipool_limit_wait(struct sgipool_limit *limit, struct sgipool_waiter *waiter,
			unsigned int wakeups, unsigned int state, long timeout)
{
	if (!waiter->task) {
		scoped_guard(raw_spinlock_irqsave, &limit->lock) {
			limit_gather(limit);
			waiter->task = current;
			list_add_tail(&waiter->link, &limit->waiters);
			WRITE_ONCE(limit->wanted, limit->wanted + waiter->count);
			/* Pairs with sgipool_uncharge_shared(): it sees us, or we its room. */
			smp_mb();
			limit_serve(limit, 0);
		}
		sgipool_wake_due();
	}
	for (;;) {
		set_current_state(state);
		if (READ_ONCE(waiter->granted) || READ_ONCE(limit->wakeups) != wakeups ||
		    !timeout || signal_pending_state(state, current))
			break;
		timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);
}

/* Leaves the queue, if @waiter ever joined it. Returns whether it was admitted. */
bool sgipool_limit_leave(struct sgipool_limit *limit, struct sgipool_waiter *waiter)
{
	if (!waiter->task)
		return false;
	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		if (!waiter->granted) {
			limit_dequeue(limit, waiter);
			limit_serve(limit, 0);
		}
	}
	sgipool_wake_cancel(waiter);
	sgipool_wake_due();
	return waiter->granted;
}

/* Makes a cache that has no limit charge each call from now on, though it refuses none yet. */
void sgipool_limit_begin(struct sgipool_limit *limit)
{
	/* A waiter of an earlier limit may still be admitted, but only under the lock. */
	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		atomic_long_set(&limit->charged, 0);
		sgipool_mode_set(limit->cache, SGIPOOL_MODE_LIMIT | SGIPOOL_MODE_SWITCH, true);
	}
}

/* Sets the limit, or with 0 lifts it. So many live objects are @uncharged so far. */
void sgipool_limit_change(struct sgipool_limit *limit, unsigned long to, long uncharged)
{
	long most = SGIPOOL_UNLIMITED;

	if (to)
		most = min_t(unsigned long, to, SGIPOOL_UNLIMITED - 1);
	scoped_guard(raw_spinlock_irqsave, &limit->lock) {
		limit_gather(limit);
		atomic_long_add_return(uncharged, &limit->charged); /* as limit_count() */
		/* The count comes first. Pairs with smp_rmb() in limit_count_is_still(). */
		smp_store_release(&limit->most, most);
		limit_serve(limit, 0);
	}
	/* A bulk may no longer fit, and a handler may have more to evict. */
	sgipool_limit_wake_all(limit->cache);
}

/* Gives a cache the state for a limit. Without memory for its credit, that is always exact. */
void sgipool_limit_create(struct sgipool_cache *cache)
{
	struct sgipool_limit *limit = kzalloc(sizeof(*limit), GFP_KERNEL | __GFP_NOFAIL);

	/* Spreading takes the lock, which a nolock call must not. */
	if (!(cache->args.flags & SGIPOOL_NOLOCK))
		limit->credit = alloc_percpu(atomic_long_t);
	limit->exact = !limit->credit;
	if (limit->exact)
		limit->credit = &no_credit;
	limit->cache = cache;
	limit->most = SGIPOOL_UNLIMITED;
	raw_spin_lock_init(&limit->lock);
	INIT_LIST_HEAD(&limit->waiters);
	smp_store_release(&cache->limit, limit); /* pairs with each READ_ONCE() of it */
}

/* For a new cache, which has no live object to charge. */
void sgipool_limit_init(struct sgipool_cache *cache)
{
	if (!cache->args.limit)
		return;
	sgipool_limit_create(cache);
	sgipool_limit_change(cache->limit, cache->args.limit, 0);
	sgipool_mode_set(cache, SGIPOOL_MODE_LIMIT, true);
}

void sgipool_limit_exit(struct sgipool_cache *cache)
{
	if (cache->limit && !cache->limit->exact)
		free_percpu(cache->limit->credit);
	kfree(cache->limit);
}
