// SPDX-License-Identifier: GPL-2.0
/*
 * The slow allocation: where every call goes that the inline pop cannot serve. A large
 * kmalloc() and a light mode's pop are served at once. All else becomes a request.
 */
#include "cache.h"

/* Rounds of handler and retry for a caller that cannot sleep. */
#define ATOMIC_RETRIES	8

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
		sgipool_count(cache->counters->allocs, 1);
		sgipool_count(cache->counters->slab_live, slab ? 1 : 0);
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
static void *alloc_attempt(const struct sgipool_request *req, gfp_t gfp)
{
	enum sgipool_reason reason = sgipool_slab_reason(req);
	struct sgipool_cache *cache = req->cache;
	unsigned long mode = sgipool_mode(cache);
	void *obj = NULL;

	if (!sgipool_charge(cache, mode))
		return NULL;
	/* The reserve is spared while memory is at hand, but comes before waiting for any. */
	if ((mode & SGIPOOL_MODE_RESERVE) && !(gfp & GFP_BEYOND_RESERVE))
		obj = alloc_from(req, mode, sgipool_gfp_nowait(gfp) | __GFP_NOMEMALLOC, reason) ?:
		      alloc_from_reserve(req, mode);
	if (!obj)
		obj = alloc_from(req, mode, gfp, reason);
	if (!obj && reason == SGIPOOL_NO_REASON)
		obj = alloc_from(req, mode, gfp, SGIPOOL_FOR_NO_PAGE);
	if (!obj)
		sgipool_uncharge(cache, mode);
	return obj;
}

/* A small GFP_KERNEL allocation starts the OOM killer rather than fail. Handlers go first. */
static void *alloc_with_handler(struct sgipool_request *req)
{
	unsigned int retries = 0;
	void *obj;

	if (READ_ONCE(req->cache->parent->handler)) {
		/* The request goes on using its cache after the handler returns. */
		if (!req->counted && !sgipool_is_front(req->cache)) {
			atomic_inc(&req->cache->users);
			req->counted = true;
		}
		do {
			obj = alloc_attempt(req, sgipool_gfp_noretry(req->gfp));
			if (obj)
				return obj;
		} while ((gfpflags_allow_blocking(req->gfp) || retries++ < ATOMIC_RETRIES) &&
			 sgipool_handler_call(req));
	}
	return alloc_attempt(req, req->gfp);
}

/* A pop from the real list is all that a light mode needs most of the time. */
static __always_inline bool alloc_light(struct sgipool_cache *cache, gfp_t gfp, void **obj)
{
	unsigned long mode = sgipool_mode(cache);

	if ((mode & ~SGIPOOL_MODES_LIGHT) || !__sgipool_may_pop(gfp) ||
	    !__sgipool_pop(&cache->heaps[SGIPOOL_PLAIN]->cpus->list, false, obj))
		return false;
	/* Pop first: a charge that an empty list made us undo could fail another CPU. */
	if (unlikely(!sgipool_charge(cache, mode))) {
		sgipool_heap_free(*obj);
		sgipool_count(cache->counters->allocs, -1);
		return false;
	}
	__sgipool_zero(&cache->entry, *obj, 0, gfp);
	return true;
}

static noinline void *alloc_in_any_mode(struct sgipool_request *req)
{
	unsigned long mode = sgipool_mode(req->cache);
	/* Only waiting can honour both __GFP_NOFAIL and a limit. */
	bool wait = (mode & SGIPOOL_MODE_LIMIT) && (req->gfp & __GFP_NOFAIL) &&
		    gfpflags_allow_blocking(req->gfp);
	void *obj = NULL;

	might_alloc(req->gfp);
	if (!(mode & (SGIPOOL_MODE_INJECT | SGIPOOL_MODE_WATCH)) || !sgipool_should_fail(req))
		while (!(obj = alloc_with_handler(req)) && wait)
			schedule_timeout_uninterruptible(1);

	if (!obj)
		atomic_long_inc(&req->cache->failures);
	else if (mode & SGIPOOL_MODE_WATCH)
		sgipool_watch_alloc(req, obj);
	return obj;
}

/* Unless the cache is the front end's, sgipool_request_end() must follow the last call. */
void *sgipool_alloc_request(struct sgipool_request *req)
{
	void *obj;

	if (req->nid == NUMA_NO_NODE && alloc_light(req->cache, req->gfp, &obj))
		return obj;
	return alloc_in_any_mode(req);
}

static noinline void *alloc_single(struct sgipool_cache *cache, size_t size, gfp_t gfp, int nid,
				   unsigned long caller)
{
	struct sgipool_request req = {
		.cache = cache, .size = size, .gfp = gfp, .nid = nid, .caller = caller
	};
	void *obj = size ? alloc_in_any_mode(&req) : ZERO_SIZE_PTR;

	sgipool_request_end(&req);
	return obj;
}

noinline void *sgipool_slow_alloc(struct sgipool_cache *cache, size_t size, gfp_t gfp, int nid,
				  unsigned long caller)
{
	void *obj;

	if (nid == NUMA_NO_NODE && alloc_light(cache, gfp, &obj))
		return obj;
	return alloc_single(cache, size, gfp, nid, caller);
}

void *__sgipool_cache_alloc_slow(struct sgipool_cache *cache, gfp_t gfp)
{
	return sgipool_slow_alloc(cache, cache->entry.size, gfp, NUMA_NO_NODE, _RET_IP_);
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
