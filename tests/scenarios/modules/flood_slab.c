// SPDX-License-Identifier: GPL-2.0
/* A flood through kfree_rcu(), in ordinary kernel code. */
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "flood.h"

static struct kmem_cache *cache;

/* It merges with another cache, so even an old kernel can destroy it with frees pending. */
static int create(void)
{
	cache = kmem_cache_create("flood", sizeof(struct drop), 0, 0, NULL);
	return cache ? 0 : -ENOMEM;
}

static void drip(void)
{
	struct drop *drop = kmem_cache_alloc(cache, GFP_KERNEL);

	if (drop)
		kfree_rcu(drop, rcu);
}

static void destroy(void)
{
	kmem_cache_destroy(cache);
}

const struct flood_source slab_source = { create, drip, destroy };
