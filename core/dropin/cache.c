// SPDX-License-Identifier: GPL-2.0
/* Allocating from a kmem_cache and freeing to it. One that has no rack gets the kernel's calls. */
#include "dropin.h"

/* @pooled is a constant. */
static __always_inline void *dropin_alloc(struct kmem_cache *slab, gfp_t gfp, int nid, bool pooled)
{
	struct sgipool_rack *rack;

	__sgipool_might_alloc(gfp);
	preempt_disable();
	rack = sgipool_rack_find(slab);
	if (!pooled || !rack->pool)
		return sgipool_rack_alloc_pinned(rack, slab, gfp, nid, 0);
	return sgipool_alloc_pinned(rack->pool, gfp, nid, 0, false);
}

REPLACEMENT(notrace void *, kmem_cache_alloc, struct kmem_cache *slab, gfp_t gfp)
{
	return dropin_alloc(slab, gfp, NUMA_NO_NODE, false);
}

REPLACEMENT(notrace void *, pool_cache_alloc, struct kmem_cache *slab, gfp_t gfp)
{
	return dropin_alloc(slab, gfp, NUMA_NO_NODE, true);
}

REPLACEMENT(void *, kmem_cache_alloc_node, struct kmem_cache *slab, gfp_t gfp, int nid)
{
	return dropin_alloc(slab, gfp, nid, false);
}

REPLACEMENT(void *, pool_cache_alloc_node, struct kmem_cache *slab, gfp_t gfp, int nid)
{
	return dropin_alloc(slab, gfp, nid, true);
}

REPLACEMENT(void *, mempool_alloc_slab, gfp_t gfp, void *slab)
{
	return __sgipool_kmem_cache_alloc(slab, gfp);
}

REPLACEMENT(void *, pool_mempool_alloc_slab, gfp_t gfp, void *slab)
{
	return __sgipool_pool_cache_alloc(slab, gfp);
}

static struct sgipool_rack *dropin_rack(struct kmem_cache *slab)
{
	guard(preempt)();
	return sgipool_rack_find(slab);
}

/* Only a charge uses @lru: it makes the cgroup a list there. */
static __always_inline void *dropin_alloc_lru(struct kmem_cache *slab, struct list_lru *lru,
					      gfp_t gfp, bool pooled)
{
	struct sgipool_rack *rack = dropin_rack(slab);

	if (pooled && rack->pool && !(gfp & __GFP_ACCOUNT))
		return __sgipool_pool_cache_alloc(slab, gfp);
	if (rack->capacity && !(gfp & __GFP_ACCOUNT))
		return __sgipool_kmem_cache_alloc(slab, gfp);
	__sgipool_count(rack->cpus->passed_on, 1);
	return sgipool_noprof(kmem_cache_alloc_lru)(slab, lru, gfp);
}

REPLACEMENT(void *, kmem_cache_alloc_lru, struct kmem_cache *slab, struct list_lru *lru, gfp_t gfp)
{
	return dropin_alloc_lru(slab, lru, gfp, false);
}

REPLACEMENT(void *, pool_cache_alloc_lru, struct kmem_cache *slab, struct list_lru *lru, gfp_t gfp)
{
	return dropin_alloc_lru(slab, lru, gfp, true);
}

/* For what is no object of a rack's slab. If it is no pool object, the kernel checks the rest. */
static noinline void dropin_free_other(struct kmem_cache *slab, void *obj, unsigned long caller)
{
	struct sgipool_cache *pool = dropin_rack(slab)->pool;

	if (!sgipool_owns(obj)) {
		if (obj)
			kmem_cache_free(slab, obj);
	} else if (pool) {
		sgipool_quick_free(pool, obj, caller);
	} else {
		sgipool_free_for(obj, caller);
	}
}

/* Finds preemption off, and turns it on. @rack is that of @slab. */
static __always_inline void dropin_free_pinned(struct sgipool_rack *rack, struct kmem_cache *slab,
					       void *obj)
{
	struct page *page;

	if (!sgipool_in_slab(obj, &page) || unlikely(sgipool_slab_cache(page) != slab)) {
		preempt_enable();
		dropin_free_other(slab, obj, _RET_IP_);
	} else if (tracepoint_enabled(kmem_cache_free)) {
		preempt_enable();
		kmem_cache_free(slab, obj);
	} else {
		sgipool_rack_free_pinned(rack, page, obj, false);
	}
}

