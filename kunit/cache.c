// SPDX-License-Identifier: GPL-2.0
/* Per-type caches: sizes, alignment, backing, and state that survives a free. */

#include "support/support.h"

#define PREPARED	0x1d

static void check_shape(struct kunit *test, size_t size, unsigned int align)
{
	struct sgipool_cache *cache = sgipool_cache_create(SUBJECT, size, ARGS(.align = align));
	size_t n = MANY(3 * PAGE_SIZE) / round_up(size, 8) + 2, wrong = 0;
	void **objs = alloc_many(test, must(test, cache), n);
	bool pooled = round_up(size, align ?: 1) <= SGIPOOL_MAX_POOLED_SIZE && !bypass_mode;

	for (size_t i = 0; i < n; i++)
		memset(objs[i], i, size);
	for (size_t i = 0; i < n; i++)
		wrong += !is_filled(objs[i], i & 0xff, size) || sgipool_owns(objs[i]) != pooled ||
			 !IS_ALIGNED((unsigned long)objs[i], max(align, 8U));
	KUNIT_EXPECT_EQ_MSG(test, wrong, 0, "size %zu, alignment %u", size, align);
	KUNIT_EXPECT_EQ(test, sgipool_cache_size(cache), size);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), n);
	expect_apart(test, objs, n, size);
	free_many(cache, objs, n);
	sgipool_cache_destroy(cache);
}

static void any_size(struct kunit *test)
{
	static const size_t sizes[] = { 1, 7, 8, 9, 56, 104, 255, 511, 512, 4096, 4097, 20000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		check_shape(test, sizes[i], 0);
}

static void any_alignment(struct kunit *test)
{
	for (unsigned int align = 1; align <= PAGE_SIZE; align *= 2)
		check_shape(test, 72, align);
}

static void takes_null(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 24, NULL);

	sgipool_cache_free(cache, NULL);
	sgipool_cache_destroy(NULL);
	expect_whole(test, cache, SUBJECT);
}

static void check_zalloc(struct kunit *test, struct sgipool_cache *cache)
{
	size_t size = sgipool_cache_size(cache), n = MANY(1500), dirty = 0;
	void **objs = alloc_many(test, cache, n);

	for (size_t i = 0; i < n; i++)
		sgipool_cache_free(cache, memset(objs[i], 0xff, size));
	for (size_t i = 0; i < n; i++) {
		objs[i] = i % 2 ? sgipool_cache_zalloc(cache, GFP_KERNEL) :
				  sgipool_cache_alloc_node(cache, GFP_KERNEL | __GFP_ZERO, 0);
		dirty += !is_filled(must(test, objs[i]), 0, size);
	}
	KUNIT_EXPECT_EQ_MSG(test, dirty, 0, "size %zu", size);
	free_many(cache, objs, n);
}

static void prepare(void *obj)
{
	memset(obj, PREPARED, 40);
}

static void zalloc_clears_used_memory(struct kunit *test)
{
	check_zalloc(test, subject(test, 3, NULL));
	check_zalloc(test, subject(test, 100, NULL));
	check_zalloc(test, subject(test, 600, ON_SLAB()));
	check_zalloc(test, subject(test, 41, ARGS(.init_once = prepare)));
	check_zalloc(test, subject(test, 601, ON_SLAB(.init_once = prepare)));
	check_zalloc(test, subject(test, 42, ARGS(.reserve = MANY(1000))));
	check_zalloc(test, subject(test, 602, ON_SLAB(.reserve = MANY(1000))));
	check_zalloc(test, subject(test, 43, ARGS(.flags = SGIPOOL_TYPESAFE_BY_RCU)));
}

static void check_init_once(struct kunit *test, size_t size, unsigned long reserve)
{
	struct sgipool_cache *cache = subject(test, size, ARGS(.init_once = prepare,
								.reserve = reserve));
	const size_t n = MANY(2000);

	for (int round = 0; round < 3; round++) {
		void **objs = alloc_many(test, cache, n);
		size_t lost = 0;

		for (size_t i = 0; i < n; i++)
			lost += !is_filled(objs[i], PREPARED, 40);
		KUNIT_EXPECT_EQ_MSG(test, lost, 0, "size %zu, round %d", size, round);
		KUNIT_EXPECT_EQ(test, sgipool_owns(objs[0]), size <= 4096 && !bypass_mode);
		/* The object that is held back makes a page keep its own free list. */
		free_many(cache, objs + 1, n - 1);
		if (round)
			sgipool_cache_shrink(cache);
		sgipool_cache_free(cache, objs[0]);
	}
}

