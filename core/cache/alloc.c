// SPDX-License-Identifier: GPL-2.0
/*
 * The slow allocation: where every call goes that no quick path can serve. It becomes a request,
 * which tries each source in turn.
 */
#include "quick.h"

/* Prepares what a heap or the reserve gave. The slab allocator prepares its own objects. */
static void *alloc_prepare(const struct sgipool_request *req, unsigned long mode, void *obj)
{
	size_t clear = sgipool_bytes_to_clear(req->cache, req->gfp);

	if (!obj)
		return NULL;
	if (mode & SGIPOOL_MODE_SLAB)
		return clear ? memset(obj, 0, req->size) : obj;
	if (!sgipool_heap_of(obj)->guard)
		return sgipool_clear(obj, clear);
	obj = sgipool_guard_alloc(obj, req->size, req->caller, false);
	return req->gfp & __GFP_ZERO ? memset(obj, 0, req->size) : obj;
}

static void *alloc_count(const struct sgipool_request *req, void *obj, bool slab)
{
	/* The front end's slab memory is freed without a cache, so it cannot be counted. */
	if (obj && slab && !sgipool_is_front(req->cache)) {
		sgipool_count_slab_alloc(req->cache, req->charged);
	} else if (obj && !slab && !req->charged) {
		__sgipool_count(req->cache->cpus->slow_live, 1);
		sgipool_counted_uncharged(req->cache);
	}
	return obj;
}

/* From the slab allocator if there is a @reason, and else from the heap that the mode names. */
static void *alloc_from(const struct sgipool_request *req, unsigned long mode, gfp_t gfp,
			enum sgipool_reason reason)
{
	void *obj;

	if (reason != SGIPOOL_NO_REASON)
		return alloc_count(req, sgipool_slab_alloc(req, gfp, reason), true);
	obj = sgipool_heap_alloc(sgipool_heap_for(req->cache, mode), gfp, req->nid);
	return alloc_prepare(req, mode, alloc_count(req, obj, false));
}

static void *alloc_from_reserve(const struct sgipool_request *req, unsigned long mode)
{
	void *obj = sgipool_reserve_take(&req->cache->reserve);

	/* This object's free must find the inline path closed, and come to the reserve. */
	if (obj)
		sgipool_mode_update(req->cache);
	if (obj && !(mode & SGIPOOL_MODE_SLAB))
		atomic64_inc(&req->cache->allocs);
	return alloc_count(req, alloc_prepare(req, mode, obj), mode & SGIPOOL_MODE_SLAB);
}

/* A cache that can have no slab memory must try for a page as hard as its caller asks. */
static noinline void *alloc_insist(const struct sgipool_request *req, unsigned long mode, gfp_t gfp)
{
	void *obj;

	if (!sgipool_is_pool_only(&req->cache->args) || (gfp & ~__SGIPOOL_GFP_POOLED))
		return NULL;
	while (!(obj = alloc_from(req, mode, gfp, SGIPOOL_NO_REASON)) && (gfp & __GFP_NOFAIL) &&
	       gfpflags_allow_blocking(gfp))
		memalloc_retry_wait(gfp);
	return obj;
}

/* One try at every source, each as hard as @gfp says. */
static void *alloc_attempt(const struct sgipool_request *req, unsigned long mode, gfp_t gfp)
{
	enum sgipool_reason reason = sgipool_slab_reason(req);
	void *obj = NULL;

	/* Before a refill. A cache with RCU frees on their way has a user. */
	if (atomic_read(&req->cache->users) && reason == SGIPOOL_NO_REASON &&
	    gfpflags_allow_blocking(gfp) &&
	    !sgipool_cpu_length(sgipool_heap_for(req->cache, mode), raw_smp_processor_id(),
				NUMA_NO_NODE))
		sgipool_rcu_throttle(req->cache);
	/* The reserve is spared while memory is at hand, but comes before waiting for any. */
	if (req->cache->args.reserve && !(gfp & SGIPOOL_GFP_BEYOND_RESERVE))
		obj = alloc_from(req, mode, sgipool_gfp_nowait(gfp) | __GFP_NOMEMALLOC, reason) ?:
		      alloc_from_reserve(req, mode);
	/*
	 * A refill never loops or kills. What the caller's flags or its task entitle it to
	 * beyond that, it gets from the slab allocator, which keeps such memory from others.
	 */
	if (!obj && reason == SGIPOOL_NO_REASON) {
		obj = alloc_from(req, mode, sgipool_gfp_noretry(gfp) &
				 ~(gfp & __GFP_MEMALLOC ? __GFP_DIRECT_RECLAIM : 0), reason);
		reason = SGIPOOL_FOR_NO_PAGE;
	}
	return obj ?: alloc_from(req, mode, gfp, reason) ?: alloc_insist(req, mode, gfp);
}

