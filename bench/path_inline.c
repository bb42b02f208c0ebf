// SPDX-License-Identifier: GPL-2.0
/* The paths on sgipool's own interface. */
#include "path.h"
#include "sgipool.h"

#ifndef CALLS
#define CALLS	inline_calls
#endif

#define path_alloc			sgipool_cache_alloc
#define path_alloc_counted(cache)	sgipool_cache_alloc(cache, GFP_KERNEL)
#define path_alloc_node			sgipool_cache_alloc_node
#define path_free			sgipool_cache_free
#define path_free_counted		sgipool_cache_free
#define path_alloc_bulk			sgipool_cache_alloc_bulk
#define path_free_bulk			sgipool_cache_free_bulk
#define path_free_rcu(cache, obj)	sgipool_cache_free_rcu(cache, obj, rcu)
#define path_destroy			sgipool_cache_destroy
#define path_kmalloc			sgipool_alloc
#define path_kfree			sgipool_free

/* "scripts/bench --compare" may build this for a commit without the flag. */
#ifndef SGIPOOL_SLAB
#define SGIPOOL_SLAB	0
#endif

static void *path_create(const char *name, unsigned int size, const struct recipe *recipe)
{
	struct sgipool_cache_args args = {
		.flags = (recipe->on_slab ? SGIPOOL_SLAB : SGIPOOL_POOLED) |
			 (recipe->typesafe ? SGIPOOL_TYPESAFE_BY_RCU : 0),
		.init_once = recipe->init_once,
		.reserve = recipe->reserve,
		.limit = recipe->limit,
	};

	return sgipool_cache_create(name, size, &args);
}

#include "path_calls.h"
