// SPDX-License-Identifier: GPL-2.0
/* The "other code" of sgipool-advise's tests. Most of its calls compile to jumps. */
#include <linux/module.h>

#include "stranger.h"

/* The barrier keeps this a call, so that the allocation is not counted as the caller's. */
struct item *stranger_alloc(void)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL);

	barrier();
	return item;
}
EXPORT_SYMBOL_GPL(stranger_alloc);

void stranger_free(void *p)
{
	kfree(p);
}
EXPORT_SYMBOL_GPL(stranger_free);

void stranger_free_rcu(struct item *item)
{
	kfree_rcu(item, rcu);
	barrier();
}
EXPORT_SYMBOL_GPL(stranger_free_rcu);

void stranger_cache_free(struct kmem_cache *cache, void *p)
{
	kmem_cache_free(cache, p);
	barrier();
}
EXPORT_SYMBOL_GPL(stranger_cache_free);

/* The barrier keeps this a call, so that a tail call of @function returns here. */
void stranger_call(void (*function)(void *), void *p)
{
	function(p);
	barrier();
}
EXPORT_SYMBOL_GPL(stranger_call);

MODULE_DESCRIPTION("Frees another module's objects, for sgipool-advise's tests");
MODULE_LICENSE("GPL");
