// SPDX-License-Identifier: GPL-2.0
/* The calls of whichever allocator the plan names. */
#include <linux/delay.h>

#include "load.h"

/* Every kernel has this flag, and merges no cache that has it. */
#define SLAB_UNMERGED	SLAB_NOLEAKTRACE

struct object {
	struct rcu_head rcu;
};

static struct object nobodys;

static void prepare(void *obj)
{
	memset(obj, 0, plan.size);
}

static int side_create_slab(struct cache *cache, void (*ctor)(void *obj))
{
	slab_flags_t flags = SLAB_UNMERGED;
	static unsigned int serial;
	char name[32];

	if (plan.typesafe)
		flags |= SLAB_TYPESAFE_BY_RCU;
	if (plan.reclaimable)
		flags |= SLAB_RECLAIM_ACCOUNT;
	snprintf(name, sizeof(name), "load#%u", serial++);
	cache->slab = kmem_cache_create(name, plan.size, 0, flags, ctor);
	return cache->slab ? 0 : -ENOMEM;
}

int side_create(struct cache *cache)
{
	struct sgipool_cache_args args = { .reserve = plan.reserve };

	if (plan.init_once)
		args.init_once = prepare;
	if (plan.side == NOBODY)
		return 0;
	if (plan.side == SLUB)
		return side_create_slab(cache, args.init_once);
	if (plan.side == MAGAZINES)
		args.flags |= SGIPOOL_SLAB;
	if (plan.typesafe)
		args.flags |= SGIPOOL_TYPESAFE_BY_RCU;
	if (plan.reclaimable)
		args.flags |= SGIPOOL_RECLAIMABLE;
	if (plan.nolock)
		args.flags |= SGIPOOL_NOLOCK;
	cache->pool = sgipool_cache_create("load", plan.size, &args);
	return cache->pool ? 0 : -ENOMEM;
}

/* Older kernels have no barrier for kfree_rcu(), which may wait five seconds to begin. */
void side_await_rcu(void)
{
	if (plan.side == SLUB && plan.by_rcu)
		ssleep(11);
	rcu_barrier();
}

void side_destroy(struct cache *cache)
{
	sgipool_cache_destroy(cache->pool);
	kmem_cache_destroy(cache->slab);
}

void *side_alloc(struct cache *cache, gfp_t gfp, int nid)
{
	if (cache->pool && nid == ANY_NODE)
		return sgipool_cache_alloc(cache->pool, gfp);
	if (cache->pool)
		return sgipool_cache_alloc_node(cache->pool, gfp, nid);
	if (cache->slab && nid == ANY_NODE)
		return kmem_cache_alloc(cache->slab, gfp);
	if (cache->slab)
		return kmem_cache_alloc_node(cache->slab, gfp, nid);
	return &nobodys;
}

void side_free(struct cache *cache, void *p, bool by_rcu)
{
	struct object *obj = p;

	if (!obj)
		return;
	if (cache->pool && by_rcu)
		sgipool_cache_free_rcu(cache->pool, obj, rcu);
	else if (cache->pool && plan.nolock)
		sgipool_cache_free_nolock(cache->pool, obj);
	else if (cache->pool)
		sgipool_cache_free(cache->pool, obj);
	else if (cache->slab && by_rcu)
		kfree_rcu(obj, rcu);
	else if (cache->slab)
		kmem_cache_free(cache->slab, obj);
}
