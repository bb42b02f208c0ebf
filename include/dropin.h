/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the drop-in header calls by name. It reaches the rest of core/api/dropin.c
 * through the kernel's own declarations. Nothing here is for clients to call.
 */
#ifndef _SGIPOOL_DROPIN_CALLS_H
#define _SGIPOOL_DROPIN_CALLS_H

#include <linux/types.h>

struct kmem_cache;
struct kmem_cache_args;

struct kmem_cache *__sgipool_kmem_cache_new(const char *name, unsigned int size, unsigned int align,
					    slab_flags_t flags, void (*ctor)(void *), bool pooled,
					    const char *module);
struct kmem_cache *__sgipool_kmem_cache_new_args(const char *name, unsigned int size,
						 struct kmem_cache_args *args, slab_flags_t flags,
						 bool pooled, const char *module);
void *__sgipool_kmalloc(size_t size, gfp_t gfp, int nid) __alloc_size(1);
void *__sgipool_kmalloc_slab(size_t size, gfp_t gfp, int nid) __alloc_size(1);
void *__must_check __sgipool_krealloc(const void *p, size_t size, gfp_t gfp) __realloc_size(2);

#endif /* _SGIPOOL_DROPIN_CALLS_H */
