/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the drop-in header that moves kmalloc() to the front end.
 *
 * No symbol can be renamed here, because the kernel's inline functions use the
 * same ones for memory that the kernel frees itself. It takes macros, and they
 * must come after those of <linux/slab.h>, which has not been read yet. So they
 * are defined, put aside with push_macro, and brought back by the declaration
 * that ends that header.
 */
#ifndef _SGIPOOL_DROPIN_KMALLOC_H
#define _SGIPOOL_DROPIN_KMALLOC_H

#include <linux/stringify.h>

#include "dropin.h"
#include "large.h"

/* A constant: whether the call is written in the module, or in a kernel header. */
#define __sgipool_in_module()	(!__INCLUDE_LEVEL__ || !__builtin_strstr(__FILE__, "include/"))

/* These need the kernel's own kmalloc(), so they are defined where <linux/slab.h> ends. */
#define __SGIPOOL_DROPIN_FUNCTIONS							\
DECLARE_PER_CPU(u64, __sgipool_passed_on);						\
											\
static __always_inline __alloc_size(1, 2) void *					\
__sgipool_dropin_alloc(size_t n, size_t size, gfp_t gfp, int nid, bool in_module)	\
{											\
	size_t bytes;									\
	void *p;									\
											\
	if (__builtin_mul_overflow(n, size, &bytes))					\
		return NULL;								\
	if (!in_module)									\
		return __sgipool_kmalloc_slab(bytes, gfp, nid);				\
	if (!__sgipool_passes_on(bytes, gfp))						\
		return __sgipool_kmalloc(bytes, gfp, nid);				\
	p = nid == NUMA_NO_NODE ? kmalloc(bytes, gfp) : kmalloc_node(bytes, gfp, nid);	\
	if (likely(p))									\
		__sgipool_count(__sgipool_passed_on, 1);				\
	return p;									\
}											\
											\
static __always_inline __must_check __realloc_size(2, 3) void *				\
__sgipool_dropin_realloc(const void *p, size_t n, size_t size, gfp_t gfp, int nid,	\
			 bool in_module)						\
{											\
	size_t bytes;									\
											\
	if (!p)										\
		return __sgipool_dropin_alloc(n, size, gfp, nid, in_module);		\
	if (__builtin_mul_overflow(n, size, &bytes))					\
		return NULL;								\
	return __sgipool_krealloc(p, bytes, gfp);					\
}

#define kmalloc(size, gfp)			kmalloc_node(size, gfp, NUMA_NO_NODE)
#define kzalloc(size, gfp)			kzalloc_node(size, gfp, NUMA_NO_NODE)
#define kcalloc(n, size, gfp)			kcalloc_node(n, size, gfp, NUMA_NO_NODE)
#define kmalloc_array(n, size, gfp)		kmalloc_array_node(n, size, gfp, NUMA_NO_NODE)
#define kmalloc_node(size, gfp, nid)		kmalloc_array_node(1, size, gfp, nid)
#define kzalloc_node(size, gfp, nid)		kcalloc_node(1, size, gfp, nid)
#define kcalloc_node(n, size, gfp, nid)		kmalloc_array_node(n, size, (gfp) | __GFP_ZERO, nid)
#define krealloc(p, size, gfp)			krealloc_array(p, 1, size, gfp)
#define kmalloc_array_node(n, size, gfp, nid) \
	__sgipool_dropin_alloc(n, size, gfp, nid, __sgipool_in_module())
#define krealloc_array(p, n, size, gfp) \
	__sgipool_dropin_realloc(p, n, size, gfp, NUMA_NO_NODE, __sgipool_in_module())

#define __sgipool_pragma(verb, name)	_Pragma(__stringify(verb(#name)))
#define __sgipool_for_family(verb)							\
	__sgipool_pragma(verb, kmalloc)		__sgipool_pragma(verb, kmalloc_node)	\
	__sgipool_pragma(verb, kzalloc)		__sgipool_pragma(verb, kzalloc_node)	\
	__sgipool_pragma(verb, kcalloc)		__sgipool_pragma(verb, kcalloc_node)	\
	__sgipool_pragma(verb, krealloc)	__sgipool_pragma(verb, krealloc_array)	\
	__sgipool_pragma(verb, kmalloc_array)	__sgipool_pragma(verb, kmalloc_array_node)

__sgipool_for_family(push_macro)
#undef kmalloc
#undef kzalloc
#undef kcalloc
#undef kmalloc_array
#undef kmalloc_node
#undef kzalloc_node
#undef kcalloc_node
#undef krealloc
#undef kmalloc_array_node
#undef krealloc_array

#define kmem_cache_init_late(none)							\
	kmem_cache_init_late(none);							\
	__SGIPOOL_DROPIN_FUNCTIONS							\
	__sgipool_for_family(pop_macro)							\
	static_assert(ARCH_DMA_MINALIGN <= 8 && ARCH_KMALLOC_MINALIGN <= 8,		\
		      "sgipool: SGIPOOL_DROPIN_KMALLOC would break kmalloc's DMA alignment here")

#endif /* _SGIPOOL_DROPIN_KMALLOC_H */
