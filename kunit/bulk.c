// SPDX-License-Identifier: GPL-2.0
/* Bulk allocation, which is all or nothing, and bulk free. */

#include "support/support.h"

#define MOST	3000

static void any_count(struct kunit *test)
{
	static const size_t counts[] = {
		0, 1, 2, 63, 64, MANY(255), MANY(256), MANY(257), MANY(513), MANY(MOST), 1,
	};
	void **objs = zeroed(test, MOST + 1, sizeof(*objs));
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO;

	for (size_t size = 8; size <= 8000; size *= 10) {
		struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, size, NULL));
		long allocs = 0;

		for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
			size_t n = counts[i], dirty = 0;

			objs[n] = test;
			KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, gfp, n, objs));
			KUNIT_EXPECT_PTR_EQ_MSG(test, objs[n], (void *)test, "past the array");
			expect_apart(test, objs, n, size);
			for (size_t j = 0; j < n; j++) {
				dirty += !is_filled(objs[j], 0, size);
				memset(objs[j], 0xff, size);
			}
			KUNIT_EXPECT_EQ(test, dirty, 0);
			KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), n);
			sgipool_cache_free_bulk(cache, n, objs);
			KUNIT_EXPECT_LE(test, list_length(test, SUBJECT, "cpu"), 512);
			allocs += n;
		}
		KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), allocs);
		expect_whole(test, cache, SUBJECT);
		sgipool_cache_destroy(cache);
	}
}

static void free_takes_null_and_slab_objects(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void **objs = zeroed(test, 90, sizeof(*objs));

	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 30, objs));
	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL_ACCOUNT, 30, objs + 30));
	for (size_t i = 30; i < 60; i++)
		KUNIT_EXPECT_FALSE(test, sgipool_owns(objs[i]));
	shuffle(objs, 90);
	sgipool_cache_free_bulk(cache, 90, objs);
	sgipool_cache_free_bulk(cache, 0, NULL);
	expect_whole(test, cache, SUBJECT);
}

static void nothing_past_the_limit(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 10));
	void *objs[11];

	KUNIT_EXPECT_FALSE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 11, objs));
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 1);
	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 10, objs));
	sgipool_cache_free_bulk(cache, 10, objs);
}

static void nothing_when_memory_runs_out_midway(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void **objs = zeroed(test, MOST, sizeof(*objs));
	bool done;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	churn(test, cache, MANY(MOST) / 3);
	set_shortage(true);
	done = sgipool_cache_alloc_bulk(cache, GFP_KERNEL, MOST, objs);
	set_shortage(false);
	KUNIT_EXPECT_FALSE(test, done);
	expect_whole(test, cache, SUBJECT);
}

static void set_state(void *obj)
{
	*(unsigned long *)obj = 42;
}

static void failed_zeroing_keeps_init_once_state(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 10, .init_once = set_state));
	void *objs[11];

	KUNIT_ASSERT_FALSE(test,
			   sgipool_cache_alloc_bulk(cache, GFP_KERNEL | __GFP_ZERO, 11, objs));
	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 10, objs));
	for (size_t i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, *(unsigned long *)objs[i], 42);
	sgipool_cache_free_bulk(cache, 10, objs);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_count),
	KUNIT_CASE(free_takes_null_and_slab_objects),
	KUNIT_CASE(nothing_past_the_limit),
	KUNIT_CASE(nothing_when_memory_runs_out_midway),
	KUNIT_CASE(failed_zeroing_keeps_init_once_state),
	{}
};

SUITE("bulk", cases);
