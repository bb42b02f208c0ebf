// SPDX-License-Identifier: GPL-2.0
/*
 * The way to the slab allocator, for what pool pages cannot provide. A cache
 * that is never pooled has a kmem_cache of its own. So does a type-safe one, since
 * kmalloc() is not. Any other gets that when it is first asked for memory that pool pages
 * cannot be, such as charged memory, which kmalloc() would round up at the cgroup's cost.
 * Until then, and for DMA, it uses kmalloc().
 */
#include <linux/ctype.h>
#include <linux/random.h>

#include "cache.h"

/* Only the slab allocator checks a window. It is also left to warn of one that makes no sense. */
static bool slab_has_window(const struct sgipool_cache *cache)
{
	return cache->window.offset || cache->window.size;
}

/* Why a cache can have no heap, as debugfs shows it, or NULL. */
const char *sgipool_slab_backing(const struct sgipool_cache *cache)
{
	bool asked = cache->args.flags & SGIPOOL_POOLED;

	if (sgipool_is_pool_only(&cache->args))
		return NULL;
	if (sgipool_bypass)
		return "slab:bypass";
	if (slab_has_window(cache))
		return "slab:usercopy";
	if (sgipool_is_typesafe(cache) && (!asked || cache->args.slab_flags))
		return "slab:typesafe";
	if (cache->args.slab_flags)
		return "slab:flags";
	if (ALIGN(cache->entry.size, cache->args.align) >
	    (asked ? SGIPOOL_MAX_LARGE_SIZE : SGIPOOL_MAX_POOLED_SIZE))
		return "slab:size";
	return NULL;
}

static struct kmem_cache *slab_create(struct sgipool_cache *cache, slab_flags_t flags)
{
	unsigned int size = max_t(unsigned int, cache->entry.size, sizeof(void *));
	struct sgipool_window window = cache->window;
	char name[64], *c;

	sgipool_fallbacks_init(cache, GFP_KERNEL);
	/* It becomes a sysfs name, and must differ from those that leaks left behind. */
	snprintf(name, sizeof(name), "sgipool-%.40s-%08x", cache->name, get_random_u32());
	for (c = name; *c; c++)
		if (!isalnum(*c) && *c != '-')
			*c = '_';
	if (cache->args.flags & SGIPOOL_RECLAIMABLE)
		flags |= SLAB_RECLAIM_ACCOUNT;
	/* Hardened usercopy accepts all of a pool object, so it must accept all of these. */
	if (!slab_has_window(cache))
		window.size = size;
	return kmem_cache_create_usercopy(name, size, cache->args.align,
					  flags | SGIPOOL_SLAB_NO_MERGE, window.offset, window.size,
					  cache->args.init_once);
}

static void slab_create_work(struct work_struct *work)
{
	struct sgipool_cache *cache = container_of(work, struct sgipool_cache, slab_work);

	/* Pairs with READ_ONCE() in slab_alloc_object(). If it fails, kmalloc() will do. */
	smp_store_release(&cache->slab, slab_create(cache, 0));
	sgipool_mode_update(cache);
	sgipool_cache_put(cache);
}

static bool slab_accepts(slab_flags_t flags)
{
	struct kmem_cache *probe = kmem_cache_create("sgipool-probe", 64, 0, flags, NULL);

	kmem_cache_destroy(probe);
	return probe;
}

/* The slab allocator does not say why it refused a cache, so find out by trying others. */
static const char *slab_refusal(struct sgipool_cache *cache)
{
	if (!slab_accepts(0))
		return "no memory";
	if (cache->args.slab_flags && !slab_accepts(cache->args.slab_flags))
		return "the slab allocator refuses its flags";
	/* Only so near the largest size can a link or a red zone be too much. */
	if (ALIGN(cache->entry.size, cache->args.align) + cache->args.align > KMALLOC_MAX_SIZE / 2)
		return "the size is too large for the slab allocator";
	return "no memory";
}

/* Returns NULL, or why it failed. */
const char *sgipool_slab_init(struct sgipool_cache *cache)
{
	/* KASAN checks more than the slab allocator does, and under UML it trips over that. */
	bool guard = cache->guard && !IS_ENABLED(CONFIG_KASAN);
	slab_flags_t flags = cache->args.slab_flags;

	if (sgipool_is_typesafe(cache))
		flags |= SLAB_TYPESAFE_BY_RCU;
	if (guard)
		flags |= SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_STORE_USER;
	/* The slab allocator's poison would override these two. */
	if (guard && !want_init_on_alloc(0) && !want_init_on_free())
		flags |= SLAB_POISON;

	cache->slab = slab_create(cache, flags);
	if (!cache->slab)
		return slab_refusal(cache);
	if (flags & SLAB_CACHE_DMA) {
		cache->dma_slab = cache->slab;
	} else if ((flags & SLAB_TYPESAFE_BY_RCU) || slab_has_window(cache)) {
		/* Other caches take DMA memory from kmalloc(), which has neither property. */
		cache->dma_slab = slab_create(cache, flags | SLAB_CACHE_DMA);
		if (!cache->dma_slab)
			return slab_refusal(cache);
	}
	return NULL;
}

