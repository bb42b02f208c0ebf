/* SPDX-License-Identifier: GPL-2.0 */
/* The newest spelling of each slab call, with a stand-in where a kernel lacks it. */
#ifndef _DROPIN_TEST_COMPAT_H
#define _DROPIN_TEST_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
#define HARMLESS_FLAG			SLAB_NO_MERGE
#define kvrealloc_from(p, old, size)	kvrealloc(p, size, GFP_KERNEL)
#define create_without_args(name, size, flags) \
	kmem_cache_create(name, size, NULL, flags)
#define create_with_args(name, size, to, flags, fn) \
	kmem_cache_create(name, size, (&(struct kmem_cache_args){ .align = to, .ctor = fn }), flags)
#else
#define HARMLESS_FLAG			SLAB_MEM_SPREAD
#define kvrealloc_from(p, old, size)	kvrealloc(p, old, size, GFP_KERNEL)
#define create_without_args(name, size, flags) \
	kmem_cache_create(name, size, 0, flags, NULL)
#define create_with_args		kmem_cache_create
#define list_lru_add_obj		list_lru_add
#define list_lru_del_obj		list_lru_del
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(7, 3, 0)
#define BULK_SUCCESS(n)			true
#define realloc_aligned_512(p)		krealloc_node_align(p, 512, 512, GFP_KERNEL, NUMA_NO_NODE)
#else
#define BULK_SUCCESS(n)			(n)
#define realloc_aligned_512(p)		krealloc(p, 512, GFP_KERNEL)
#define kvfree_rcu_head			rcu_head
#define kvfree_atomic			kvfree
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(type, gfp)		kzalloc(sizeof(type), gfp)
#endif

#endif /* _DROPIN_TEST_COMPAT_H */
