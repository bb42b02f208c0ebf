/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cache's slab memory: from kmalloc() for the front end, and from its own kmem_cache for any
 * other. Either way it comes and goes through a rack, whose magazines serve what they can.
 */
#ifndef _SGIPOOL_CACHE_SLAB_H
#define _SGIPOOL_CACHE_SLAB_H

#include "../slab/quick.h"
#include "mode.h"

/* Why a request goes to the slab allocator. */
enum sgipool_reason {
	SGIPOOL_FOR_SIZE,
	SGIPOOL_FOR_BYPASS,
	SGIPOOL_FOR_BACKING,
	SGIPOOL_FOR_ACCOUNT,
	SGIPOOL_FOR_DMA,
	SGIPOOL_FOR_THISNODE,
	SGIPOOL_FOR_FLAGS,
	SGIPOOL_FOR_NO_PAGE,
	SGIPOOL_NR_REASONS
};

struct sgipool_fallbacks {
	u64 of[SGIPOOL_NR_REASONS];
};

/* fallback.c */
DECLARE_PER_CPU(struct sgipool_fallbacks, sgipool_shared_fallbacks);
void sgipool_fallbacks_init(struct sgipool_cache *cache, gfp_t gfp);
void sgipool_fallbacks_add(struct sgipool_fallbacks *sums, struct sgipool_cache *cache);
void sgipool_fallbacks_exit(struct sgipool_cache *cache);

/* backing.c */
const char *sgipool_slab_backing(const struct sgipool_cache *cache);
void sgipool_backing_name(const struct sgipool_cache *cache, char *name, size_t size);
struct sgipool_rack *sgipool_backing_rack(struct sgipool_cache *cache, struct kmem_cache *slab);
struct sgipool_rack *sgipool_next_rack(const struct sgipool_cache *cache,
				       const struct sgipool_rack *prev);
void sgipool_backing_order(struct sgipool_cache *cache);
const char *sgipool_backing_init(struct sgipool_cache *cache, bool strict);
bool sgipool_backing_shrink(struct sgipool_cache *cache);
bool sgipool_backing_runs_empty(struct sgipool_cache *cache);
void sgipool_backing_exit(struct sgipool_cache *cache, bool leaked);

#define sgipool_for_each_rack(each, cache) \
	for ((each) = NULL; ((each) = sgipool_next_rack(cache, each));)

/* slab.c */
void *sgipool_slab_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid, unsigned long caller);
void *sgipool_kmalloc_aligned(size_t size, size_t align, gfp_t gfp, int nid, unsigned long caller);
void sgipool_slab_free(void *p);
struct sgipool_cache *sgipool_slab_owner(const void *p);

/* Whether no pool object can satisfy a request. */
static __always_inline bool sgipool_needs_slab(unsigned long mode, gfp_t gfp)
{
	return (mode & SGIPOOL_MODE_SLAB) || (gfp & ~__SGIPOOL_GFP_POOLED);
}

/* Why that is so, for a class or any other cache with a size. */
static __always_inline enum sgipool_reason sgipool_slab_reason(gfp_t gfp)
{
	if (!(gfp & ~__SGIPOOL_GFP_POOLED) && unlikely(sgipool_bypass))
		return SGIPOOL_FOR_BYPASS;
	if (!(gfp & ~__SGIPOOL_GFP_POOLED))
		return SGIPOOL_FOR_BACKING;
	if (unlikely(gfp & __GFP_DMA))
		return SGIPOOL_FOR_DMA;
	if (gfp & __GFP_ACCOUNT)
		return SGIPOOL_FOR_ACCOUNT;
	if (gfp & __GFP_THISNODE)
		return SGIPOOL_FOR_THISNODE;
	return SGIPOOL_FOR_FLAGS;
}

static __always_inline void sgipool_count_fallback(struct sgipool_cache *cache,
						   enum sgipool_reason reason)
{
	struct sgipool_fallbacks __percpu *fallbacks = READ_ONCE(cache->backing.fallbacks);

	__sgipool_count(fallbacks->of[reason], 1);
}

/* The slab allocator takes "no node" to mean any, even with __GFP_THISNODE. */
static __always_inline int sgipool_slab_node(gfp_t gfp, int nid)
{
	if (unlikely(gfp & __GFP_THISNODE) && nid == NUMA_NO_NODE)
		return sgipool_home(nid);
	return nid;
}

/* The front end's slab memory. */
static __always_inline void *sgipool_kmalloc(size_t size, gfp_t gfp, int nid, unsigned long caller)
{
	struct sgipool_rack *rack = sgipool_kmalloc_rack(size, gfp, sgipool_partition_of(caller));

	if (likely(rack))
		return sgipool_alloc_hooks(sgipool_rack_kmalloc(rack, size, gfp, nid));
	sgipool_check_preemptible();
	return sgipool_alloc_hooks(sgipool_kmalloc_for(size, gfp, sgipool_slab_node(gfp, nid),
						       caller));
}

/* The rack that serves a request just as it is, or NULL if only sgipool_slab_alloc() can. */
static __always_inline struct sgipool_rack *sgipool_rack_for(struct sgipool_cache *cache, gfp_t gfp)
{
	if (unlikely(gfp & (__GFP_DMA | __GFP_THISNODE | __GFP_ZERO)) &&
	    ((gfp & (__GFP_DMA | __GFP_THISNODE)) || cache->args.init_once))
		return NULL;
	return READ_ONCE(cache->backing.rack);
}

#endif /* _SGIPOOL_CACHE_SLAB_H */