/* Returns whether the kmem_caches are sure to be empty. Only SLUB_DEBUG counts full slabs. */
bool sgipool_slab_shrink(struct sgipool_cache *cache)
{
	int in_use = kmem_cache_shrink(cache->slab);

	if (cache->dma_slab)
		in_use |= kmem_cache_shrink(cache->dma_slab);
	return !in_use && IS_ENABLED(CONFIG_SLUB_DEBUG);
}

/* Whether slab memory is from one of the cache's own kmem_caches. */
bool sgipool_slab_is_own(struct sgipool_cache *cache, const void *p)
{
	return sgipool_slab_owns(READ_ONCE(cache->slab), virt_to_head_page(p)) ||
	       sgipool_slab_owns(cache->dma_slab, virt_to_head_page(p));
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
	if (unlikely(req->gfp & ~__SGIPOOL_GFP_POOLED) ||
	    (sgipool_mode(req->cache) & SGIPOOL_MODE_SLAB))
		return sgipool_reason_for(req->gfp);
	return SGIPOOL_NO_REASON;
}

/* Before 6.11, and with slab debugging on, only powers of two are sure to be aligned. */
void *sgipool_kmalloc_aligned(size_t size, size_t align, gfp_t gfp, int nid, unsigned long caller)
{
	void *p = sgipool_kmalloc_for(size, gfp, nid, caller);

	if (IS_ALIGNED((unsigned long)p, align))
		return p;
	kfree(p);
	return sgipool_kmalloc_for(roundup_pow_of_two(max(size, align)), gfp, nid, caller);
}

/* Stands in until the cache has a kmem_cache, and for DMA memory. */
static void *slab_kmalloc_object(const struct sgipool_request *req, gfp_t gfp, int nid)
{
	struct sgipool_cache *cache = req->cache;
	size_t size = cache->entry.size, align = cache->args.align;
	void *obj;

	if (sgipool_is_pool_only(&cache->args))
		return NULL;
	if (!READ_ONCE(cache->used_kmalloc))
		WRITE_ONCE(cache->used_kmalloc, true);
	if ((gfp & ~(__SGIPOOL_GFP_POOLED | __GFP_DMA)) && !READ_ONCE(cache->slab) &&
	    !atomic_read(&cache->slab_ordered) && !atomic_xchg(&cache->slab_ordered, 1)) {
		INIT_WORK(&cache->slab_work, slab_create_work);
		sgipool_cache_queue_work(cache, sgipool_wq, &cache->slab_work);
	}
	if (cache->args.flags & SGIPOOL_RECLAIMABLE)
		gfp |= __GFP_RECLAIMABLE;
	if (req->lru) {
		/* Only a kmem_cache can prepare a list, so pick one of kmalloc()'s. */
		int type = gfp & __GFP_DMA ? KMALLOC_DMA : KMALLOC_CGROUP;
		int index = max_t(int, order_base_2(max(size, align)), KMALLOC_SHIFT_LOW);

		obj = kmem_cache_alloc_lru(kmalloc_caches[type][index], req->lru,
					   gfp & ~__GFP_RECLAIMABLE);
	} else {
		obj = sgipool_kmalloc_aligned(size, align, gfp, nid, req->caller);
	}
	if (obj && cache->args.init_once)
		cache->args.init_once(obj);
	return obj;
}

static void *slab_alloc_object(const struct sgipool_request *req, gfp_t gfp, int nid)
{
	struct sgipool_cache *cache = req->cache;
	struct kmem_cache *slab = READ_ONCE(cache->slab);
	/* The slab allocator does not zero an object that has a constructor. */
	bool zero = cache->args.init_once && (gfp & __GFP_ZERO);
	void *obj;

	if (zero)
		gfp &= ~__GFP_ZERO;
	if ((gfp & __GFP_DMA) && (cache->dma_slab || !slab || !req->lru))
		slab = cache->dma_slab;
	if (!slab)
		obj = slab_kmalloc_object(req, gfp, nid);
	else if (req->lru)
		obj = kmem_cache_alloc_lru(slab, req->lru, gfp);
	else
		obj = kmem_cache_alloc_node(slab, gfp, nid);
	if (obj && zero)
		memset(obj, 0, cache->entry.size);
	return obj;
}

void *sgipool_slab_alloc(const struct sgipool_request *req, gfp_t gfp, enum sgipool_reason reason)
{
	struct sgipool_cache *cache = req->cache;
	int nid = sgipool_slab_node(gfp, req->nid);
	void *p;

	sgipool_check_preemptible();
	if (req->old)
		p = krealloc(req->old, req->size, gfp);
	else if (sgipool_is_front(cache))
		p = sgipool_kmalloc_aligned(req->size, req->align ?: cache->args.align, gfp, nid,
					    req->caller);
	else
		p = slab_alloc_object(req, gfp, nid);
	if (p && p != req->old) {
		sgipool_fallbacks_init(cache, GFP_NOWAIT);
		sgipool_count_fallbacks(cache, 1, reason);
	}
	return p;
}
