// SPDX-License-Identifier: GPL-2.0
/* Mistakes that also make the kernel itself complain, and so have no place in KUnit. */
#include <linux/mutex.h>
#include <linux/sort.h>

#include "sgipool.h"
#include "command.h"

#define SIZE	64

/* Never destroyed, since what the kernel has freed stays live. */
static struct sgipool_cache *cache;

static noinline int by_kfree(unsigned int unused)
{
	kfree(sgipool_cache_alloc(cache, GFP_KERNEL));
	barrier();
	return 0;
}

static int by_address(const void *a, const void *b)
{
	unsigned long first = *(const unsigned long *)a, second = *(const unsigned long *)b;

	return (first > second) - (first < second);
}

/* Runs @mistake on the first object of a page, and logs what became of the second. */
static int try_on_a_page(const char *name, size_t (*mistake)(void *obj))
{
	struct sgipool_cache *own = sgipool_cache_create(name, SIZE, NULL);
	static void *objs[PAGE_SIZE / SIZE];
	size_t result;

	if (!own || !sgipool_cache_alloc_bulk(own, GFP_KERNEL, ARRAY_SIZE(objs), objs))
		return -ENOMEM;
	/* A new page's objects come in random order. */
	sort(objs, ARRAY_SIZE(objs), sizeof(*objs), by_address, NULL);
	if (offset_in_page(objs[0]) || objs[1] != objs[0] + SIZE)
		return -EINVAL;
	memset(objs[0], 1, 2 * SIZE);
	result = mistake(objs[0]);
	pr_info("%s: %zu, the neighbour is %s\n", name, result,
		memchr_inv(objs[1], 1, SIZE) ? "damaged" : "whole");
	return 0;
}

static size_t try_ksize(void *obj)
{
	return ksize(obj);
}

/* Returns how many bytes of the contents survive. */
static size_t try_krealloc(void *obj)
{
	u8 *grown = krealloc(obj, 2 * SIZE - 8, GFP_KERNEL | __GFP_ZERO);

	return grown && !memchr_inv(grown, 1, SIZE) ? SIZE : 0;
}

static size_t try_kfree_sensitive(void *obj)
{
	kfree_sensitive(obj);
	return memchr_inv(obj, 0, SIZE) ? 0 : SIZE;
}

static int by_others(unsigned int unused)
{
	return try_on_a_page("ksize", try_ksize) ?: try_on_a_page("krealloc", try_krealloc) ?:
	       try_on_a_page("kfree_sensitive", try_kfree_sensitive);
}

/* Lockdep reports once, so each boot can try one @way. */
static int free_a_held_lock(unsigned int way)
{
	struct sgipool_cache *locks = sgipool_cache_create("locks", sizeof(struct mutex), NULL);
	void *lock = locks ? sgipool_cache_alloc(locks, GFP_KERNEL) : NULL;

	if (!lock)
		return -ENOMEM;
	mutex_init((struct mutex *)lock);
	mutex_lock(lock);
	if (way == 0)
		sgipool_cache_free(locks, lock);
	else if (way == 1)
		sgipool_free(lock);
	else
		sgipool_cache_free_bulk(locks, 1, &lock);
	return 0;
}

COMMAND(by_kfree);
COMMAND(by_others);
COMMAND(free_a_held_lock);

static int __init mistakes_init(void)
{
	cache = sgipool_cache_create("strays", SIZE, NULL);
	return cache ? 0 : -ENOMEM;
}
module_init(mistakes_init);

MODULE_DESCRIPTION("Gives pool objects to the kernel's own calls");
MODULE_LICENSE("GPL");
