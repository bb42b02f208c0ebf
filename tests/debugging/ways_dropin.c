// SPDX-License-Identifier: GPL-2.0
/* The same for the drop-in header. */
#include <linux/slab.h>

#include "ways.h"

static struct kmem_cache *cache;
static struct item *item;
static void *objs[3];

WAY(kmem_cache, kmem_cache_free(cache, kmem_cache_alloc(cache, GFP_KERNEL)))
WAY(kmem_bulk, if (kmem_cache_alloc_bulk(cache, GFP_KERNEL, 3, objs))
		kmem_cache_free_bulk(cache, 3, objs))
WAY(kmalloc, kfree(kmalloc(24, GFP_KERNEL)))
WAY(kvfree, kvfree(kzalloc(200, GFP_KERNEL)))
WAY(krealloc, kfree(krealloc(kmalloc(8, GFP_KERNEL), 100, GFP_KERNEL)))
WAY(krealloc_large, kfree(krealloc(kmalloc(200, GFP_KERNEL), 2000, GFP_KERNEL)))
WAY(sensitive, kfree_sensitive(kmalloc(32, GFP_KERNEL)))
WAY(sensitive_large, kfree_sensitive(kmalloc(300, GFP_KERNEL)))
WAY(kfree_rcu, item = kmem_cache_alloc(cache, GFP_KERNEL); kfree_rcu(item, rcu))
WAY(kfree_rcu_large, item = kmalloc(300, GFP_KERNEL); kfree_rcu(item, rcu))

static void (*const ways[])(void) = {
	way_kmem_cache, way_kmem_bulk, way_kmalloc, way_kvfree, way_krealloc, way_krealloc_large,
	way_sensitive, way_sensitive_large, way_kfree_rcu, way_kfree_rcu_large,
};

static int go(unsigned int unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		ways[i]();
	return 0;
}

COMMAND(go);

static int __init ways_init(void)
{
	cache = kmem_cache_create("dropin", sizeof(struct item), 0, 0, NULL);
	return cache ? 0 : -ENOMEM;
}
module_init(ways_init);

static void __exit ways_exit(void)
{
	kmem_cache_destroy(cache);
}
module_exit(ways_exit);

MODULE_DESCRIPTION("Takes every path of sgipool's drop-in header once");
MODULE_LICENSE("GPL");
