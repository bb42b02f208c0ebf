// SPDX-License-Identifier: GPL-2.0
/*
 * The spine of an allocation, which is the last function here, and its steps.
 *
 * A heap or a stash gives an entry: a plain pool object, a guarded one's record, or a reserve's
 * slab object. sgipool_prepare() makes that into what the caller asked for.
 */
#include "../cache/slab.h"
#include "handler.h"
#include "limit.h"
#include "nolock.h"
#include "rcu.h"
#include "reserve.h"
#include "spine.h"

/* Pages that are given back count as free only once they overflow the CPU's list of pages. */
#define RECLAIM_TRIES	32

/* Clears an entry, or turns it into a guarded object. It takes NULL too. */
void *sgipool_prepare(const struct sgipool_request *req, void *entry)
{
	size_t clear = sgipool_bytes_to_clear(req->cache, req->gfp);
	void *obj;

	if (!entry)
		return NULL;
	/* A slab object comes here only from the reserve, and may end in a part of a grain. */
	if (unlikely(sgipool_page_mark(virt_to_page(entry)) != SGIPOOL_POOL_MARK))
		return memset(entry, 0, min(clear, req->size));
	if (likely(!sgipool_heap_of(entry)->quarantine))
		return sgipool_clear(entry, clear);
	obj = sgipool_guard_alloc(entry, req->size, req->caller, req->nolock);
	if (req->gfp & __GFP_ZERO)
		memset(obj, 0, req->size);
	return obj;
}

static void *alloc_from_heap(const struct sgipool_request *req, struct sgipool_heap *heap,
			     gfp_t gfp)
{
	return sgipool_prepare(req, sgipool_heap_alloc(heap, gfp, req->nid));
}

static enum sgipool_reason alloc_slab_reason(const struct sgipool_request *req)
{
	if (req->cache == sgipool_front && __sgipool_has_class(req->size) && sgipool_bypass)
		return SGIPOOL_FOR_BYPASS;
	if (req->cache == sgipool_front)
		return SGIPOOL_FOR_SIZE;
	if (sgipool_needs_slab(sgipool_mode(req->cache), req->gfp))
		return sgipool_slab_reason(req->gfp);
	return SGIPOOL_FOR_NO_PAGE;
}

/* The slab allocator prepares its own objects. */
static void *alloc_from_slab(const struct sgipool_request *req, gfp_t gfp)
{
	struct sgipool_cache *cache = req->cache;
	size_t align = max_t(size_t, req->align, cache->args.align);
	void *obj;

	if (req->old) {
		sgipool_check_preemptible();
		obj = sgipool_alloc_hooks(sgipool_noprof(krealloc)(req->old, req->size, gfp));
	} else if (sgipool_is_front(cache)) {
		obj = sgipool_kmalloc_aligned(req->size, align, gfp, req->nid, req->caller);
	} else {
		obj = sgipool_slab_alloc(cache, gfp, req->nid, req->caller);
	}
	if (!obj)
		return NULL;
	if (obj != req->old)
		sgipool_count_fallback(cache, alloc_slab_reason(req));
	/* Any code may free this one, so it cannot count as live. */
	if (!cache->backing.counted)
		sgipool_discharge(cache, 1);
	return obj;
}

/* Takes only memory that is at hand, and else the reserve. That comes before waiting for any. */
static void *alloc_sparing_reserve(const struct sgipool_request *req, unsigned long mode)
{
	gfp_t gfp = sgipool_gfp_nowait(req->gfp) | __GFP_NOMEMALLOC;
	void *obj;

	if (sgipool_needs_slab(mode, gfp))
		obj = alloc_from_slab(req, gfp);
	else
		obj = alloc_from_heap(req, sgipool_heap_for(req->cache, mode), gfp);
	if (obj)
		return obj;
	obj = sgipool_prepare(req, sgipool_reserve_take(req->cache));
	if (obj)
		sgipool_count_allocs(req->cache, 1);
	return obj;
}

