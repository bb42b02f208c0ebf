// SPDX-License-Identifier: GPL-2.0
/*
 * Ordinary kernel code that makes one kind of mistake with every call that frees. It
 * logs a line before each, and the guest expects one report after each such line.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mempool.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "sgipool.h"

#define MAGIC	0x5a

struct item {
	char text[40];
	struct rcu_head rcu;
};

static bool twice;
module_param(twice, bool, 0);
MODULE_PARM_DESC(twice, "Free twice, which needs guard=1 (default: free after a destroy)");

static struct kmem_cache *cache;

static void by_cache_free(struct item *item)
{
	kmem_cache_free(cache, item);
}

static void by_cache_free_bulk(struct item *item)
{
	kmem_cache_free_bulk(cache, 1, (void **)&item);
}

static void by_mempool_free_slab(struct item *item)
{
	mempool_free_slab(item, cache);
}

static void by_kfree(struct item *item)
{
	kfree(item);
}

static void by_kfree_bulk(struct item *item)
{
	kfree_bulk(1, (void **)&item);
}

static void by_kfree_const(struct item *item)
{
	kfree_const(item);
}

static void by_kfree_sensitive(struct item *item)
{
	kfree_sensitive(item);
}

static void by_kvfree(struct item *item)
{
	kvfree(item);
}

static void by_kfree_rcu(struct item *item)
{
	kfree_rcu(item, rcu);
}

static void (*const ways[])(struct item *item) = {
	by_cache_free, by_cache_free_bulk, by_mempool_free_slab,
	by_kfree, by_kfree_bulk, by_kfree_const, by_kfree_sensitive, by_kvfree, by_kfree_rcu,
};

static int free_after_destroy(size_t size)
{
	void *since[64];
	struct item *item;
	bool intact;
	int i;

	cache = kmem_cache_create("leaky", size, 0, SLAB_PANIC, NULL);
	item = memset(kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL), MAGIC, size);
	kmem_cache_destroy(cache);
	for (i = 0; i < ARRAY_SIZE(since); i++) {
		since[i] = kmalloc(32 << i % 8, GFP_KERNEL | __GFP_NOFAIL);
		memset(since[i], 0xa5, 32 << i % 8);
	}

	for (i = 0; i < ARRAY_SIZE(ways); i++) {
		pr_info("mistake: %ps, %zu bytes\n", ways[i], size);
		ways[i](item);
		sgipool_rcu_barrier();
	}
	intact = !memchr_inv(item->text, MAGIC, sizeof(item->text));
	kfree_bulk(ARRAY_SIZE(since), since);
	if (!intact)
		pr_err("FAILED: the object was changed\n");
	return intact ? 0 : -EINVAL;
}

/* Each call comes first and second, with kfree_rcu() as the other one. */
static int free_twice(void)
{
	cache = KMEM_CACHE(item, SLAB_PANIC);
	for (int i = 0; i < 2 * ARRAY_SIZE(ways); i++) {
		struct item *item = kmem_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
		void (*first)(struct item *item) = ways[i / 2];
		void (*second)(struct item *item) = by_kfree_rcu;

		if (i % 2)
			swap(first, second);
		pr_info("mistake: %ps, then %ps\n", first, second);
		rcu_read_lock();
		first(item);
		second(item);
		rcu_read_unlock();
		sgipool_rcu_barrier();
	}
	kmem_cache_destroy(cache);
	return 0;
}

static int __init misuse_init(void)
{
	if (twice)
		return free_twice();
	return free_after_destroy(sizeof(struct item)) ?: free_after_destroy(1000);
}
module_init(misuse_init);

static void __exit misuse_exit(void)
{
}
module_exit(misuse_exit);

MODULE_DESCRIPTION("Mistakes made through sgipool's drop-in header");
MODULE_LICENSE("GPL");
