// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that take no lock. They have the steps of the two spines that need none, in the same
 * order, and path/nolock.c in place of the heap. Preemption stays off throughout.
 */
#include "../path/limit.h"
#include "../path/nolock.h"
#include "api.h"

/* Reports a cache that has not asked for these calls. */
static bool nolock_is_allowed(struct sgipool_cache *cache)
{
	if (!cache->nolock)
		sgipool_report(SGIPOOL_WRONG_CALL, cache->name, "it lacks SGIPOOL_NOLOCK; ignored");
	return cache->nolock;
}

static void *nolock_fail(const struct sgipool_request *req, enum sgipool_failure reason)
{
	sgipool_failed(req, reason);
	return NULL;
}

static noinline void *nolock_alloc(struct sgipool_cache *cache, gfp_t gfp, unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(cache, cache->entry.size, gfp, caller);
	unsigned long mode = sgipool_mode(cache);
	void *obj;

	req.nolock = true;
	if (!nolock_is_allowed(cache) || (gfp & ~__SGIPOOL_GFP_POOLED))
		return nolock_fail(&req, SGIPOOL_NO_MEMORY);
	if ((mode & SGIPOOL_MODE_INJECT) && sgipool_inject_count_down(cache)) {
		sgipool_nolock_call_for_help(cache->nolock);
		return nolock_fail(&req, SGIPOOL_INJECTED);
	}
	if (!sgipool_try_admit(cache, 1))
		return nolock_fail(&req, SGIPOOL_OVER_LIMIT);
	obj = sgipool_prepare(&req, sgipool_nolock_take(cache->nolock, mode));
	if (!obj) {
		sgipool_nolock_discharge(cache->nolock);
		return nolock_fail(&req, SGIPOOL_NO_MEMORY);
	}
	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_alloc(&req, obj);
	return obj;
}

notrace void *__sgipool_alloc_nolock_missed(struct sgipool_cache *cache, gfp_t gfp)
{
	void *obj = NULL;

	if (!__sgipool_accept(cache)) {
		preempt_enable();
		return NULL;
	}
	if (likely(cache->nolock && !(gfp & ~__GFP_ZERO) && sgipool_quick_pop(cache, &obj))) {
		preempt_enable();
		return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
	}
	obj = nolock_alloc(cache, gfp, _RET_IP_);
	preempt_enable();
	return obj;
}
EXPORT_SYMBOL_GPL(__sgipool_alloc_nolock_missed);

/* Another cache might need a lock to take its object, so that is only reported. */
static bool nolock_is_own(struct sgipool_cache *cache, void *obj)
{
	enum sgipool_memory memory = sgipool_identify_for(cache, obj);
	const char *owner = "the slab allocator";

	if ((memory != SGIPOOL_IN_POOL && memory != SGIPOOL_IN_SLAB) || !nolock_is_allowed(cache))
		return false;
	if (memory == SGIPOOL_IN_POOL) {
		if (sgipool_heap_of(obj)->cache == cache)
			return true;
		owner = sgipool_heap_of(obj)->name;
	}
	sgipool_report(SGIPOOL_WRONG_CACHE, cache->name, "%p belongs to %s; ignored", obj, owner);
	return false;
}

static void nolock_free(struct sgipool_cache *cache, void *obj, unsigned long caller)
{
	unsigned long mode = sgipool_mode(cache);
	void *entry;

	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(cache, obj, caller, false);
	if (!nolock_is_own(cache, obj))
		return;
	if (sgipool_nolock_is_headed_by(cache->nolock, obj)) {
		sgipool_report_double_free(cache->name, obj);
		return;
	}
	entry = sgipool_retire(cache, obj, NULL, caller, true);
	if (!entry)
		return;
	sgipool_nolock_put(cache->nolock, mode, entry);
	sgipool_nolock_discharge(cache->nolock);
}

notrace void __sgipool_free_nolock_missed(struct sgipool_cache *cache, void *obj)
{
	if (__sgipool_accept(cache))
		nolock_free(cache, obj, _RET_IP_);
	preempt_enable();
}
EXPORT_SYMBOL_GPL(__sgipool_free_nolock_missed);
