// SPDX-License-Identifier: GPL-2.0
/* What a module that serves several kernels does. A wrong answer does not compile. */
#include <linux/slab.h>

#include "prelude.h"

#if defined(kvfree_call_rcu) || defined(__kmem_cache_create_args) || \
	defined(kmem_cache_create_usercopy) || defined(kmem_cache_init_late)
#error "these are functions on every kernel"
#endif

#ifdef kmem_cache_create
#define create(name, size)	kmem_cache_create(name, size, &(struct kmem_cache_args){}, 0)
#else
static typeof(kmem_cache_create) *create_function = kmem_cache_create;
#define create(name, size)	create_function(name, size, 0, 0, NULL)
#endif

/* One macro for two arguments, and a member that is named after a call. */
#define EIGHT_BYTES	8, GFP_KERNEL

struct operations {
	void (*kmem_cache_destroy)(struct kmem_cache *cache);
};

void *prelude_create(void)
{
	kfree(kmalloc_node(EIGHT_BYTES, NUMA_NO_NODE));
	return create("prelude", 8);
}

void prelude_destroy(void *cache)
{
	struct operations operations = { .kmem_cache_destroy = kmem_cache_destroy };

	operations.kmem_cache_destroy(cache);
}