/* A cache that can have no slab memory must try for a page as hard as its caller asks. */
static void *alloc_insisting(const struct sgipool_request *req, struct sgipool_heap *heap,
			     gfp_t gfp)
{
	for (;;) {
		void *obj = alloc_from_heap(req, heap, gfp);

		if (obj || !(gfp & __GFP_NOFAIL) || !gfpflags_allow_blocking(gfp))
			return obj;
		memalloc_retry_wait(gfp);
	}
}

/* Has idle memory given back, if the caller may wake a task. Returns whether there was any. */
static bool alloc_reclaim(gfp_t gfp)
{
	return (gfp & __GFP_KSWAPD_RECLAIM) && sgipool_reclaim_here();
}

/* One try at every source, each as hard as @gfp says. */
static void *alloc_attempt(const struct sgipool_request *req, unsigned long mode, gfp_t gfp)
{
	struct sgipool_heap *heap = sgipool_heap_for(req->cache, mode);
	gfp_t modest = sgipool_gfp_noretry(gfp);
	void *obj;

	if (!sgipool_needs_slab(mode, gfp))
		sgipool_rcu_throttle(req->cache, heap, gfp);
	if (sgipool_reserve_serves(req->cache, gfp)) {
		obj = alloc_sparing_reserve(req, mode);
		if (obj)
			return obj;
	}
	if (sgipool_needs_slab(mode, gfp))
		return alloc_from_slab(req, gfp);
	/*
	 * A refill never loops or kills. What the caller's flags or its task entitle it to
	 * beyond that, it gets from the slab allocator, which keeps such memory from others.
	 */
	if (gfp & __GFP_MEMALLOC)
		modest &= ~__GFP_DIRECT_RECLAIM;
	obj = alloc_from_heap(req, heap, modest);
	for (int i = 0; !obj && i < RECLAIM_TRIES && alloc_reclaim(gfp); i++)
		obj = alloc_from_heap(req, heap, modest & ~__GFP_DIRECT_RECLAIM);
	if (obj)
		return obj;
	if (sgipool_is_pool_only(&req->cache->args))
		return alloc_insisting(req, heap, gfp);
	return alloc_from_slab(req, gfp);
}

/* A small GFP_KERNEL allocation starts the OOM killer rather than fail. The handler goes first. */
static void *alloc_with_handler(struct sgipool_request *req, unsigned long mode)
{
	void *obj;

	do {
		obj = alloc_attempt(req, mode, sgipool_gfp_noretry(req->gfp));
	} while (!obj && sgipool_evict_for_memory(req));
	return obj;
}

/*
 * As with a mempool, a caller that can wait for the reserve does not start the OOM killer, and
 * leaves the kernel's emergency memory alone.
 */
static gfp_t alloc_last_gfp(const struct sgipool_request *req)
{
	if (!sgipool_reserve_is_last_resort(req))
		return req->gfp;
	if (req->gfp & __GFP_MEMALLOC)
		return sgipool_gfp_noretry(req->gfp);
	return sgipool_gfp_noretry(req->gfp) | __GFP_NOMEMALLOC;
}

/* A sample takes only memory that is at hand. It is no reason to wait, evict or fail. */
static void *alloc_sample(const struct sgipool_request *req)
{
	void *obj;

	if (!sgipool_sample_is_due(req->cache))
		return NULL;
	obj = alloc_from_heap(req, req->cache->heaps[SGIPOOL_GUARDED],
			      sgipool_gfp_nowait(req->gfp) | __GFP_NOMEMALLOC);
	if (obj)
		sgipool_guard_sample(obj);
	return obj;
}

/* Tries the sources in their order. */
static void *alloc_one(struct sgipool_request *req, unsigned long mode)
{
	bool pooled = !sgipool_needs_slab(mode, req->gfp);
	void *obj = NULL;

	if (pooled && (mode & SGIPOOL_MODE_SAMPLE))
		obj = alloc_sample(req);
	if (!obj && pooled && req->cache->nolock)
		obj = sgipool_prepare(req, sgipool_nolock_reuse(req->cache, mode, req->nid));
	if (!obj && (mode & SGIPOOL_MODE_HANDLER))
		obj = alloc_with_handler(req, mode);
	if (!obj)
		obj = alloc_attempt(req, mode, alloc_last_gfp(req));
	return obj;
}

