/* SPDX-License-Identifier: GPL-2.0 */
/* A cache's limit. An object is admitted before it is handed out, and discharged at its free. */
#ifndef _SGIPOOL_PATH_LIMIT_H
#define _SGIPOOL_PATH_LIMIT_H

#include "../cache/live.h"
#include "wake.h"

#define SGIPOOL_SPREAD		LONG_MIN
#define SGIPOOL_UNLIMITED	(LONG_MAX / 2)

struct sgipool_limit {
	atomic_long_t __percpu *credit;	/* these three are constant */
	struct sgipool_cache *cache;
	bool exact;			/* it is never spread */
	atomic_long_t charged ____cacheline_aligned_in_smp;	/* or SGIPOOL_SPREAD */
	raw_spinlock_t lock;		/* protects the rest, and the waiters */
	unsigned int wakeups;		/* see sgipool_limit_wake_all() */
	long most;			/* the limit, or SGIPOOL_UNLIMITED */
	unsigned long spare;		/* while the room is spread: the part that no CPU has */
	unsigned long wanted;		/* by all the waiters together */
	struct list_head waiters;
};

/* limit.c */
void sgipool_limit_init(struct sgipool_cache *cache);
void sgipool_limit_create(struct sgipool_cache *cache);
void sgipool_limit_exit(struct sgipool_cache *cache);
void sgipool_limit_begin(struct sgipool_limit *limit);
void sgipool_limit_change(struct sgipool_limit *limit, unsigned long to, long uncharged);
long sgipool_limit_room(struct sgipool_limit *limit);
bool sgipool_charge_shared(struct sgipool_limit *limit, long n);
void sgipool_uncharge_shared(struct sgipool_limit *limit, unsigned long n);
bool sgipool_discharge_quietly(struct sgipool_cache *cache);
void sgipool_limit_wake_all(struct sgipool_cache *cache);
void sgipool_limit_wait(struct sgipool_limit *limit, struct sgipool_waiter *waiter,
			unsigned int wakeups, unsigned int state, long timeout);
bool sgipool_limit_leave(struct sgipool_limit *limit, struct sgipool_waiter *waiter);

static inline bool sgipool_limit_has_waiters(struct sgipool_cache *cache)
{
	struct sgipool_limit *limit = READ_ONCE(cache->limit);

	return limit && READ_ONCE(limit->wanted);
}

/* A CPU's credit is 0 while the room is not spread, and else 1 more than the room that it has. */
static __always_inline bool sgipool_has_credit(struct sgipool_limit *limit)
{
	return atomic_long_read(raw_cpu_ptr(limit->credit)) > 1;
}

static __always_inline bool sgipool_take_credit(struct sgipool_limit *limit, long n)
{
	atomic_long_t *credit = raw_cpu_ptr(limit->credit);
	long old = atomic_long_read(credit);

	return likely(old > n) && atomic_long_try_cmpxchg(credit, &old, old - n);
}

/* Charges @n objects, all or none, and never waits. An exact limit takes no lock either. */
static __always_inline bool sgipool_charge(struct sgipool_limit *limit, unsigned long n)
{
	return sgipool_take_credit(limit, n) || sgipool_charge_shared(limit, n);
}

static __always_inline bool sgipool_give_credit(struct sgipool_limit *limit, long n)
{
	atomic_long_t *credit = raw_cpu_ptr(limit->credit);
	long old = atomic_long_read(credit);

	return likely(old) && atomic_long_try_cmpxchg(credit, &old, old + n);
}

static __always_inline void sgipool_uncharge(struct sgipool_limit *limit, unsigned long n)
{
	if (!sgipool_give_credit(limit, n))
		sgipool_uncharge_shared(limit, n);
}

/*
 * Counts @n more objects as live, unless a limit refuses them. Preemption is off from the look at
 * the mode to the count, so a grace period tells setlimit.c that all calls have seen a change.
 */
static __always_inline bool sgipool_try_admit(struct sgipool_cache *cache, unsigned long n)
{
	unsigned long mode;

	guard(preempt)();
	mode = sgipool_mode(cache);
	if ((mode & SGIPOOL_MODE_LIMIT) && !sgipool_charge(cache->limit, n))
		return false;
	sgipool_live_add(cache, mode, n);
	return true;
}

/* The reverse. */
static __always_inline void sgipool_discharge(struct sgipool_cache *cache, unsigned long n)
{
	unsigned long mode;

	guard(preempt)();
	mode = sgipool_mode(cache);
	sgipool_live_add(cache, mode, -n);
	if (mode & SGIPOOL_MODE_LIMIT)
		sgipool_uncharge(cache->limit, n);
}

#endif /* _SGIPOOL_PATH_LIMIT_H */
