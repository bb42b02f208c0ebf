// SPDX-License-Identifier: GPL-2.0
/*
 * One call site of each kind, on each side. Nothing runs them: scripts/bench reads
 * their sizes from the symbol table.
 */
#include "bench.h"

/* The barrier prevents a tail call, which few real sites could make. */
#define DEFINE_SITE(name, call)								\
static __used void site_##name(void *cache, void **slot, size_t size)			\
{											\
	call;										\
	barrier();									\
}

DEFINE_SITE(sgipool_obj_alloc, *slot = typed_alloc(cache, 56, GFP_KERNEL))
DEFINE_SITE(sgipool_cache_alloc, *slot = sgipool_cache_alloc(cache, GFP_KERNEL))
DEFINE_SITE(kmem_cache_alloc, *slot = kmem_cache_alloc(cache, GFP_KERNEL))
DEFINE_SITE(sgipool_cache_free, sgipool_cache_free(cache, *slot))
DEFINE_SITE(kmem_cache_free, kmem_cache_free(cache, *slot))
DEFINE_SITE(sgipool_alloc_56, *slot = sgipool_alloc(56, GFP_KERNEL))
DEFINE_SITE(kmalloc_56, *slot = kmalloc(56, GFP_KERNEL))
DEFINE_SITE(sgipool_alloc_size, *slot = sgipool_alloc(size, GFP_KERNEL))
DEFINE_SITE(kmalloc_size, *slot = kmalloc(size, GFP_KERNEL))
DEFINE_SITE(sgipool_free, sgipool_free(*slot))
DEFINE_SITE(kfree, kfree(*slot))
