/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache layer: what a cache is, and what memory it has.
 *
 *	mode.c		which path its calls take
 *	live.c		how many of its objects are live
 *	heaps.c		its pool pages
 *	backing.c	its kmem_caches, which slab.c allocates from
 *	fallback.c	how often it has used those, and why
 *	registry.c	the list of caches, and what keeps each in existence
 *
 * Each feature above this layer has a pointer here, to state that only its own files know.
 */
#ifndef _SGIPOOL_CACHE_CACHE_H
#define _SGIPOOL_CACHE_CACHE_H

#include <linux/module.h>

#include "../../sgipool.h"
#include "../slab/slab.h"

/* Bytes of a name that are kept. Escapes and a suffix can make it longer. */
#define SGIPOOL_NAME_BYTES	63
#define SGIPOOL_NAME_MAX	(SGIPOOL_NAME_BYTES * 4 + sizeof("#4294967295"))

enum sgipool_failure {
	SGIPOOL_OVER_LIMIT,
	SGIPOOL_NO_MEMORY,
	SGIPOOL_INJECTED,
	SGIPOOL_NR_FAILURES
};

enum { SGIPOOL_PLAIN, SGIPOOL_GUARDED, SGIPOOL_NR_HEAPS };

/* Where a cache's slab memory comes from: see backing.c. */
struct sgipool_backing {
	struct sgipool_rack *rack;	/* these two are set once, or never */
	struct sgipool_rack *dma_rack;
	struct sgipool_fallbacks __percpu *fallbacks;	/* changes once: see fallback.c */
	bool counted;			/* its objects count as live: only our calls free them */
	bool adopted;			/* @rack's kmem_cache is a drop-in client's */
	bool debugged;			/* slab_debug covers the cache */
	bool checked_anyway;		/* and its kmem_cache too, by that one's own name */
	bool used_kmalloc;		/* set once, by whoever falls back to it first */
	atomic_t ordered;		/* @work has been queued */
	struct work_struct work;
};

/* Members without a remark on their protection are constant after creation. */
struct sgipool_cache {
	struct __sgipool_entry entry;	/* its lists, and @mode: mode.c's lock */
	unsigned long mode;
	struct __sgipool_list __percpu *lists;	/* the plain heap's */
	unsigned int grains_size;	/* entry.size, rounded up to whole grains */
	unsigned int clear_size;	/* the same under init_on_alloc, and else 0 */
	unsigned int wipe_size;		/* the same under init_on_free, and else 0 */
	struct sgipool_heap *heaps[SGIPOOL_NR_HEAPS];	/* each is set once, or never */
	struct sgipool_counts __percpu *counts;
	struct sgipool_cache *parent;	/* sgipool_front for a class, and else the cache itself */
	struct sgipool_cache_args args;	/* with the defaults filled in; .limit: setlimit.c's lock */
	struct sgipool_backing backing;

	struct sgipool_limit *limit;	/* NULL until the cache first has one */
	struct sgipool_reserve *reserve;	/* or NULL */
	struct sgipool_nolock *nolock;	/* or NULL */
	struct sgipool_handler *handler;
	struct sgipool_rcu *rcu;
	struct sgipool_sampler *sampler;
	atomic_long_t countdown;	/* inject.c's */

	atomic_long_t failures[SGIPOOL_NR_FAILURES] ____cacheline_aligned_in_smp;
	atomic_long_t live_aside;	/* see live.c */
	struct sgipool_footprint footprint;	/* of both heaps */
	atomic_t users;			/* allocations and work that a destroy must wait for */
	struct list_head link;		/* these three: sgipool_registry_lock */
	struct hlist_node by_name;
	unsigned int number;		/* in the name's suffix, or 0 */
	char name[SGIPOOL_NAME_MAX];	/* escaped and unique */
	char module[MODULE_NAME_LEN];
};

/* The front end is a cache without a size. It serves the sizes above its classes. */
extern struct sgipool_cache *sgipool_front, *sgipool_classes[__SGIPOOL_CLASSES];

/* Stands for all of those before sgipool's start and after its end. */
extern struct sgipool_cache sgipool_stopped;

extern int sgipool_bypass;

static inline bool sgipool_is_running(void)
{
	return sgipool_front != &sgipool_stopped;
}

/* Whether @cache is sgipool_front, or one of its classes. */
static inline bool sgipool_is_front(const struct sgipool_cache *cache)
{
	return cache->parent == sgipool_front;
}

/* For a size that has a class. Indexing would make distributions' kernels check that again. */
static __always_inline struct sgipool_cache *sgipool_class_for(size_t size)
{
	return *(sgipool_classes + __sgipool_class(size));
}

static inline struct sgipool_cache *sgipool_cache_for(size_t size)
{
	if (__sgipool_has_class(size))
		return sgipool_class_for(size);
	return sgipool_front;
}

static inline bool sgipool_is_typesafe(const struct sgipool_cache *cache)
{
	return (cache->args.flags & SGIPOOL_TYPESAFE_BY_RCU) ||
	       (cache->args.slab_flags & SLAB_TYPESAFE_BY_RCU);
}

/* Whether an object's contents must survive its free. */
static inline bool sgipool_keeps_state(const struct sgipool_cache *cache)
{
	return cache->args.init_once || sgipool_is_typesafe(cache);
}

/* Whether the cache must be able to reach each of its objects, and so has no slab memory. */
static inline bool sgipool_is_pool_only(const struct sgipool_cache_args *args)
{
	return args->flags & (SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE);
}

/* Whether a drop-in client's calls on the cache all go to its rack, and none to the cache. */
static inline bool sgipool_is_rack_only(const struct sgipool_cache *cache)
{
	return cache->backing.adopted && !cache->heaps[SGIPOOL_PLAIN];
}

static __always_inline size_t sgipool_bytes_to_clear(const struct sgipool_cache *cache, gfp_t gfp)
{
	if (gfp & __GFP_ZERO)
		return cache->grains_size;
	return cache->clear_size;
}

/* heaps.c */
struct sgipool_layout sgipool_plain_layout(const struct sgipool_cache *cache);
int sgipool_add_heap(struct sgipool_cache *cache, const struct sgipool_layout *layout,
		     struct sgipool_quarantine *quarantine);

/* The plain heap comes first. Dependency ordering pairs with sgipool_add_heap()'s release. */
#define sgipool_for_each_heap(heap, cache) \
	for (int _i = 0; _i < SGIPOOL_NR_HEAPS && ((heap) = READ_ONCE((cache)->heaps[_i])); _i++)

#endif /* _SGIPOOL_CACHE_CACHE_H */
