// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing. While anybody listens to an event, every cache has SGIPOOL_MODE_TRACE, so that
 * all calls take the spines. No other path has an instruction for it.
 */
#include "debug.h"

#define CREATE_TRACE_POINTS
#include "events.h"

unsigned int sgipool_traced_events;

static bool trace_is_on(struct sgipool_cache *cache)
{
	return READ_ONCE(sgipool_traced_events);
}

int sgipool_trace_follow(struct sgipool_cache *cache)
{
	sgipool_mode_follow(cache, SGIPOOL_MODE_TRACE, trace_is_on);
	return 0;
}

/* The kernel calls these two for each event, under a lock of its own. */
int sgipool_trace_on(void)
{
	WRITE_ONCE(sgipool_traced_events, sgipool_traced_events + 1);
	return sgipool_for_all_caches(sgipool_trace_follow);
}

void sgipool_trace_off(void)
{
	WRITE_ONCE(sgipool_traced_events, sgipool_traced_events - 1);
	sgipool_for_all_caches(sgipool_trace_follow);
}

void sgipool_trace_alloc(const struct sgipool_request *req, const void *p)
{
	if (p == req->old)
		return;
	if (req->old)
		trace_sgipool_free(req->cache, req->old, req->caller, false);
	trace_sgipool_alloc(req, p, sgipool_identify(p) == SGIPOOL_IN_POOL);
}

/* A pool object goes under the name of its own cache, and other memory under @cache's. */
void sgipool_trace_free(const struct sgipool_cache *cache, const void *p, unsigned long caller,
			bool rcu)
{
	struct sgipool_place place;

	if (caller == SGIPOOL_NO_CALLER || ZERO_OR_NULL_PTR(p))
		return;
	guard(rcu)();
	place = sgipool_locate(p);
	if (place.memory == SGIPOOL_IN_POOL)
		cache = sgipool_heap_at(place)->cache;
	trace_sgipool_free(cache, p, caller, rcu);
}

/* Counts and traces a request that is about to return NULL. */
void sgipool_failed(const struct sgipool_request *req, enum sgipool_failure reason)
{
	atomic_long_inc(&req->cache->failures[reason]);
	trace_sgipool_fail(req, reason);
}
