// SPDX-License-Identifier: GPL-2.0
/* Slab memory that is freed into a slab-backed cache which it never came from. */

#include "support/support.h"

#define SIZE	1000
#define RESERVE	4

struct item {
	struct rcu_head rcu;
};

static void free_after_rcu(struct sgipool_cache *cache, struct item *item)
{
	sgipool_cache_free_rcu(cache, item, rcu);
	sgipool_rcu_barrier();
}

/* Smaller than the cache's objects, as large, and too large for any slab. */
static void free_foreigners(struct kunit *test, struct sgipool_cache *cache)
{
	static const size_t sizes[] = { 40, SIZE, 2 * KMALLOC_MAX_CACHE_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *p[3];

		for (size_t j = 0; j < ARRAY_SIZE(p); j++)
			p[j] = must(test, kmalloc(sizes[i], GFP_KERNEL));
		EXPECT_REPORT(test, sgipool_cache_free(cache, p[0]), "wrong cache", SUBJECT);
		EXPECT_REPORT(test, sgipool_cache_free_bulk(cache, 1, &p[1]),
			      "wrong cache", SUBJECT);
		EXPECT_REPORT(test, free_after_rcu(cache, p[2]), "wrong cache", SUBJECT);
	}
}

static void it_never_enters_the_reserve(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, ON_SLAB(.reserve = RESERVE));
	void *objs[RESERVE], *more[RESERVE];

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	KUNIT_ASSERT_EQ(test, take_all_in_a_shortage(cache, GFP_ATOMIC, objs, RESERVE), RESERVE);
	KUNIT_ASSERT_EQ(test, list_length(test, SUBJECT, "reserve"), 0);
	free_foreigners(test, cache);
	KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, GFP_ATOMIC, more, RESERVE), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), RESERVE);
	free_many(cache, objs, RESERVE);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), RESERVE);
}

static void it_makes_no_room_under_a_limit(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, ON_SLAB(.limit = 2));
	void **objs = alloc_many(test, cache, 2);

	free_foreigners(test, cache);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 2);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	free_many(cache, objs, 2);
}

/* A cache may take these from kmalloc() itself, and must know them again. */
static void its_own_requests_are_not_foreign(struct kunit *test)
{
	static const gfp_t flags[] = { __GFP_DMA, __GFP_ACCOUNT, __GFP_RECLAIMABLE, 0 };
	struct sgipool_cache *cache = subject(test, SIZE, ON_SLAB(.reserve = RESERVE));
	void *small = must(test, kmalloc(40, GFP_KERNEL));

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		sgipool_cache_free(cache,
				   must(test, sgipool_cache_alloc(cache, GFP_KERNEL | flags[i])));
	EXPECT_REPORT(test, sgipool_cache_free(cache, small), "wrong cache", SUBJECT);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
}

/* A cache that has used kmalloc() cannot tell such memory from its own, and counts the free. */
static void it_hides_no_leak(struct kunit *test)
{
	struct sgipool_cache *cache;

	need_fast_paths(test);
	cache = must(test, sgipool_cache_create(SUBJECT, 64, NULL));
	must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	sgipool_cache_free(cache, must(test, sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_DMA)));
	sgipool_cache_free(cache, must(test, kmalloc(64, GFP_KERNEL)));
	EXPECT_REPORT(test, sgipool_cache_destroy(cache), "leak", SUBJECT, "1 live object");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(it_never_enters_the_reserve),
	KUNIT_CASE(it_makes_no_room_under_a_limit),
	KUNIT_CASE(its_own_requests_are_not_foreign),
	KUNIT_CASE(it_hides_no_leak),
	{}
};

SUITE("foreign", cases);
