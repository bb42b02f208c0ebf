/* SPDX-License-Identifier: GPL-2.0 */
/* What the benchmark needs that differs between kernel versions. */
#ifndef _BENCH_COMPAT_H
#define _BENCH_COMPAT_H

#include <linux/kernel_stat.h>
#include <linux/slab.h>
#include <linux/tick.h>

#include "include/probe.h"

#ifdef SLAB_NO_MERGE
#define BENCH_NO_MERGE		SLAB_NO_MERGE
#else
#define BENCH_NO_MERGE		SLAB_NOLEAKTRACE
#endif

/* Counting all of kfree_rcu()'s work needs the idle time, and a destroy that waits for it. */
#if defined(CONFIG_NO_HZ_COMMON) && defined(kmem_cache_create)
SGIPOOL_PROBE(BENCH_CAN_COUNT_ALL, void, kvfree_rcu_barrier, void);
#define bench_idle_us()		get_cpu_idle_time_us(raw_smp_processor_id(), NULL)
#else
#define BENCH_CAN_COUNT_ALL	false
#define bench_idle_us()		0
#endif

#ifdef kmem_cache_alloc_from_sheaf
#define BENCH_HAS_SHEAVES	true

static inline struct kmem_cache *bench_sheaf_cache(const char *name, unsigned int size,
						   unsigned int capacity)
{
	struct kmem_cache_args args = { .sheaf_capacity = capacity };

	return kmem_cache_create(name, size, &args, BENCH_NO_MERGE);
}
#else
#define BENCH_HAS_SHEAVES			false
#define bench_sheaf_cache(name, size, capacity)	NULL
#endif

/* sparse lacks this operator. */
#ifndef __has_include
#define __has_include(path)	0
#endif

#if __has_include(<linux/objpool.h>)
#include <linux/objpool.h>

#define BENCH_HAS_OBJPOOL	true
#define bench_objpool_pop	objpool_pop
#define bench_objpool_push	objpool_push

static inline void *bench_objpool_create(unsigned int size, unsigned int count)
{
	struct objpool_head *pool = kmalloc(sizeof(*pool), GFP_KERNEL);

	if (pool && !objpool_init(pool, count, size, GFP_KERNEL, NULL, NULL, NULL))
		return pool;
	kfree(pool);
	return NULL;
}

static inline void bench_objpool_destroy(void *pool)
{
	objpool_free(pool);
	kfree(pool);
}
#else
#define BENCH_HAS_OBJPOOL			false
#define bench_objpool_pop(pool)			NULL
#define bench_objpool_push(obj, pool)		((void)0)
#define bench_objpool_create(size, count)	NULL
#define bench_objpool_destroy(pool)		((void)0)
#endif

#endif /* _BENCH_COMPAT_H */
