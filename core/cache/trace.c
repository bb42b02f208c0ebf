// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing. While anybody listens to an event, every cache has SGIPOOL_MODE_TRACE, so that
 * all calls take the slow paths. No other path has an instruction for it.
 */
#include "cache.h"

#define CREATE_TRACE_POINTS
#include "events.h"

/* The kernel calls these two for each event, under a lock of its own. */
int sgipool_trace_on(void)
{
	WRITE_ONCE(sgipool_traced_events, sgipool_traced_events + 1);
	sgipool_mode_update_all();
	return 0;
}

void sgipool_trace_off(void)
{
	WRITE_ONCE(sgipool_traced_events, sgipool_traced_events - 1);
	sgipool_mode_update_all();
}

void sgipool_trace_alloc(const struct sgipool_request *req, const void *p)
{
	if (p == req->old)
		return;
	if (req->old)
		trace_sgipool_free(req->cache, req->old, req->caller, false);
	trace_sgipool_alloc(req, p, sgipool_identify(p) == SGIPOOL_POOL);
}

/* A pool object goes under the name of its own cache, and other memory under @cache's. */
void sgipool_trace_free(const struct sgipool_cache *cache, const void *p, unsigned long caller,
			bool rcu)
{
	if (caller != SGIPOOL_AFTER_RCU && !ZERO_OR_NULL_PTR(p))
		trace_sgipool_free(sgipool_identify(p) == SGIPOOL_POOL ? sgipool_heap_of(p)->cache :
				   cache, p, caller, rcu);
}

/* Counts and traces a request that is about to return NULL. */
void sgipool_failed(const struct sgipool_request *req, enum sgipool_failure reason)
{
	atomic_long_inc(&req->cache->failures[reason]);
	trace_sgipool_fail(req, reason);
}
