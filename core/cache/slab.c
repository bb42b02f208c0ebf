// SPDX-License-Identifier: GPL-2.0
/*
 * The way to the slab allocator, for what pool pages cannot provide. A cache
 * that is never pooled has a kmem_cache of its own. All else uses kmalloc().
 */
#include <linux/ctype.h>
#include <linux/random.h>

#include "cache.h"

/* For each CPU and reason, the allocations that the slab allocator has served. */
DEFINE_PER_CPU(u64 [SGIPOOL_NR_REASONS], sgipool_fallbacks);

/* Why a cache can have no heap, as debugfs shows it, or NULL. */
const char *sgipool_slab_backing(const struct sgipool_cache *cache)
{
	if (sgipool_bypass)
		return "slab:bypass";
	if (cache->args.slab_flags & SLAB_TYPESAFE_BY_RCU)
		return "slab:typesafe";
	if (cache->args.slab_flags)
		return "slab:flags";
	if (ALIGN(cache->entry.size, cache->args.align) > SGIPOOL_MAX_POOLED_SIZE)
		return "slab:size";
	return NULL;
}

static struct kmem_cache *slab_create(struct sgipool_cache *cache, slab_flags_t flags)
{
	unsigned int size = max_t(unsigned int, cache->entry.size, sizeof(void *));
	char name[64], *c;

	/* It becomes a sysfs name, and must differ from those that leaks left behind. */
	snprintf(name, sizeof(name), "sgipool-%.40s-%08x", cache->name, get_random_u32());
	for (c = name; *c; c++)
		if (!isalnum(*c) && *c != '-')
			*c = '_';
	/* Hardened usercopy accepts all of a pool object, so it must accept all of these. */
	return kmem_cache_create_usercopy(name, size, cache->args.align,
					  flags | SGIPOOL_SLAB_NO_MERGE, 0, size,
					  cache->args.init_once);
}

int sgipool_slab_init(struct sgipool_cache *cache)
{
	/* KASAN checks more than the slab allocator does, and under UML it trips over that. */
	bool guard = cache->guard && !IS_ENABLED(CONFIG_KASAN);
	slab_flags_t flags = cache->args.slab_flags;

	if (guard)
		flags |= SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_STORE_USER;
	/* The slab allocator's poison would override these two. */
	if (guard && !want_init_on_alloc(0) && !want_init_on_free())
		flags |= SLAB_POISON;

	cache->slab = slab_create(cache, flags);
	if (!cache->slab)
		return -ENOMEM;
	if (flags & SLAB_CACHE_DMA) {
		cache->dma_slab = cache->slab;
	} else if (flags & SLAB_TYPESAFE_BY_RCU) {
		/* Other caches take DMA memory from kmalloc(), which is not type-safe. */
		cache->dma_slab = slab_create(cache, flags | SLAB_CACHE_DMA);
		if (!cache->dma_slab)
			return -ENOMEM;
	}
	return 0;
}

/* Returns whether the kmem_caches are empty now. */
bool sgipool_slab_shrink(struct sgipool_cache *cache)
{
	int in_use = kmem_cache_shrink(cache->slab);

	if (cache->dma_slab)
		in_use |= kmem_cache_shrink(cache->dma_slab);
	return !in_use;
}

void sgipool_slab_exit(struct sgipool_cache *cache)
{
	if (cache->dma_slab != cache->slab)
		kmem_cache_destroy(cache->dma_slab);
	kmem_cache_destroy(cache->slab);
}

enum sgipool_reason sgipool_slab_reason(const struct sgipool_request *req)
{
	if (req->cache == sgipool_front)
		return __sgipool_has_class(req->size) && sgipool_bypass ? SGIPOOL_FOR_BYPASS :
									  SGIPOOL_FOR_SIZE;
	if (unlikely(req->gfp & ~__SGIPOOL_GFP_POOLED)) {
		if (req->gfp & __GFP_DMA)
			return SGIPOOL_FOR_DMA;
		if (req->gfp & __GFP_ACCOUNT)
			return SGIPOOL_FOR_ACCOUNT;
		return req->gfp & __GFP_THISNODE ? SGIPOOL_FOR_THISNODE : SGIPOOL_FOR_FLAGS;
	}
	if (likely(!(sgipool_mode(req->cache) & SGIPOOL_MODE_SLAB)))
		return SGIPOOL_NO_REASON;
	return sgipool_bypass ? SGIPOOL_FOR_BYPASS : SGIPOOL_FOR_BACKING;
}

/* Before 6.11, and with slab debugging on, only powers of two are sure to be aligned. */
static void *kmalloc_aligned(size_t size, size_t align, gfp_t gfp, int nid)
{
	void *p = kmalloc_node(size, gfp, nid);

	if (IS_ALIGNED((unsigned long)p, align))
		return p;
	kfree(p);
	return kmalloc_node(roundup_pow_of_two(max(size, align)), gfp, nid);
}

static void *slab_alloc_object(struct sgipool_cache *cache, gfp_t gfp, int nid)
{
	struct kmem_cache *slab = gfp & __GFP_DMA ? cache->dma_slab : cache->slab;
	/* The slab allocator does not zero an object that has a constructor. */
	bool zero = cache->args.init_once && (gfp & __GFP_ZERO);
	void *obj;

	if (zero)
		gfp &= ~__GFP_ZERO;
	if (slab) {
		obj = kmem_cache_alloc_node(slab, gfp, nid);
	} else {
		if (!READ_ONCE(cache->used_kmalloc))
			WRITE_ONCE(cache->used_kmalloc, true);
		obj = kmalloc_aligned(cache->entry.size, cache->args.align, gfp, nid);
		if (obj && cache->args.init_once)
			cache->args.init_once(obj);
	}
	if (obj && zero)
		memset(obj, 0, cache->entry.size);
	return obj;
}

void *sgipool_slab_alloc(const struct sgipool_request *req, gfp_t gfp, enum sgipool_reason reason)
{
	struct sgipool_cache *cache = req->cache;
	/* The slab allocator takes "no node" to mean any, even with this flag. */
	int nid = req->nid == NUMA_NO_NODE && (gfp & __GFP_THISNODE) ? sgipool_home(req->nid) :
								       req->nid;
	void *p;

	sgipool_check_preemptible();
	if (req->old)
		p = krealloc(req->old, req->size, gfp);
	else if (sgipool_is_front(cache))
		p = kmalloc_aligned(req->size, req->align ?: cache->args.align, gfp, nid);
	else
		p = slab_alloc_object(cache, gfp, nid);
	return p == req->old ? p : sgipool_fell_back(p, reason);
}

void sgipool_slab_free(struct sgipool_cache *cache, const void *p)
{
	sgipool_check_preemptible();
	/* Naming the kmem_cache, where only one is possible, lets it check that. */
	if (cache->slab && !cache->dma_slab && !READ_ONCE(cache->used_kmalloc))
		kmem_cache_free(cache->slab, (void *)p);
	else
		kfree(p);
}
