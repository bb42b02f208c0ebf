// SPDX-License-Identifier: GPL-2.0
/* A module that knows nothing of sgipool. It holds an object of a cache, and one of kmalloc(). */
#include <linux/module.h>
#include <linux/slab.h>

static struct kmem_cache *cache;
static void *object, *buffer;

static void plain_exit(void)
{
	kfree(buffer);
	if (object)
		kmem_cache_free(cache, object);
	kmem_cache_destroy(cache);
}

static int __init plain_init(void)
{
	cache = kmem_cache_create("plain", 48, 0, 0, NULL);
	if (!cache)
		return -ENOMEM;
	object = kmem_cache_alloc(cache, GFP_KERNEL);
	buffer = kmalloc(24, GFP_KERNEL);
	if (object && buffer)
		return 0;
	plain_exit();
	return -ENOMEM;
}

module_init(plain_init);
module_exit(plain_exit);
MODULE_DESCRIPTION("An ordinary module, for make run");
MODULE_LICENSE("GPL");
