// SPDX-License-Identifier: GPL-2.0
/*
 * A cache's slab memory: from kmalloc() for the front end, and from its own kmem_cache for any
 * other. Either way it comes and goes through a rack, whose magazines serve what they can.
 */
#include "quick.h"

enum sgipool_reason sgipool_slab_reason(const struct sgipool_request *req)
{
	if (req->cache == sgipool_front)
		return __sgipool_has_class(req->size) && sgipool_bypass ? SGIPOOL_FOR_BYPASS :
									  SGIPOOL_FOR_SIZE;
	if (unlikely(req->gfp & ~__SGIPOOL_GFP_POOLED) ||
	    (sgipool_mode(req->cache) & SGIPOOL_MODE_SLAB))
		return sgipool_reason_for(req->gfp);
	return SGIPOOL_NO_REASON;
}

static __always_inline void *slab_kmalloc(size_t size, gfp_t gfp, int nid, unsigned long caller)
{
	struct sgipool_rack *rack = sgipool_kmalloc_rack(size, gfp, sgipool_partition_of(caller));

	if (likely(rack))
		return sgipool_alloc_hooks(sgipool_rack_kmalloc(rack, size, gfp, nid));
	sgipool_check_preemptible();
	return sgipool_alloc_hooks(sgipool_kmalloc_for(size, gfp, nid, caller));
}

/* Before 6.11, and with slab debugging on, only powers of two are sure to be aligned. */
static __always_inline void *slab_kmalloc_aligned(size_t size, size_t align, gfp_t gfp, int nid,
						  unsigned long caller)
{
	void *p = slab_kmalloc(size, gfp, nid, caller);

	if (likely(IS_ALIGNED((unsigned long)p, align)))
		return p;
	kfree(p);
	size = roundup_pow_of_two(max(size, align));
	return sgipool_alloc_hooks(sgipool_kmalloc_for(size, gfp, nid, caller));
}

/* Stands in until the cache has a kmem_cache, and for DMA memory. */
static noinline void *slab_stand_in(struct sgipool_cache *cache, gfp_t gfp, int nid,
				    unsigned long caller)
{
	void *obj;

	if (sgipool_is_pool_only(&cache->args))
		return NULL;
	if (!READ_ONCE(cache->used_kmalloc))
		WRITE_ONCE(cache->used_kmalloc, true);
	if ((gfp & ~(__SGIPOOL_GFP_POOLED | __GFP_DMA)) && !READ_ONCE(cache->rack))
		sgipool_backing_order(cache);
	if (cache->args.flags & SGIPOOL_RECLAIMABLE)
		gfp |= __GFP_RECLAIMABLE;
	sgipool_fallbacks_init(cache, GFP_NOWAIT);
	obj = slab_kmalloc_aligned(cache->entry.size, cache->args.align, gfp, nid, caller);
	if (obj && cache->args.init_once)
		cache->args.init_once(obj);
	return obj;
}

/* An object of a cache's own. */
static void *slab_object(struct sgipool_cache *cache, gfp_t gfp, int nid, unsigned long caller)
{
	struct sgipool_rack *rack = READ_ONCE(cache->rack);

	if (unlikely(gfp & __GFP_DMA) && !cache->adopted)
		rack = READ_ONCE(cache->dma_rack);
	if (unlikely(!rack))
		return slab_stand_in(cache, gfp, nid, caller);
	return sgipool_alloc_hooks(sgipool_rack_alloc(rack, gfp, nid));
}

/* One attempt of a request, as hard as @gfp says. The caller counts the object as live. */
void *sgipool_slab_alloc(const struct sgipool_request *req, gfp_t gfp, enum sgipool_reason reason)
{
	struct sgipool_cache *cache = req->cache;
	int nid = req->nid;
	void *p;

	/* The slab allocator takes "no node" to mean any, even with __GFP_THISNODE. */
	if ((gfp & __GFP_THISNODE) && nid == NUMA_NO_NODE)
		nid = sgipool_home(nid);
	if (req->old) {
		sgipool_check_preemptible();
		p = sgipool_alloc_hooks(sgipool_noprof(krealloc)(req->old, req->size, gfp));
	} else if (sgipool_is_front(cache)) {
		p = slab_kmalloc_aligned(req->size, req->align ?: cache->args.align, gfp, nid,
					 req->caller);
	} else if (cache->args.init_once && (gfp & __GFP_ZERO)) {
		/* The slab allocator does not zero an object that has a constructor. */
		p = slab_object(cache, gfp & ~__GFP_ZERO, nid, req->caller);
		if (p)
			memset(p, 0, cache->entry.size);
	} else {
		p = slab_object(cache, gfp, nid, req->caller);
	}
	if (p && p != req->old)
		sgipool_count_fallbacks(cache, 1, reason);
	return p;
}

static __always_inline void *slab_count(struct sgipool_cache *cache, void *p,
					enum sgipool_reason reason)
{
	if (likely(p))
		sgipool_count_fallbacks(cache, 1, reason);
	else
		atomic_long_inc(&cache->failures[SGIPOOL_NO_MEMORY]);
	return p;
}

/*
 * The next three are whole calls, for when sgipool_is_direct() and @gfp has none of the cache's
 * @rare_gfp: for a size above the classes, for a class, and for a cache. They need no request.
 */
void *sgipool_large_alloc_direct(size_t size, gfp_t gfp, int nid, unsigned long caller)
{
	void *p = slab_kmalloc(size, gfp, nid, caller);

	return slab_count(sgipool_front, p, SGIPOOL_FOR_SIZE);
}

void *sgipool_class_alloc_direct(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				 unsigned long caller)
{
	return slab_count(cache, slab_kmalloc_aligned(size, cache->args.align, gfp, nid, caller),
			  sgipool_reason_for(gfp));
}

void *sgipool_cache_alloc_direct(struct sgipool_cache *cache, gfp_t gfp, int nid,
				 struct sgipool_rack *rack)
{
	enum sgipool_reason reason = SGIPOOL_FOR_ACCOUNT;
	void *obj;

	if (!(gfp & __GFP_ACCOUNT))
		reason = sgipool_reason_for(gfp);
	obj = slab_count(cache, sgipool_alloc_hooks(sgipool_rack_alloc(rack, gfp, nid)), reason);
	if (likely(obj))
		sgipool_count_slab_alloc(cache, false);
	return obj;
}

/* Gives slab memory back, whoever allocated it. The caller has counted the free. */
void sgipool_slab_free(void *p)
{
	struct page *page;

	if (!sgipool_in_slab(p, &page)) {
		sgipool_kfree(p);
		return;
	}
	preempt_disable();
	sgipool_rack_free_pinned(sgipool_rack_find(sgipool_slab_cache(page)), page, p, true);
}

/* The cache whose kmem_cache @p is from, if there is one and the slab's layout is known. */
struct sgipool_cache *sgipool_slab_owner(const void *p)
{
	return sgipool_rack_of(p)->cache;
}
