/* SPDX-License-Identifier: GPL-2.0 */
/* With allocation profiling, a call's slab memory counts under that call's own line. */
#ifndef _SGIPOOL_TAGS_H
#define _SGIPOOL_TAGS_H

#if defined(CONFIG_MEM_ALLOC_PROFILING) && !defined(__SGIPOOL_CORE)
#define sgipool_alloc(...)		alloc_hooks(sgipool_alloc(__VA_ARGS__))
#define sgipool_zalloc(...)		alloc_hooks(sgipool_zalloc(__VA_ARGS__))
#define sgipool_alloc_array(...)	alloc_hooks(sgipool_alloc_array(__VA_ARGS__))
#define sgipool_alloc_node(...)		alloc_hooks(sgipool_alloc_node(__VA_ARGS__))
#define sgipool_realloc(...)		alloc_hooks(sgipool_realloc(__VA_ARGS__))
#define sgipool_cache_alloc(...)	alloc_hooks(sgipool_cache_alloc(__VA_ARGS__))
#define sgipool_cache_zalloc(...)	alloc_hooks(sgipool_cache_zalloc(__VA_ARGS__))
#define sgipool_cache_alloc_node(...)	alloc_hooks(sgipool_cache_alloc_node(__VA_ARGS__))
#define sgipool_cache_alloc_bulk(...)	alloc_hooks(sgipool_cache_alloc_bulk(__VA_ARGS__))
#define __sgipool_sized_alloc(...)	alloc_hooks(__sgipool_sized_alloc(__VA_ARGS__))
#define __sgipool_array_new(...)	alloc_hooks(__sgipool_array_new(__VA_ARGS__))
#endif

#endif /* _SGIPOOL_TAGS_H */
