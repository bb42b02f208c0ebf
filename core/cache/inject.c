// SPDX-License-Identifier: GPL-2.0
/* Failures on request: by a countdown of the cache's or the front end's, or for a watch. */
#include "cache.h"

/* Only the task in sgipool_watched uses these. */
struct sgipool_watch *sgipool_current_watch;
bool sgipool_watch_incomplete;

void sgipool_fail_nth(struct sgipool_cache *cache, unsigned long n)
{
	cache = cache ?: sgipool_front;
	if (!__sgipool_accept(cache))
		return;
	atomic_long_set(&cache->countdown, min_t(unsigned long, n, LONG_MAX));
	sgipool_mode_update(cache);
}
EXPORT_SYMBOL_GPL(sgipool_fail_nth);

static bool inject_count_down(struct sgipool_cache *cache)
{
	if (atomic_long_dec_if_positive(&cache->countdown))
		return false;
	sgipool_mode_update(cache);
	return true;
}

static bool inject_is_watched(void)
{
	return READ_ONCE(sgipool_watched) == current && in_task();
}

bool sgipool_should_fail(const struct sgipool_request *req)
{
	bool fail;

	if (req->gfp & __GFP_NOFAIL)
		return false;
	fail = inject_count_down(req->cache);
	if (req->cache->parent != req->cache)
		fail |= inject_count_down(req->cache->parent);
	if (inject_is_watched())
		fail |= ++sgipool_current_watch->allocs == sgipool_current_watch->fail_nth;
	return fail;
}

void sgipool_watch_alloc(const struct sgipool_request *req, const void *p)
{
	if (p == req->old)
		return;
	if (req->old)
		sgipool_ledger_find(&sgipool_watched_allocs, req->old, true);
	if (inject_is_watched() &&
	    !sgipool_ledger_add(&sgipool_watched_allocs, p, req->size, req->caller, req->gfp))
		sgipool_watch_incomplete = true;
}
