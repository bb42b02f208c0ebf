/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The KUnit kit: what a client's own tests need to find leaks, those on error
 * paths included. It works on any kernel with KUnit, plain, guarded or bypassed.
 */
#ifndef _SGIPOOL_KUNIT_H
#define _SGIPOOL_KUNIT_H

#include "include/oldest.h"

#include <kunit/resource.h>
#include <kunit/test.h>

#include "sgipool.h"

struct __sgipool_kunit_cache {
	struct kunit *test;
	struct sgipool_cache *cache;
	struct __sgipool_pool *pool;	/* or NULL */
	char name[64];
};

static inline int __sgipool_kunit_copy(struct kunit_resource *resource, void *kept)
{
	resource->data = kmemdup(kept, sizeof(struct __sgipool_kunit_cache), GFP_KERNEL);
	return resource->data ? 0 : -ENOMEM;
}

static inline void __sgipool_kunit_destroy(const struct __sgipool_kunit_cache *kept)
{
	unsigned long live;

	sgipool_rcu_barrier();
	live = sgipool_cache_live(kept->cache);
	if (live)
		KUNIT_FAIL(kept->test, "cache %s leaked %lu of its objects\n", kept->name, live);
	if (kept->pool)
		__sgipool_destroy(kept->pool);
	else
		sgipool_cache_destroy(kept->cache);
}

static inline void __sgipool_kunit_release(struct kunit_resource *resource)
{
	__sgipool_kunit_destroy(resource->data);
	kfree(resource->data);
}

static inline struct sgipool_cache *__sgipool_kunit_keep(struct kunit *test, const char *name,
							 struct sgipool_cache *cache,
							 struct __sgipool_pool *pool)
{
	struct __sgipool_kunit_cache kept = { .test = test, .cache = cache, .pool = pool };
	void *copy;

	KUNIT_ASSERT_NOT_NULL_MSG(test, cache, "cannot create cache %s", name);
	strscpy(kept.name, name, sizeof(kept.name));
	copy = kunit_alloc_resource(test, __sgipool_kunit_copy, __sgipool_kunit_release,
				    GFP_KERNEL, &kept);
	if (!copy)
		__sgipool_kunit_destroy(&kept);
	KUNIT_ASSERT_NOT_NULL_MSG(test, copy, "no memory to keep cache %s", name);
	return cache;
}

static inline void __sgipool_kunit_create(struct kunit *test, struct __sgipool_pool *pool,
					  struct __sgipool_type type)
{
	int err = __sgipool_create(pool, type);

	KUNIT_ASSERT_EQ_MSG(test, err, 0, "cannot create pool %s", type.name);
	__sgipool_kunit_keep(test, type.name, pool->cache, pool);
}

static inline void __sgipool_kunit_instance(struct kunit *test, struct __sgipool_pool *pool,
					    struct __sgipool_type type, const char *name,
					    const struct sgipool_cache_args *args)
{
	__sgipool_instance_create(pool, type, name, args);
	__sgipool_kunit_keep(test, name, pool->cache, pool);
}

/**
 * sgipool_kunit_cache_create() - create a cache that fails the test if it leaks
 * @test: The running test.
 * @name: As for sgipool_cache_create().
 * @size: Bytes in an object.
 * @args: More properties, or %NULL.
 *
 * The test's end destroys the cache. An object that only awaits RCU is no leak.
 *
 * Context: The test's own thread.
 * Return: The cache. If it cannot be created, the test fails and ends.
 */
static inline struct sgipool_cache *
sgipool_kunit_cache_create(struct kunit *test, const char *name, size_t size,
			   const struct sgipool_cache_args *args)
{
	return __sgipool_kunit_keep(test, name, sgipool_cache_create(name, size, args), NULL);
}

/**
 * sgipool_kunit_create() - create a pool's cache, and fail the test if it leaks
 * @test: The running test.
 * @pool: The pool, which must have no cache yet, and has none after the test.
 *
 * Context: The test's own thread.
 */
#define sgipool_kunit_create(test, pool) \
	__sgipool_kunit_create(test, &(pool), __sgipool_to_create(pool))

/**
 * sgipool_kunit_instance_create() - create an instance, and fail the test if it leaks
 * @test: The running test.
 * @pool: The pool.
 * @instance: It is destroyed after the test's function has returned, so it must not be on
 *	the stack. Memory from an earlier kunit_kzalloc() will do.
 * @name: As for sgipool_cache_create().
 * @args: The cache's properties, or %NULL.
 *
 * Context: The test's own thread.
 */
#define sgipool_kunit_instance_create(test, pool, instance, name, args)			\
	__sgipool_kunit_instance(test, __sgipool_instance(pool, instance),		\
				 __sgipool_to_create(pool), name, args)

struct __sgipool_kunit_run {
	int (*fn)(void *data);
	void *data;
	int result;
};

static inline void __sgipool_kunit_call(void *data)
{
	struct __sgipool_kunit_run *run = data;

	run->result = run->fn(run->data);
}

/**
 * sgipool_kunit_fail_each() - fail each of a function's allocations in turn
 * @test: The running test.
 * @fn: Does some work and undoes it, and returns 0 or a negative errno. It must
 *	return, so it may use KUNIT_EXPECT_*() but not KUNIT_ASSERT_*().
 * @data: Passed to @fn.
 *
 * Runs @fn with its first allocation failing, then its second, and so on, and
 * last with none. That covers what the calling task takes from sgipool, but not its own
 * calls of kmalloc(). The test fails if a run leaks, or if the last run returns an error.
 *
 * Context: May sleep.
 * Return: How many runs had an allocation fail and left nothing behind.
 */
static inline unsigned long sgipool_kunit_fail_each(struct kunit *test, int (*fn)(void *data),
						    void *data)
{
	struct __sgipool_kunit_run run = { .fn = fn, .data = data };
	unsigned long nth;

	for (nth = 1; ; nth++) {
		struct sgipool_watch watch = { .fail_nth = nth };
		int err = sgipool_watch(&watch, __sgipool_kunit_call, &run);
		char when[48] = "no allocation fails";

		if (err) {
			KUNIT_FAIL(test, "cannot watch %ps: error %d\n", fn, err);
			break;
		}
		if (watch.allocs >= nth)
			snprintf(when, sizeof(when), "allocation %lu fails", nth);
		if (watch.leaks) {
			KUNIT_FAIL(test, "%lu leaked when %s, the first with %zu bytes from %pS\n",
				   watch.leaks, when, watch.leak_size, (void *)watch.leak_caller);
			break;
		}
		if (watch.allocs < nth) {
			if (run.result)
				KUNIT_FAIL(test, "%ps returns %d when %s\n", fn, run.result, when);
			break;
		}
	}
	return nth - 1;
}

#endif /* _SGIPOOL_KUNIT_H */
