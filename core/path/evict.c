// SPDX-License-Identifier: GPL-2.0
/*
 * What a request does when the limit or memory stops it: call the handler, wait, or fail.
 *
 * A handler that frees by RCU makes room only a grace period later. Calling it again
 * until there is room would empty the client's whole table. So objects that await RCU
 * count as progress already made, and a caller that may sleep waits for them instead.
 */
#include <linux/sched/signal.h>

#include "handler.h"
#include "limit.h"
#include "rcu.h"
#include "spine.h"

/* Calls of the handler for a caller that cannot sleep. */
#define ATOMIC_RETRIES	8

/* How long one request waits for evicted objects. Their destructor may need its locks. */
#define RCU_PATIENCE	HZ

/* Memory has no queue to wait in, so a request looks again after some grace periods. */
#define MEMORY_NAP	(HZ / 20)

enum step { RETRY, AWAIT_RCU, GIVE_UP };

/* @missing objects must be freed before the request can go on, @own of them for its own sake. */
static enum step evict_step(struct sgipool_request *req, unsigned long missing, unsigned long own)
{
	bool may_sleep = gfpflags_allow_blocking(req->gfp);
	enum sgipool_progress progress;

	if (!sgipool_has_handler(req->cache))
		return GIVE_UP;
	if (sgipool_handler_evicts_by_rcu(req->cache) && sgipool_rcu_pending(req->cache) >= missing)
		return AWAIT_RCU;
	/* A caller that cannot wait for them evicts one object at most. */
	if (req->evicted >= own || (req->evicted && !may_sleep))
		return AWAIT_RCU;
	if (!may_sleep && req->retries++ >= ATOMIC_RETRIES)
		return GIVE_UP;

	progress = sgipool_handler_call(req);
	if (progress == SGIPOOL_NO_PROGRESS)
		return GIVE_UP;
	req->evicted += progress == SGIPOOL_PROGRESS_BY_RCU;
	return RETRY;
}

/* The jiffies that a request may still wait for RCU. A destructor would wait for itself. */
static long evict_patience(struct sgipool_request *req)
{
	if (!gfpflags_allow_blocking(req->gfp) || sgipool_in_destructor() ||
	    fatal_signal_pending(current))
		return 0;
	if (!req->deadline)
		req->deadline = (jiffies + RCU_PATIENCE) | 1;
	return max_t(long, req->deadline - jiffies - 1, 0);
}

/* Call when an attempt has found no memory. Returns whether to make another. */
bool sgipool_evict_for_memory(struct sgipool_request *req)
{
	enum step step;
	long timeout;

	sgipool_request_hold(req);
	step = evict_step(req, 1, 1);
	if (step != AWAIT_RCU)
		return step == RETRY;
	timeout = evict_patience(req);
	if (!timeout)
		return false;
	schedule_timeout_killable(min_t(long, timeout, MEMORY_NAP));
	req->evicted = 0;
	return true;
}

/* Only waiting can honour both __GFP_NOFAIL and a limit. */
static bool evict_must_succeed(const struct sgipool_request *req)
{
	return (req->gfp & __GFP_NOFAIL) && gfpflags_allow_blocking(req->gfp);
}

static bool evict_can_fit(struct sgipool_request *req, struct sgipool_limit *limit, unsigned long n)
{
	unsigned long most = READ_ONCE(limit->most);

	if (n > most && (req->gfp & __GFP_NOFAIL))
		pr_warn_ratelimited("sgipool: %s: a bulk of %lu can never fit the limit of %lu\n",
				    req->cache->name, n, most);
	return n <= most;
}

/* What a request for @n objects does next at a limit, where it may have joined the queue. */
static enum step evict_step_at_limit(struct sgipool_request *req, unsigned long n, bool queued)
{
	struct sgipool_limit *limit = req->cache->limit;
	long room = sgipool_limit_room(limit), missing = READ_ONCE(limit->wanted) - room;
	enum step step;

	if (!queued)
		missing += n;
	/* Room has just come. The queue gets it without asking. */
	if (missing <= 0 && queued)
		return AWAIT_RCU;
	if (missing <= 0)
		return RETRY;
	step = evict_step(req, missing, min_t(long, missing, n));
	/* Whoever freed them, objects that await RCU are room on its way. */
	if (step == GIVE_UP && (long)sgipool_rcu_pending(req->cache) >= max((long)n - room, 1L))
		return AWAIT_RCU;
	return step;
}

/* How long to sleep after such a @step. */
static long evict_timeout(struct sgipool_request *req, enum step step)
{
	/* A handler that gave up may find something later, and no free would tell us. */
	if (evict_must_succeed(req) && sgipool_has_handler(req->cache))
		return HZ;
	if (evict_must_succeed(req))
		return MAX_SCHEDULE_TIMEOUT;
	if (step == AWAIT_RCU)
		return evict_patience(req);
	return 0;
}

static bool evict_for_limit(struct sgipool_request *req, unsigned long n)
{
	struct sgipool_cache *cache = req->cache;
	struct sgipool_limit *limit = cache->limit;
	unsigned int wakeups = READ_ONCE(limit->wakeups), state = TASK_KILLABLE;
	SGIPOOL_WAITER(waiter, n);

	if (evict_must_succeed(req))
		state = TASK_IDLE;
	sgipool_request_hold(req);
	while (!READ_ONCE(waiter.granted)) {
		/* Pairs with sgipool_limit_wake_all(): we see the frees that it was for. */
		unsigned int now = smp_load_acquire(&limit->wakeups);
		enum step step;
		long timeout;

		/* The limit may have been lowered. */
		if (!evict_can_fit(req, limit, n))
			return sgipool_limit_leave(limit, &waiter);
		/* What we evicted may have arrived and gone to others. If not, it is pending. */
		if (now != wakeups && gfpflags_allow_blocking(req->gfp))
			req->evicted = 0;
		wakeups = now;

		step = evict_step_at_limit(req, n, waiter.task);
		if (step == RETRY) {
			if (!waiter.task && sgipool_try_admit(cache, n))
				return true;
			continue;
		}
		timeout = evict_timeout(req, step);
		if (!timeout)
			break;
		if (step == AWAIT_RCU)
			sgipool_rounds_start_now();
		sgipool_limit_wait(limit, &waiter, wakeups, state, timeout);
		if (evict_must_succeed(req))
			req->evicted = 0;
	}
	return sgipool_limit_leave(limit, &waiter) || sgipool_try_admit(cache, n);
}

/* Counts @n objects of a request as live, all or none. At a limit it may evict, and wait. */
bool sgipool_admit(struct sgipool_request *req, unsigned long n)
{
	struct sgipool_cache *cache = req->cache;
	struct sgipool_limit *limit = READ_ONCE(cache->limit);

	if (limit && !evict_can_fit(req, limit, n))
		return false;
	/* A caller that would wait for ever must not pass those that do. */
	if (evict_must_succeed(req) && sgipool_limit_has_waiters(cache))
		return evict_for_limit(req, n);
	if (sgipool_try_admit(cache, n))
		return true;
	if (!sgipool_has_handler(cache) && !gfpflags_allow_blocking(req->gfp))
		return false;
	return evict_for_limit(req, n);
}
