/* SPDX-License-Identifier: GPL-2.0 */
/* The newest spelling of each slab call, with a stand-in where a kernel lacks it. */
#ifndef _DROPIN_TEST_COMPAT_H
#define _DROPIN_TEST_COMPAT_H

#include "tests/compat.h"

#ifdef SLAB_NO_MERGE
#define HARMLESS_FLAG			SLAB_NO_MERGE
#else
#define HARMLESS_FLAG			SLAB_MEM_SPREAD
#endif

#ifdef kmem_cache_create
#define create_without_args(name, size, flags) \
	kmem_cache_create(name, size, NULL, flags)
#define create_with_args(name, size, to, flags, fn) \
	kmem_cache_create(name, size, (&(struct kmem_cache_args){ .align = to, .ctor = fn }), flags)
#else
#define create_without_args(name, size, flags) \
	kmem_cache_create(name, size, 0, flags, NULL)
#define create_with_args		kmem_cache_create
#endif

#ifdef kvrealloc_node_align
#define kvrealloc_from(p, old, size)	kvrealloc(p, size, GFP_KERNEL)
#else
#ifdef kvrealloc
#define kvrealloc_function		kvrealloc_noprof
#else
#define kvrealloc_function		kvrealloc
#endif

static inline void *kvrealloc_from(const void *p, size_t old, size_t size)
{
	typedef void *old_fn(const void *p, size_t old, size_t size, gfp_t gfp);
	typedef void *new_fn(const void *p, size_t size, gfp_t gfp);

	if (__same_type(kvrealloc_function, old_fn))
		return sgipool_if_type(old_fn, kvrealloc_function)(p, old, size, GFP_KERNEL);
	return sgipool_if_type(new_fn, kvrealloc_function)(p, size, GFP_KERNEL);
}
#endif

/* A count, and later a bool. */
#ifdef kmem_cache_alloc_bulk
#define BULK_SUCCESS(n)		((typeof(kmem_cache_alloc_bulk_noprof(NULL, 0, 0, NULL)))(n))
#else
#define BULK_SUCCESS(n)		(n)
#endif

#ifdef krealloc_node_align
#define realloc_aligned_512(p)		krealloc_node_align(p, 512, 512, GFP_KERNEL, NUMA_NO_NODE)
#else
#define realloc_aligned_512(p)		krealloc(p, 512, GFP_KERNEL)
#endif

#ifndef kfree_rcu_nolock
#define kvfree_rcu_head			rcu_head
#endif

SGIPOOL_PROBE(HAVE_KVFREE_ATOMIC, void, kvfree_atomic, const void *p);
#define kvfree_atomic			(HAVE_KVFREE_ATOMIC ? kvfree_atomic : kvfree)

SGIPOOL_PROBE(HAVE_MEMPOOL_KVFREE, void, mempool_kvfree, void *p, void *size);
#define mempool_kvfree			(HAVE_MEMPOOL_KVFREE ? mempool_kvfree : mempool_kfree)

#ifndef kzalloc_obj
#define kzalloc_obj(type, gfp)		kzalloc(sizeof(type), gfp)
#endif

#endif /* _DROPIN_TEST_COMPAT_H */
