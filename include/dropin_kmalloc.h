/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the drop-in header that moves kmalloc() to the front end.
 *
 * No symbol can be renamed here, because the kernel's inline functions use the
 * same ones for memory that the kernel frees itself. Only a macro can see where a
 * call is written, and ours must come after those of <linux/slab.h>, which has not
 * been read yet. So they are defined, put aside with push_macro, and brought back
 * by the declaration that ends that header. The macro that does so then removes itself.
 */
#ifndef _SGIPOOL_DROPIN_KMALLOC_H
#define _SGIPOOL_DROPIN_KMALLOC_H

#include "dropin.h"

/* A constant: whether the call is written in the module, or in a kernel header. */
#define __sgipool_in_module()	(!__INCLUDE_LEVEL__ || !__builtin_strstr(__FILE__, "include/"))

/* With allocation profiling, each call sets its own tag, which the functions below must keep. */
#ifdef CONFIG_MEM_ALLOC_PROFILING
#define __sgipool_tagged		alloc_hooks
#define __sgipool_untagged_kmalloc	kmalloc_node_noprof
#else
#define __sgipool_tagged(call)		call
#define __sgipool_untagged_kmalloc	kmalloc_node
#endif

/* These need the kernel's own kmalloc(), so they are defined where <linux/slab.h> ends. */
#define __SGIPOOL_DROPIN_FUNCTIONS							\
__SGIPOOL_DROPIN_PROTOTYPES;								\
											\
static __always_inline __alloc_size(3, 4) void *					\
__sgipool_dropin_alloc(bool __moves, gfp_t __zero, size_t __n, size_t __size,		\
		       gfp_t __gfp, int __nid)						\
{											\
	size_t __bytes;									\
											\
	__gfp |= __zero;								\
	if (__builtin_mul_overflow(__n, __size, &__bytes))				\
		return NULL;								\
	if (__moves)									\
		return __sgipool_pool_kmalloc(__bytes, __gfp, __nid);			\
	return __sgipool_untagged_kmalloc(__bytes, __gfp, __nid);			\
}											\
											\
static __always_inline __must_check __realloc_size(3, 4) void *				\
__sgipool_dropin_realloc_array(bool __moves, const void *__old, size_t __n,		\
			       size_t __size, gfp_t __gfp)				\
{											\
	size_t __bytes;									\
											\
	if (!__old)									\
		return __sgipool_dropin_alloc(__moves, 0, __n, __size, __gfp, NUMA_NO_NODE); \
	if (__builtin_mul_overflow(__n, __size, &__bytes))				\
		return NULL;								\
	return __sgipool_krealloc(__old, __bytes, __gfp);				\
}											\
											\
static __always_inline __must_check __realloc_size(3) void *				\
__sgipool_dropin_realloc(bool __moves, const void *__old, size_t __size, gfp_t __gfp)	\
{											\
	return __sgipool_dropin_realloc_array(__moves, __old, 1, __size, __gfp);	\
}

/* None splits its arguments, as a function would not, and none needs another to stay defined. */
#define __sgipool_here(function, ...) __sgipool_tagged(function(__sgipool_in_module(), __VA_ARGS__))
#define __sgipool_alloc_here(...) __sgipool_here(__sgipool_dropin_alloc, __VA_ARGS__)
#define kmalloc(...)		__sgipool_alloc_here(0, 1, __VA_ARGS__, NUMA_NO_NODE)
#define kzalloc(...)		__sgipool_alloc_here(__GFP_ZERO, 1, __VA_ARGS__, NUMA_NO_NODE)
#define kmalloc_array(...)	__sgipool_alloc_here(0, __VA_ARGS__, NUMA_NO_NODE)
#define kcalloc(...)		__sgipool_alloc_here(__GFP_ZERO, __VA_ARGS__, NUMA_NO_NODE)
#define kmalloc_node(...)	__sgipool_alloc_here(0, 1, __VA_ARGS__)
#define kzalloc_node(...)	__sgipool_alloc_here(__GFP_ZERO, 1, __VA_ARGS__)
#define kmalloc_array_node(...)	__sgipool_alloc_here(0, __VA_ARGS__)
#define kcalloc_node(...)	__sgipool_alloc_here(__GFP_ZERO, __VA_ARGS__)
#define krealloc(...)		__sgipool_here(__sgipool_dropin_realloc, __VA_ARGS__)
#define krealloc_array(...)	__sgipool_here(__sgipool_dropin_realloc_array, __VA_ARGS__)

#define __sgipool_do_pragma(text)	_Pragma(#text)
#define __sgipool_pragma(verb, name)	__sgipool_do_pragma(verb(#name))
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

/* No module can call this function: it is neither exported nor kept after boot. */
#pragma push_macro("kmem_cache_init_late")
#define kmem_cache_init_late(none)							\
	kmem_cache_init_late(none);							\
	__SGIPOOL_DROPIN_FUNCTIONS							\
	__sgipool_for_family(pop_macro)							\
	__sgipool_pragma(pop_macro, kmem_cache_init_late)				\
	_Static_assert(ARCH_DMA_MINALIGN <= 8 && ARCH_KMALLOC_MINALIGN <= 8,		\
		       "sgipool: SGIPOOL_DROPIN_KMALLOC would break kmalloc's DMA alignment here")

#endif /* _SGIPOOL_DROPIN_KMALLOC_H */
