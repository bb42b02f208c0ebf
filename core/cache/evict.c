// SPDX-License-Identifier: GPL-2.0
/*
 * What a request does when the limit or memory stops it: call the handler, wait, or fail.
 *
 * A handler that frees by RCU makes room only a grace period later. Calling it again
 * until there is room would empty the client's whole table. So objects that await RCU
 * count as progress already made, and a caller that may sleep waits for them instead.
 */
#include <linux/sched/signal.h>

#include "cache.h"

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
	struct sgipool_cache *parent = req->cache->parent;
	bool may_sleep = gfpflags_allow_blocking(req->gfp);
	enum sgipool_progress progress;
	unsigned long pending;

	if (!READ_ONCE(parent->handler))
		return GIVE_UP;
	pending = READ_ONCE(parent->evicts_by_rcu) ? sgipool_rcu_pending(req->cache) : 0;
	if (pending >= missing || req->evicted >= (may_sleep ? own : 1))
		return AWAIT_RCU;
	if (!may_sleep && req->retries++ >= ATOMIC_RETRIES)
		return GIVE_UP;

	progress = sgipool_handler_call(req);
	if (progress == SGIPOOL_NO_PROGRESS)
		return GIVE_UP;
	WRITE_ONCE(parent->evicts_by_rcu, progress == SGIPOOL_PROGRESS_BY_RCU);
	req->evicted += progress == SGIPOOL_PROGRESS_BY_RCU;
	return RETRY;
}

/* The jiffies that a request may still wait for RCU. A destructor would wait for itself. */
static long evict_patience(struct sgipool_request *req)
{
	if (!gfpflags_allow_blocking(req->gfp) || sgipool_in_destructor() ||
	    fatal_signal_pending(current))
		return 0;
	req->deadline = req->deadline ?: (jiffies + RCU_PATIENCE) | 1;
	return max_t(long, req->deadline - jiffies - 1, 0);
}

/* Call when an attempt has found no memory. Returns whether to make another. */
bool sgipool_evict_for_memory(struct sgipool_request *req)
{
	enum step step;
	long timeout;

	sgipool_request_hold(req);
	step = evict_step(req, 1, 1);
	timeout = step == AWAIT_RCU ? evict_patience(req) : 0;
	if (timeout) {
		schedule_timeout_killable(min_t(long, timeout, MEMORY_NAP));
		req->evicted = 0;
	}
	return step == RETRY || timeout;
}

static bool evict_can_fit(struct sgipool_request *req, unsigned long n)
{
	unsigned long most = READ_ONCE(req->cache->limit.most);

	if (n > most && (req->gfp & __GFP_NOFAIL))
		pr_warn_ratelimited("sgipool: %s: a bulk of %lu can never fit the limit of %lu\n",
				    req->cache->name, n, most);
	return n <= most;
}

/* Whether @n objects would fit if those that await RCU were gone, and nobody else waited. */
static bool evict_rcu_will_make_room(struct sgipool_cache *cache, unsigned long n)
{
	long missing = sgipool_limit_excess(cache) - READ_ONCE(cache->limit.wanted) + n;

	return (long)sgipool_rcu_pending(cache) >= max(missing, 1L);
}

static bool evict_for_limit(struct sgipool_request *req, unsigned long n, bool insist)
{
	SGIPOOL_WAITER(waiter, n);
	struct sgipool_cache *cache = req->cache;
	struct sgipool_limit *limit = &cache->limit;
	unsigned int kicks = READ_ONCE(limit->kicks);

	sgipool_request_hold(req);
	while (!READ_ONCE(waiter.granted)) {
		/* Pairs with sgipool_limit_kick()'s release: we see the frees that it was for. */
		unsigned int now = smp_load_acquire(&limit->kicks);
		long timeout, missing = sgipool_limit_excess(cache) + (waiter.task ? 0 : n);
		/* If nothing is missing, room has just come. */
		enum step step = waiter.task ? AWAIT_RCU : RETRY;

		/* The limit has been lowered, and a kick has told us. */
		if (!evict_can_fit(req, n))
			return sgipool_limit_leave(cache, &waiter);
		/* What we evicted may have arrived and gone to others. If not, it is pending. */
		if (now != kicks && gfpflags_allow_blocking(req->gfp))
			req->evicted = 0;
		kicks = now;
		if (missing > 0)
			step = evict_step(req, missing, min_t(long, missing, n));
		if (step == GIVE_UP && evict_rcu_will_make_room(cache, n))
			step = AWAIT_RCU;
		timeout = step == AWAIT_RCU ? evict_patience(req) : 0;

		if (step == RETRY) {
			if (!waiter.task && sgipool_charge(cache, n))
				return true;
			continue;
		}
		/* A handler that gave up may find something later, and no free would tell us. */
		if (insist)
			timeout = READ_ONCE(cache->handler) ? HZ : MAX_SCHEDULE_TIMEOUT;
		if (!timeout)
			break;
		sgipool_limit_wait(cache, &waiter, kicks, insist ? TASK_IDLE : TASK_KILLABLE,
				   timeout);
		if (insist)
			req->evicted = 0;
	}
	return sgipool_limit_leave(cache, &waiter) || sgipool_charge(cache, n);
}

/* Charges @n objects to the request's cache, all or none. */
bool sgipool_charge_request(struct sgipool_request *req, unsigned long n)
{
	/* Only waiting can honour both __GFP_NOFAIL and a limit. */
	bool insist = (req->gfp & __GFP_NOFAIL) && gfpflags_allow_blocking(req->gfp);
	struct sgipool_cache *cache = req->cache;

	if (!evict_can_fit(req, n))
		return false;
	if (!(insist && READ_ONCE(cache->limit.wanted)) && sgipool_charge(cache, n))
		return true;
	/* Without a handler, a caller that cannot sleep has nothing more to try. */
	if (!READ_ONCE(cache->handler) && !gfpflags_allow_blocking(req->gfp))
		return false;
	return evict_for_limit(req, n, insist);
}
