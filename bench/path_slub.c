// SPDX-License-Identifier: GPL-2.0
/* The paths on the slab allocator's interface. */
#include "compat.h"
#include "path.h"

#ifndef CALLS
#define CALLS	slub_calls
#endif

#define path_alloc			kmem_cache_alloc
#define path_alloc_node			kmem_cache_alloc_node
#define path_free			kmem_cache_free
#define path_alloc_bulk			kmem_cache_alloc_bulk
#define path_free_bulk			kmem_cache_free_bulk
#define path_free_rcu(cache, obj)	kfree_rcu(obj, rcu)
#define path_destroy			kmem_cache_destroy
#define path_kmalloc			kmalloc
#define path_kfree			kfree

/* What a module does for a limit of its own. The benchmark never fills it. */
static atomic_long_t counted;
static unsigned long limit;

static void *path_create(const char *name, unsigned int size, const struct recipe *recipe)
{
	limit = recipe->limit;
	return kmem_cache_create(name, size, 0,
				 BENCH_NO_MERGE | (recipe->typesafe ? SLAB_TYPESAFE_BY_RCU : 0),
				 recipe->init_once);
}

static __always_inline void *path_alloc_counted(void *cache)
{
	if (likely(atomic_long_inc_return(&counted) <= limit))
		return kmem_cache_alloc(cache, GFP_KERNEL);
	atomic_long_dec(&counted);
	return NULL;
}

static __always_inline void path_free_counted(void *cache, void *obj)
{
	kmem_cache_free(cache, obj);
	atomic_long_dec(&counted);
}

#include "path_calls.h"
