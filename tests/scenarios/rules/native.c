// SPDX-License-Identifier: GPL-2.0
/* The sides that use sgipool's own calls: a cache, and a class of the front end. */
#include "sgipool.h"
#include "rules.h"

static int cache_create(struct stock *stock)
{
	struct sgipool_cache_args args = {};

	if (stock->flags & SLAB_RECLAIM_ACCOUNT)
		args.flags |= SGIPOOL_RECLAIMABLE;
	if (stock->flags & SLAB_TYPESAFE_BY_RCU)
		args.flags |= SGIPOOL_TYPESAFE_BY_RCU;
	args.slab_flags = stock->flags & SLAB_ACCOUNT;
	stock->cache = sgipool_cache_create(stock->name, stock->size, &args);
	return stock->cache ? 0 : -ENOMEM;
}

static void cache_destroy(struct stock *stock)
{
	sgipool_cache_destroy(stock->cache);
}

static void *cache_alloc(struct stock *stock, gfp_t gfp)
{
	return sgipool_cache_alloc(stock->cache, gfp);
}

static void cache_free(struct stock *stock, void *obj)
{
	sgipool_cache_free(stock->cache, obj);
}

const struct side cache_side = {
	.create = cache_create,
	.destroy = cache_destroy,
	.alloc = cache_alloc,
	.free = cache_free,
};

static int class_check(struct stock *stock)
{
	return stock->flags || stock->size > SGIPOOL_MAX_CLASS_SIZE ? -EINVAL : 0;
}

static void class_leave(struct stock *stock)
{
}

static void *class_alloc(struct stock *stock, gfp_t gfp)
{
	return sgipool_alloc(stock->size, gfp);
}

static void class_free(struct stock *stock, void *obj)
{
	sgipool_free(obj);
}

const struct side class_side = {
	.create = class_check,
	.destroy = class_leave,
	.alloc = class_alloc,
	.free = class_free,
};