/* Takes what is on this CPU's list, in one go. */
static size_t alloc_run(const struct sgipool_request *req, unsigned long mode, size_t n,
			void **objs)
{
	size_t clear = sgipool_bytes_to_clear(req->cache, req->gfp);

	if (sgipool_needs_slab(mode, req->gfp) || req->nid != NUMA_NO_NODE ||
	    (mode & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_SAMPLE)))
		return 0;
	n = sgipool_heap_take(req->cache->heaps[SGIPOOL_PLAIN], objs, n);
	for (size_t i = 0; clear && i < n; i++)
		sgipool_clear(objs[i], clear);
	return n;
}

/* Frees the first @got of @n objects that were admitted, and discharges the rest. */
static void alloc_undo(const struct sgipool_request *req, size_t n, size_t got, void **objs)
{
	struct sgipool_cache *cache = req->cache;

	sgipool_discharge(cache, n - got);
	for (size_t i = 0; i < got; i++) {
		/* __GFP_ZERO has erased that state, and the caller cannot restore it. */
		if ((req->gfp & __GFP_ZERO) && cache->args.init_once)
			cache->args.init_once(objs[i]);
		sgipool_slow_free(cache, objs[i], NULL, SGIPOOL_NO_CALLER);
	}
}

/* Gets memory for @n objects that were admitted. If that fails, it holds nothing. */
static bool alloc_all(struct sgipool_request *req, size_t n, void **objs)
{
	size_t got = 0;

	while (got < n) {
		unsigned long mode = sgipool_mode(req->cache);

		got += alloc_run(req, mode, n - got, objs + got);
		if (got == n)
			break;
		objs[got] = alloc_one(req, mode);
		if (!objs[got]) {
			alloc_undo(req, n, got, objs);
			return false;
		}
		got++;
	}
	return true;
}

static bool alloc_is_to_fail(const struct sgipool_request *req, size_t n)
{
	bool fails = false;

	for (; n && !fails && !(req->gfp & __GFP_NOFAIL); n--) {
		fails = sgipool_inject_fails(req->cache);
		fails |= sgipool_watch_fails();
	}
	return fails;
}

static void alloc_show(const struct sgipool_request *req, unsigned long mode, size_t n, void **objs)
{
	for (size_t i = 0; i < n; i++) {
		if (mode & SGIPOOL_MODE_WATCH)
			sgipool_watch_alloc(req, objs[i]);
		if (mode & SGIPOOL_MODE_TRACE)
			sgipool_trace_alloc(req, objs[i]);
	}
}

static bool alloc_end(struct sgipool_request *req, bool done)
{
	if (req->held)
		sgipool_cache_put(req->cache);
	return done;
}

static bool alloc_fail(struct sgipool_request *req, enum sgipool_failure reason)
{
	sgipool_failed(req, reason);
	return alloc_end(req, false);
}

/* Allocates @n objects, all or none. */
noinline bool sgipool_slow_alloc(struct sgipool_request *req, size_t n, void **objs)
{
	unsigned long mode = sgipool_mode(req->cache);

	might_alloc(req->gfp);
	if (mode & SGIPOOL_MODE_DEAD)
		return alloc_fail(req, SGIPOOL_NO_MEMORY);
	if ((mode & (SGIPOOL_MODE_INJECT | SGIPOOL_MODE_WATCH)) && alloc_is_to_fail(req, n))
		return alloc_fail(req, SGIPOOL_INJECTED);
	for (;;) {
		if (!sgipool_admit(req, n))
			return alloc_fail(req, SGIPOOL_OVER_LIMIT);
		if (alloc_all(req, n, objs))
			break;
		if (!sgipool_reserve_wait(req, n))
			return alloc_fail(req, SGIPOOL_NO_MEMORY);
	}
	if (mode & (SGIPOOL_MODE_WATCH | SGIPOOL_MODE_TRACE))
		alloc_show(req, mode, n, objs);
	return alloc_end(req, true);
}
