// SPDX-License-Identifier: GPL-2.0
/* sgipool's own calls in the same table. Only they may be given this side's cache. */
#include "sgipool.h"
#include "slabs.h"

struct sgipool_cache_args native_args;

static struct kmem_cache *native_create(const char *name, unsigned int size, slab_flags_t flags,
					void (*ctor)(void *obj))
{
	return (struct kmem_cache *)sgipool_cache_create(name, size, &native_args);
}

static void native_destroy(struct kmem_cache *handle)
{
	sgipool_cache_destroy((struct sgipool_cache *)handle);
}

static int native_shrink(struct kmem_cache *handle)
{
	sgipool_cache_shrink((struct sgipool_cache *)handle);
	return 0;
}

static void *native_alloc(struct kmem_cache *handle, gfp_t gfp)
{
	return sgipool_cache_alloc((struct sgipool_cache *)handle, gfp);
}

static void native_free(struct kmem_cache *handle, void *obj)
{
	sgipool_cache_free((struct sgipool_cache *)handle, obj);
}

static void *native_alloc_size(size_t size, gfp_t gfp)
{
	return sgipool_alloc(size, gfp);
}

static void *native_alloc_constant(gfp_t gfp)
{
	return sgipool_alloc(CONSTANT_SIZE, gfp);
}

static void native_free_rcu(void *p)
{
	struct { struct rcu_head rcu; } *doomed = p;

	sgipool_free_rcu(doomed, rcu);
}

/* Made by a file of this module that has not included sgipool.h. */
static bool native_copy_out(const void *p, size_t size)
{
	return plain_calls.copy_out(p, size);
}

const struct slab_calls native_calls = {
	.create = native_create,
	.destroy = native_destroy,
	.shrink = native_shrink,
	.alloc = native_alloc,
	.free = native_free,
	.alloc_size = native_alloc_size,
	.alloc_constant = native_alloc_constant,
	.free_any = sgipool_free,
	.free_rcu = native_free_rcu,
	.copy_out = native_copy_out,
};