REPLACEMENT(notrace void, kmem_cache_free, struct kmem_cache *slab, void *obj)
{
	preempt_disable();
	dropin_free_pinned(sgipool_rack_find(slab), slab, obj);
}

/* Guard, tracing and a watch must see all that a pooled cache has handed out, slab objects too. */
static noinline void dropin_free_to_pool(struct sgipool_cache *pool, void *obj,
					 unsigned long caller)
{
	struct kmem_cache *slab = pool->backing.rack->slab;
	struct page *page;

	if (sgipool_mode_may_pass_on(sgipool_mode(pool)) && sgipool_in_slab(obj, &page))
		kmem_cache_free(slab, obj);
	else
		sgipool_quick_free(pool, obj, caller);
}

REPLACEMENT(notrace void, pool_cache_free, struct kmem_cache *slab, void *obj)
{
	struct sgipool_rack *rack;

	preempt_disable();
	rack = sgipool_rack_find(slab);
	if (!rack->pool) {
		dropin_free_pinned(rack, slab, obj);
	} else if (likely(__sgipool_cache_push(rack->pool, obj))) {
		preempt_enable();
	} else {
		preempt_enable();
		dropin_free_to_pool(rack->pool, obj, _RET_IP_);
	}
}

REPLACEMENT(void, mempool_free_slab, void *obj, void *slab)
{
	__sgipool_kmem_cache_free(slab, obj);
}

REPLACEMENT(void, pool_mempool_free_slab, void *obj, void *slab)
{
	__sgipool_pool_cache_free(slab, obj);
}

/* Whether the kernel's own bulk free is to take all of these. */
static bool dropin_passes_bulk(struct sgipool_rack *rack, size_t n, void **objs)
{
	if (rack->cache || rack->capacity)
		return sgipool_rack_pass_bulk(rack, n);
	/* Pool objects come here only by mistake, once their cache is gone. */
	return n && !sgipool_owns(objs[0]);
}

/* kfree_bulk() comes here with no cache. */
REPLACEMENT(void, kmem_cache_free_bulk, struct kmem_cache *slab, size_t n, void **objs)
{
	struct sgipool_rack *rack = dropin_rack(slab);

	if (rack->pool) {
		sgipool_free_many(rack->pool, n, objs, _RET_IP_);
	} else if (!slab) {
		while (n--)
			sgipool_dropin_kfree(*objs++);
	} else if (dropin_passes_bulk(rack, n, objs)) {
		kmem_cache_free_bulk(slab, n, objs);
	} else {
		while (n--) {
			preempt_disable();
			dropin_free_pinned(rack, slab, *objs++);
		}
	}
}

/* What the magazines lack comes from the slab allocator in bulk, which is cheap for it. */
REPLACEMENT(sgipool_bulk_result_t, kmem_cache_alloc_bulk, struct kmem_cache *slab, gfp_t gfp,
	    size_t n, void **objs)
{
	struct sgipool_rack *rack = dropin_rack(slab);
	size_t taken = 0;

	__sgipool_might_alloc(gfp);
	if (!(gfp & rack->passed_gfp) && !sgipool_alloc_is_watched(0))
		taken = sgipool_rack_take(rack, gfp, n, objs);
	if (taken < n &&
	    !sgipool_noprof(kmem_cache_alloc_bulk)(slab, gfp, n - taken, objs + taken)) {
		__sgipool_kmem_cache_free_bulk(slab, taken, objs);
		return 0;
	}
	__sgipool_count(rack->cpus->passed_on, n - taken);
	return n;
}

REPLACEMENT(sgipool_bulk_result_t, pool_cache_alloc_bulk, struct kmem_cache *slab, gfp_t gfp,
	    size_t n, void **objs)
{
	struct sgipool_cache *pool = dropin_rack(slab)->pool;

	if (!pool)
		return __sgipool_kmem_cache_alloc_bulk(slab, gfp, n, objs);
	if (!sgipool_alloc_bulk_for(pool, gfp, n, objs, _RET_IP_))
		return 0;
	return n;
}
