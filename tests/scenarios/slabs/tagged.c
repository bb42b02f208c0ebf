// SPDX-License-Identifier: GPL-2.0
/* Holds slab memory of a different size from each of six lines, for /proc/allocinfo. */
#include "sgipool.h"

static struct sgipool_cache *cache;
static void *held[6];

static int __init tagged_init(void)
{
	cache = sgipool_cache_create("tagged", 8192, NULL);
	if (!cache)
		return -ENOMEM;
	held[0] = kmalloc(256, GFP_KERNEL);
	held[1] = kzalloc(512, GFP_KERNEL);
	held[2] = kmalloc_array(16, 64, GFP_KERNEL);
	held[3] = sgipool_alloc(2048, GFP_KERNEL);
	held[4] = sgipool_realloc(NULL, 4096, GFP_KERNEL);
	held[5] = sgipool_cache_alloc(cache, GFP_KERNEL);
	return 0;
}
module_init(tagged_init);

static void __exit tagged_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(held); i++)
		sgipool_free(held[i]);
	sgipool_cache_destroy(cache);
}
module_exit(tagged_exit);

MODULE_DESCRIPTION("Call sites for allocation profiling");
MODULE_LICENSE("GPL");
