/* SPDX-License-Identifier: GPL-2.0 */
/* Defines KMEM_SIDE with the kernel's kmem_cache calls, whoever serves them. */
#include "rules.h"

static int kmem_create(struct stock *stock)
{
	stock->cache = kmem_cache_create(stock->name, stock->size, 0, stock->flags, NULL);
	return stock->cache ? 0 : -ENOMEM;
}

static void kmem_destroy(struct stock *stock)
{
	kmem_cache_destroy(stock->cache);
}

static void *kmem_alloc(struct stock *stock, gfp_t gfp)
{
	return kmem_cache_alloc(stock->cache, gfp);
}

static void *kmem_alloc_lru(struct stock *stock, struct list_lru *lru, gfp_t gfp)
{
	return kmem_cache_alloc_lru(stock->cache, lru, gfp);
}

static void kmem_free(struct stock *stock, void *obj)
{
	kmem_cache_free(stock->cache, obj);
}

const struct side KMEM_SIDE = {
	.create = kmem_create,
	.destroy = kmem_destroy,
	.alloc = kmem_alloc,
	.alloc_lru = kmem_alloc_lru,
	.free = kmem_free,
};