/* A small GFP_KERNEL allocation starts the OOM killer rather than fail. Handlers go first. */
static void *alloc_with_handler(struct sgipool_request *req, unsigned long mode)
{
	void *obj;

	if (READ_ONCE(req->cache->parent->handler)) {
		do {
			obj = alloc_attempt(req, mode, sgipool_gfp_noretry(req->gfp));
			if (obj)
				return obj;
		} while (sgipool_evict_for_memory(req));
	}
	if (sgipool_reserve_is_last_resort(req))
		return alloc_attempt(req, mode, sgipool_gfp_noretry(req->gfp) |
				     (req->gfp & __GFP_MEMALLOC ? 0 : __GFP_NOMEMALLOC));
	return alloc_attempt(req, mode, req->gfp);
}

/* A sample takes only memory that is at hand. It is no reason to wait, evict or fail. */
static void *alloc_sample(const struct sgipool_request *req, unsigned long mode)
{
	void *obj;

	if (!sgipool_sample_is_due(req))
		return NULL;
	obj = alloc_from(req, mode | SGIPOOL_MODE_GUARD,
			 sgipool_gfp_nowait(req->gfp) | __GFP_NOMEMALLOC, SGIPOOL_NO_REASON);
	if (obj)
		sgipool_guard_sample(obj);
	return obj;
}

/* What comes before the usual sources: a sample, and an object whose free was deferred. */
static noinline void *alloc_ahead(const struct sgipool_request *req, unsigned long mode)
{
	void *obj = mode & SGIPOOL_MODE_SAMPLE ? alloc_sample(req, mode) : NULL;

	if (obj || !(mode & SGIPOOL_MODE_NOLOCK) || sgipool_slab_reason(req) != SGIPOOL_NO_REASON)
		return obj;
	obj = sgipool_nolock_reuse(req->cache, mode, req->nid);
	return alloc_prepare(req, mode, alloc_count(req, obj, false));
}

/* Returns the memory, or NULL with the reason in the request. */
static void *alloc_in_mode(struct sgipool_request *req, unsigned long mode)
{
	void *obj;

	if (!req->in_bulk) {
		req->failure = SGIPOOL_OVER_LIMIT;
		req->charged = mode & SGIPOOL_MODE_LIMIT;
		if (req->charged && !sgipool_charge_request(req, 1))
			return NULL;
	}
	req->failure = SGIPOOL_NO_MEMORY;
	obj = mode & (SGIPOOL_MODE_SAMPLE | SGIPOOL_MODE_NOLOCK) ? alloc_ahead(req, mode) : NULL;
	obj = obj ?: alloc_with_handler(req, mode);
	if (!obj && !req->in_bulk && req->charged)
		sgipool_uncharge(req->cache, 1);
	return obj;
}

/* Unless the cache is the front end's, sgipool_request_end() must follow the last call. */
void *sgipool_alloc_request(struct sgipool_request *req)
{
	unsigned long mode = sgipool_mode(req->cache);
	void *obj = NULL;

	might_alloc(req->gfp);
	if (mode & SGIPOOL_MODE_DEAD) {
		req->failure = SGIPOOL_NO_MEMORY;
	} else if ((mode & (SGIPOOL_MODE_INJECT | SGIPOOL_MODE_WATCH)) && sgipool_should_fail(req)) {
		req->failure = SGIPOOL_INJECTED;
	} else {
		while (!(obj = alloc_in_mode(req, mode)) && !req->in_bulk &&
		       sgipool_reserve_wait(req, 1))
			mode = sgipool_mode(req->cache);
	}
	if (!obj) {
		if (!req->in_bulk)
			sgipool_failed(req, req->failure);
		return NULL;
	}
	if (mode & SGIPOOL_MODE_WATCH)
		sgipool_watch_alloc(req, obj);
	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_alloc(req, obj);
	return obj;
}

