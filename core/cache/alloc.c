// SPDX-License-Identifier: GPL-2.0
/*
 * The slow allocation: where every call goes that the inline pop cannot serve. A large
 * kmalloc() and a light mode's pop are served at once. All else becomes a request.
 */
#include "cache.h"

/* An object that was set aside for everybody cannot satisfy these. */
#define GFP_BEYOND_RESERVE	(__GFP_ACCOUNT | __GFP_DMA | __GFP_DMA32 | __GFP_THISNODE)

/* Prepares what a heap or the reserve gave. The slab allocator prepares its own objects. */
static void *alloc_prepare(const struct sgipool_request *req, unsigned long mode, void *obj)
{
	if (!obj)
		return NULL;
	if ((mode & SGIPOOL_MODE_SLAB) || !sgipool_heap_of(obj)->guard) {
		__sgipool_zero(&req->cache->entry, obj, 0, req->gfp);
		return obj;
	}
	obj = sgipool_guard_alloc(obj, req->size, req->caller);
	return req->gfp & __GFP_ZERO ? memset(obj, 0, req->size) : obj;
}

static void *alloc_count(struct sgipool_cache *cache, void *obj, bool slab)
{
	/* The front end's slab memory is freed without a cache, so it cannot be counted. */
	if (obj && !sgipool_is_front(cache)) {
		sgipool_count(cache->cpus->allocs, 1);
		sgipool_count(cache->cpus->slab_live, slab ? 1 : 0);
	}
	return obj;
}

/* From the slab allocator if there is a @reason, and else from the heap that the mode names. */
static void *alloc_from(const struct sgipool_request *req, unsigned long mode, gfp_t gfp,
			enum sgipool_reason reason)
{
	if (reason != SGIPOOL_NO_REASON)
		return alloc_count(req->cache, sgipool_slab_alloc(req, gfp, reason), true);
	return alloc_prepare(req, mode,
			     sgipool_heap_alloc(sgipool_heap_for(req->cache, mode), gfp, req->nid));
}

static void *alloc_from_reserve(const struct sgipool_request *req, unsigned long mode)
{
	void *obj = alloc_prepare(req, mode, sgipool_reserve_take(&req->cache->reserve));

	return alloc_count(req->cache, obj, mode & SGIPOOL_MODE_SLAB);
}

/* One try at every source, each as hard as @gfp says. */
static void *alloc_attempt(const struct sgipool_request *req, unsigned long mode, gfp_t gfp)
{
	enum sgipool_reason reason = sgipool_slab_reason(req);
	void *obj = NULL;

	/* The reserve is spared while memory is at hand, but comes before waiting for any. */
	if ((mode & SGIPOOL_MODE_RESERVE) && !(gfp & GFP_BEYOND_RESERVE))
		obj = alloc_from(req, mode, sgipool_gfp_nowait(gfp) | __GFP_NOMEMALLOC, reason) ?:
		      alloc_from_reserve(req, mode);
	/*
	 * A refill never loops or kills. What the caller's flags or its task entitle it to
	 * beyond that, it gets from the slab allocator, which keeps such memory from others.
	 */
	if (!obj && reason == SGIPOOL_NO_REASON) {
		/* A cache with RCU frees on their way has a user. */
		if (atomic_read(&req->cache->users) && gfpflags_allow_blocking(gfp))
			sgipool_rcu_throttle(req->cache);
		obj = alloc_from(req, mode, sgipool_gfp_noretry(gfp) &
				 ~(gfp & __GFP_MEMALLOC ? __GFP_DIRECT_RECLAIM : 0), reason);
		reason = SGIPOOL_FOR_NO_PAGE;
	}
	return obj ?: alloc_from(req, mode, gfp, reason);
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
	return alloc_attempt(req, mode, req->gfp);
}

