/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The slab allocator's calls as a table, so that one test can mix code that has the drop-in
 * header with code that lacks it. A file that defines SLAB_CALLS gets a table of that name,
 * whose calls go wherever that file's own would.
 */
#ifndef _SGIPOOL_TESTS_SLAB_CALLS_H
#define _SGIPOOL_TESTS_SLAB_CALLS_H

#include <linux/mempool.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/* The size for which alloc_constant() is compiled. */
#define CONSTANT_SIZE	64

struct slab_calls {
	struct kmem_cache *(*create)(const char *name, unsigned int size, slab_flags_t flags,
				     void (*ctor)(void *obj));
	void (*destroy)(struct kmem_cache *cache);
	int (*shrink)(struct kmem_cache *cache);
	void *(*alloc)(struct kmem_cache *cache, gfp_t gfp);
	void *(*alloc_node)(struct kmem_cache *cache, gfp_t gfp, int nid);
	void (*free)(struct kmem_cache *cache, void *obj);
	bool (*alloc_bulk)(struct kmem_cache *cache, gfp_t gfp, size_t n, void **objs);
	void (*free_bulk)(struct kmem_cache *cache, size_t n, void **objs);
	mempool_t *(*mempool)(struct kmem_cache *cache);
	void *(*alloc_size)(size_t size, gfp_t gfp);
	void *(*alloc_constant)(gfp_t gfp);
	void *(*resize)(const void *p, size_t size, gfp_t gfp);
	void (*free_any)(const void *p);
	void (*free_sensitive)(const void *p);
	void (*free_rcu)(void *p);		/* it begins with the rcu_head */
	bool (*copy_out)(const void *p, size_t size);
};

extern const struct slab_calls plain_calls, header_calls, pool_calls, native_calls;

#ifdef SLAB_CALLS
/* Keeps a call from being a tail call, so that trace events name this module. */
static __always_inline void *from_here(void *p)
{
	barrier();
	return p;
}

static struct kmem_cache *call_create(const char *name, unsigned int size, slab_flags_t flags,
				      void (*ctor)(void *obj))
{
	return kmem_cache_create(name, size, 0, flags, ctor);
}

static void *call_alloc(struct kmem_cache *cache, gfp_t gfp)
{
	return from_here(kmem_cache_alloc(cache, gfp));
}

static void *call_alloc_node(struct kmem_cache *cache, gfp_t gfp, int nid)
{
	return from_here(kmem_cache_alloc_node(cache, gfp, nid));
}

static bool call_alloc_bulk(struct kmem_cache *cache, gfp_t gfp, size_t n, void **objs)
{
	return kmem_cache_alloc_bulk(cache, gfp, n, objs);
}

static mempool_t *call_mempool(struct kmem_cache *cache)
{
	return mempool_create_slab_pool(4, cache);
}

static void *call_kmalloc(size_t size, gfp_t gfp)
{
	return from_here(kmalloc(size, gfp));
}

static void *call_kmalloc_constant(gfp_t gfp)
{
	return from_here(kmalloc(CONSTANT_SIZE, gfp));
}

static void *call_krealloc(const void *p, size_t size, gfp_t gfp)
{
	return krealloc(p, size, gfp);
}

static void call_kfree_rcu(void *p)
{
	struct { struct rcu_head rcu; } *doomed = p;

	kfree_rcu(doomed, rcu);
}

/* The kernel checks the source before it finds that there is no destination. */
static bool call_copy_out(const void *p, size_t size)
{
	return copy_to_user(NULL, p, size);
}

const struct slab_calls SLAB_CALLS = {
	call_create, kmem_cache_destroy, kmem_cache_shrink, call_alloc, call_alloc_node,
	kmem_cache_free, call_alloc_bulk, kmem_cache_free_bulk, call_mempool, call_kmalloc,
	call_kmalloc_constant, call_krealloc, kfree, kfree_sensitive, call_kfree_rcu, call_copy_out,
};
#endif

#endif /* _SGIPOOL_TESTS_SLAB_CALLS_H */