static noinline void *alloc_single(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				   unsigned long caller)
{
	struct sgipool_request req = {
		.cache = cache, .size = size, .gfp = gfp, .nid = nid, .caller = caller
	};
	void *obj = size ? sgipool_alloc_request(&req) : ZERO_SIZE_PTR;

	sgipool_request_end(&req);
	return obj;
}

/* Charges one object if there is room. A caller that would wait must not pass those that do. */
static bool alloc_try_charge(struct sgipool_cache *cache, gfp_t gfp)
{
	return !(unlikely(gfp & __GFP_NOFAIL) && READ_ONCE(cache->limit.wanted)) &&
	       sgipool_charge(cache, 1);
}

/* Charges an object that a quick path has popped, or else puts it back and starts again. */
void *sgipool_charge_popped(struct sgipool_cache *cache, gfp_t gfp, int nid, void *obj,
			    unsigned long caller)
{
	if (alloc_try_charge(cache, gfp))
		return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
	sgipool_heap_free(obj);
	atomic64_dec(&cache->allocs);
	return alloc_single(cache, gfp, nid, cache->entry.size, caller);
}

/* Finds preemption off, and turns it on. */
static __always_inline void *alloc_finish_pop(struct sgipool_cache *cache, gfp_t gfp, int nid,
					      void *obj, unsigned long caller)
{
	if (sgipool_is_limited(cache)) {
		preempt_enable();
		return sgipool_charge_popped(cache, gfp, nid, obj, caller);
	}
	preempt_enable();
	return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
}

static noinline void *alloc_remote(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				   unsigned long caller)
{
	void *obj = NULL;

	preempt_disable();
	if (nr_node_ids > 1 && (unsigned int)nid < nr_node_ids)
		obj = sgipool_remote_pop(cache->heaps[SGIPOOL_PLAIN],
					 raw_cpu_ptr(READ_ONCE(cache->quick_pop)), nid);
	if (unlikely(!obj)) {
		preempt_enable();
		return alloc_single(cache, gfp, nid, size, caller);
	}
	return alloc_finish_pop(cache, gfp, nid, obj, caller);
}

/* Only a countdown to the next sample has closed the list. */
static noinline void *alloc_before_sample(struct sgipool_cache *cache, gfp_t gfp, size_t size,
					  unsigned long caller)
{
	struct sgipool_cpu __percpu *cpus = cache->heaps[SGIPOOL_PLAIN]->cpus;
	void *obj;

	/* No mode closes this list for us, so look for a switch while its grace period waits. */
	preempt_disable();
	if (!(READ_ONCE(cache->mode) & SGIPOOL_MODE_SWITCH) &&
	    sgipool_sample_is_far(&cache->sampler) &&
	    __sgipool_pop(&raw_cpu_ptr(cpus)->list, 0, &obj))
		return alloc_finish_pop(cache, gfp, NUMA_NO_NODE, obj, caller);
	preempt_enable();
	return alloc_single(cache, gfp, NUMA_NO_NODE, size, caller);
}

void *sgipool_slow_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
			 unsigned long caller)
{
	unsigned long mode = READ_ONCE(cache->mode);

	if (gfp & ~__SGIPOOL_GFP_POOLED)
		return alloc_single(cache, gfp, nid, size, caller);
	if (nid != NUMA_NO_NODE && nid != numa_node_id() && !(mode & ~SGIPOOL_MODES_QUICK_POP))
		return alloc_remote(cache, gfp, nid, size, caller);
	if (nid == NUMA_NO_NODE && (mode & ~SGIPOOL_MODES_QUICK_POP) == SGIPOOL_MODE_SAMPLE)
		return alloc_before_sample(cache, gfp, size, caller);
	return alloc_single(cache, gfp, nid, size, caller);
}
