// SPDX-License-Identifier: GPL-2.0
/* The parts of slab.h that are not inline. */
#include "slab.h"

/* Before 6.11, and with slab debugging on, only powers of two are sure to be aligned. */
void *sgipool_kmalloc_aligned(size_t size, size_t align, gfp_t gfp, int nid, unsigned long caller)
{
	void *p = sgipool_kmalloc(size, gfp, nid, caller);

	if (likely(IS_ALIGNED((unsigned long)p, align)))
		return p;
	kfree(p);
	return sgipool_kmalloc(roundup_pow_of_two(max(size, align)), gfp, nid, caller);
}

/* Stands in until the cache has a kmem_cache, and for DMA memory. */
static void *slab_stand_in(struct sgipool_cache *cache, gfp_t gfp, int nid, unsigned long caller)
{
	void *obj;

	if (sgipool_is_pool_only(&cache->args))
		return NULL;
	if (!READ_ONCE(cache->backing.used_kmalloc))
		WRITE_ONCE(cache->backing.used_kmalloc, true);
	if ((gfp & ~(__SGIPOOL_GFP_POOLED | __GFP_DMA)) && !READ_ONCE(cache->backing.rack))
		sgipool_backing_order(cache);
	if (cache->args.flags & SGIPOOL_RECLAIMABLE)
		gfp |= __GFP_RECLAIMABLE;
	sgipool_fallbacks_init(cache, GFP_NOWAIT);
	obj = sgipool_kmalloc_aligned(cache->entry.size, cache->args.align, gfp, nid, caller);
	if (obj && cache->args.init_once)
		cache->args.init_once(obj);
	return obj;
}

/* Slab memory for any cache but the front end and its classes. */
void *sgipool_slab_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid, unsigned long caller)
{
	/* The slab allocator does not zero an object that has a constructor. */
	bool zero = (gfp & __GFP_ZERO) && cache->args.init_once;
	struct sgipool_rack *rack = READ_ONCE(cache->backing.rack);
	void *obj;

	if (zero)
		gfp &= ~__GFP_ZERO;
	if ((gfp & __GFP_DMA) && !cache->backing.adopted)
		rack = READ_ONCE(cache->backing.dma_rack);
	nid = sgipool_slab_node(gfp, nid);
	if (rack)
		obj = sgipool_alloc_hooks(sgipool_rack_alloc(rack, gfp, nid));
	else
		obj = slab_stand_in(cache, gfp, nid, caller);
	if (obj && zero)
		memset(obj, 0, cache->entry.size);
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
