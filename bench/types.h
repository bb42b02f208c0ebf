/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A type and a pool for each size. A row's cache is an instance of one, which the loops pass as a
 * plain pointer. So each call loads the cache's address, as a client's call does.
 */
#ifndef _BENCH_TYPES_H
#define _BENCH_TYPES_H

#include "sgipool.h"

/* What a constructor does: it gives every member a value. */
static __always_inline void construct(unsigned long *words, size_t size, unsigned long value)
{
#pragma GCC unroll 64
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = value + i;
}

#define DEFINE_TYPE(size)								\
struct type_##size { unsigned long words[(size) / sizeof(long)]; };			\
static __always_inline void construct_##size(struct type_##size *obj, unsigned long value) \
{ construct(obj->words, size, value); }							\
DECLARE_SGIPOOL_CTOR(pool_##size, struct type_##size, construct_##size)

DEFINE_TYPE(16);
DEFINE_TYPE(56);
DEFINE_TYPE(128);
DEFINE_TYPE(256);

#define INSTANCE(size, cache)	((SGIPOOL_INSTANCE(pool_##size) *)(cache))

/* Gives what @call does for the type of @size. */
#define FOR_SIZE(size, call, ...)							\
	((size) == 16 ? call(16, __VA_ARGS__) : (size) == 56 ? call(56, __VA_ARGS__) :	\
	 (size) == 128 ? call(128, __VA_ARGS__) : call(256, __VA_ARGS__))

#define TYPED_CREATE(size, cache, name) \
	sgipool_instance_create(pool_##size, INSTANCE(size, cache), name, NULL)

/* An instance has no public call that only allocates. This is sgipool_obj_alloc()'s. */
#define TYPED_ALLOC(size, cache, gfp) \
	((void *)__sgipool_obj_alloc(pool_##size, &INSTANCE(size, cache)->base, gfp))

#define TYPED_NEW(size, cache, value) \
	((void *)sgipool_instance_new(pool_##size, INSTANCE(size, cache), GFP_KERNEL, value))

static __always_inline void *typed_alloc(void *cache, size_t size, gfp_t gfp)
{
	return FOR_SIZE(size, TYPED_ALLOC, cache, gfp);
}

static __always_inline void *typed_new(void *cache, size_t size, unsigned long value)
{
	return FOR_SIZE(size, TYPED_NEW, cache, value);
}

/* As sgipool_obj_free(). All instances have one layout. */
static __always_inline void typed_free(void *cache, void *obj)
{
	sgipool_cache_free(INSTANCE(16, cache)->base.free_to, obj);
}

static __always_inline struct sgipool_cache *typed_cache(void *cache)
{
	return sgipool_instance_cache(pool_16, INSTANCE(16, cache));
}

#endif /* _BENCH_TYPES_H */
