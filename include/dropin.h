/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the drop-in header calls by name to create a cache. It reaches most of
 * core/dropin/ through the kernel's own declarations. Nothing here is for clients
 * to call. No kernel header has been read yet, so the types are the language's own.
 */
#ifndef _SGIPOOL_DROPIN_CALLS_H
#define _SGIPOOL_DROPIN_CALLS_H

#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
/* Here a call through a pointer checks the names of the types. */
#define __sgipool_struct(tag)	struct tag
struct kmem_cache;
struct kmem_cache_args;
#else
#define __sgipool_struct(tag)	void
#endif

void *__sgipool_create_usercopy(const char *__name, unsigned int __size, unsigned int __align,
				unsigned int __flags, unsigned int __useroffset,
				unsigned int __usersize, void (*__ctor)(void *), _Bool __pooled,
				const char *__module);
void *__sgipool_create_args(const char *__name, unsigned int __size, void *__args,
			    unsigned int __flags, _Bool __pooled, const char *__module);

/* These need the kernel's types, so whoever has read <linux/slab.h> expands this. */
#define __SGIPOOL_DROPIN_PROTOTYPES							\
void *__sgipool_pool_kmalloc(size_t __size, gfp_t __gfp, int __nid) __alloc_size(1);	\
void *__must_check __sgipool_krealloc(const void *__p, size_t __size, gfp_t __gfp)	\
	__realloc_size(2)

#endif /* _SGIPOOL_DROPIN_CALLS_H */