/* A pop from the real list is all that a light mode needs most of the time. */
static __always_inline bool alloc_light(struct sgipool_cache *cache, unsigned long mode, gfp_t gfp,
					void **obj)
{
	/* A caller that would wait for room must not pass those that do. */
	if ((mode & ~SGIPOOL_MODES_LIGHT) || !__sgipool_may_pop(gfp) ||
	    (unlikely(gfp & __GFP_NOFAIL) && READ_ONCE(cache->limit.wanted)) ||
	    !__sgipool_pop(&cache->heaps[SGIPOOL_PLAIN]->cpus->list, false, obj))
		return false;
	/* Pop first: a charge that an empty list made us undo could fail another CPU. */
	if ((mode & SGIPOOL_MODE_LIMIT) && unlikely(!sgipool_charge(cache, 1))) {
		sgipool_heap_free(*obj);
		sgipool_count(cache->cpus->allocs, -1);
		return false;
	}
	__sgipool_zero(&cache->entry, *obj, 0, gfp);
	return true;
}

static noinline void *alloc_in_any_mode(struct sgipool_request *req, unsigned long mode)
{
	bool refused = mode & SGIPOOL_MODE_DEAD;
	void *obj = NULL;

	might_alloc(req->gfp);
	if (mode & (SGIPOOL_MODE_INJECT | SGIPOOL_MODE_WATCH))
		refused |= sgipool_should_fail(req);
	if (!refused && (mode & SGIPOOL_MODE_LIMIT))
		refused = !sgipool_charge_request(req, 1);
	if (!refused) {
		obj = alloc_with_handler(req, mode);
		if (!obj && (mode & SGIPOOL_MODE_LIMIT))
			sgipool_uncharge(req->cache, 1);
	}

	if (!obj)
		atomic_long_inc(&req->cache->failures);
	else if (mode & SGIPOOL_MODE_WATCH)
		sgipool_watch_alloc(req, obj);
	return obj;
}

/* Unless the cache is the front end's, sgipool_request_end() must follow the last call. */
void *sgipool_alloc_request(struct sgipool_request *req)
{
	unsigned long mode = sgipool_mode(req->cache) & ~(req->prepaid ? SGIPOOL_MODE_LIMIT : 0);
	void *obj;

	if (req->nid == NUMA_NO_NODE && alloc_light(req->cache, mode, req->gfp, &obj))
		return obj;
	return alloc_in_any_mode(req, mode);
}

static noinline void *alloc_single(struct sgipool_cache *cache, size_t size, gfp_t gfp, int nid,
				   unsigned long caller)
{
	struct sgipool_request req = {
		.cache = cache, .size = size, .gfp = gfp, .nid = nid, .caller = caller
	};
	void *obj = size ? alloc_in_any_mode(&req, sgipool_mode(cache)) : ZERO_SIZE_PTR;

	sgipool_request_end(&req);
	return obj;
}

noinline void *sgipool_slow_alloc(struct sgipool_cache *cache, size_t size, gfp_t gfp, int nid,
				  unsigned long caller)
{
	void *obj;

	if (nid == NUMA_NO_NODE && alloc_light(cache, sgipool_mode(cache), gfp, &obj))
		return obj;
	return alloc_single(cache, size, gfp, nid, caller);
}

void *__sgipool_cache_alloc_slow(struct sgipool_cache *cache, gfp_t gfp)
{
	void *obj;

	if (alloc_light(cache, sgipool_mode(cache), gfp, &obj))
		return obj;
	return alloc_single(cache, cache->entry.size, gfp, NUMA_NO_NODE, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_alloc_slow);

void *sgipool_cache_alloc_node(struct sgipool_cache *cache, gfp_t gfp, int nid)
{
	return sgipool_slow_alloc(cache, cache->entry.size, gfp, nid, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_node);

void *__sgipool_alloc_slow(size_t size, gfp_t gfp)
{
	/* In its usual mode, the front end has nothing to add to kmalloc() but a count. */
	if (size > SGIPOOL_MAX_CLASS_SIZE && sgipool_mode(sgipool_front) == SGIPOOL_MODE_SLAB &&
	    !(gfp & __GFP_THISNODE) && !READ_ONCE(sgipool_front->handler)) {
		sgipool_check_preemptible();
		return sgipool_fell_back(kmalloc(size, gfp), SGIPOOL_FOR_SIZE);
	}
	return sgipool_slow_alloc(sgipool_cache_for(size), size, gfp, NUMA_NO_NODE, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_alloc_slow);

void *sgipool_alloc_node(size_t size, gfp_t gfp, int nid)
{
	return sgipool_slow_alloc(sgipool_cache_for(size), size, gfp, nid, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_alloc_node);