static void init_once_state_survives(struct kunit *test)
{
	check_init_once(test, 40, 0);
	check_init_once(test, 40, MANY(100));
	check_init_once(test, 512, 0);
	check_init_once(test, 5000, 0);
	check_init_once(test, 5000, MANY(100));
}

static unsigned long preparations;

static void count_preparation(void *obj)
{
	preparations++;
}

static void init_once_runs_once(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.init_once = count_preparation));

	need_pool_pages(test);
	preparations = 0;
	for (int round = 0; round < 5; round++)
		churn(test, cache, MANY(1000));
	KUNIT_EXPECT_GE(test, preparations, MANY(1000));
	KUNIT_EXPECT_LE(test, preparations, subject_cell(test, "free"));
}

static void check_backing(struct kunit *test, size_t size, const struct sgipool_cache_args *args,
			  const char *backing)
{
	struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, size, args));
	long fallbacks = total(test, "fallback", "allocs");
	void *obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	bool slab = bypass_mode || strstarts(backing, "slab:");

	KUNIT_EXPECT_STREQ(test, cell_text(test, "caches", SUBJECT, "backing"),
			   bypass_mode ? "slab:bypass" : backing);
	KUNIT_EXPECT_EQ(test, sgipool_owns(obj), !slab);
	KUNIT_EXPECT_EQ(test, total(test, "fallback", "allocs"), fallbacks + slab);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages") == 0, slab);
	sgipool_cache_free(cache, obj);
	expect_whole(test, cache, SUBJECT);
	sgipool_cache_destroy(cache);
}

static void backing_is_named(struct kunit *test)
{
	check_backing(test, 4096, NULL, guard_mode ? "guard" : "pool");
	check_backing(test, 64, ARGS(.flags = SGIPOOL_GUARD), "guard");
	check_backing(test, 4097, NULL, "slab:size");
	check_backing(test, 64, ON_SLAB(), "slab:flags");
	check_backing(test, 64, ARGS(.slab_flags = SLAB_HWCACHE_ALIGN), "slab:flags");
}

static void equal_caches_are_not_merged(struct kunit *test)
{
	struct sgipool_cache *leaky = subject(test, 40, NULL);
	struct sgipool_cache *twin = sgipool_kunit_cache_create(test, "twin", 40, NULL);
	void **kept = alloc_many(test, leaky, 3);
	void *other;

	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 3);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "twin", "live"), 0);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "twin", "allocs"), 0);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "twin", "pages"), 0);
	other = must(test, sgipool_cache_alloc(twin, GFP_KERNEL));
	if (!bypass_mode)
		KUNIT_EXPECT_PTR_NE(test, virt_to_page(other), virt_to_page(kept[0]));
	sgipool_cache_free(twin, other);
	free_many(leaky, kept, 3);
}

static void front_end_frees_a_cache_object(struct kunit *test)
{
	struct sgipool_cache *caches[] = {
		subject(test, 48, NULL),
		subject(test, 48, ARGS(.init_once = prepare)),
		subject(test, 48, ARGS(.limit = 1)),
		subject(test, 48, ARGS(.reserve = 1)),
	};

	need_pool_pages(test);
	for (size_t i = 0; i < 3 * ARRAY_SIZE(caches); i++) {
		void *obj = must(test, sgipool_cache_alloc(caches[i / 3], GFP_KERNEL));

		if (i / 3 == 1)
			KUNIT_EXPECT_TRUE(test, is_filled(obj, PREPARED, 40));
		KUNIT_EXPECT_EQ(test, sgipool_usable_size(obj), 48);
		sgipool_free(obj);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(caches[i / 3]), 0);
	}
}

static void whole_objects_reach_user_space(struct kunit *test)
{
	static const size_t sizes[] = { 8, 100, 512, 3000 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i / 2];
		gfp_t gfp = i % 2 ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
		struct sgipool_cache *cache = subject(test, size, NULL);
		void *obj = must(test, sgipool_cache_alloc(cache, gfp));
		void *p = must(test, sgipool_alloc(size, gfp));

		KUNIT_EXPECT_TRUE(test, survives_user_space(obj, size));
		KUNIT_EXPECT_TRUE(test, survives_user_space(p, size));
		sgipool_cache_free(cache, obj);
		sgipool_free(p);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_size),
	KUNIT_CASE(any_alignment),
	KUNIT_CASE(takes_null),
	KUNIT_CASE(zalloc_clears_used_memory),
	KUNIT_CASE(init_once_state_survives),
	KUNIT_CASE(init_once_runs_once),
	KUNIT_CASE(backing_is_named),
	KUNIT_CASE(equal_caches_are_not_merged),
	KUNIT_CASE(front_end_frees_a_cache_object),
	KUNIT_CASE(whole_objects_reach_user_space),
	{}
};

SUITE("cache", cases);
