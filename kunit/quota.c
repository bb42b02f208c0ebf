// SPDX-License-Identifier: GPL-2.0
/* A cache's reserve and limit are exact. */

#include <linux/workqueue.h>

#include "support/support.h"

#define RESERVE	MANY(1000)
#define KEPT	MANY(400)
#define MOST	4000
#define LIMIT	MANY(300)

static const size_t sizes[] = { 64, 5000 };

static void next_cpu(void)
{
	move_to_cpu((raw_smp_processor_id() + 1) % num_online_cpus());
}

static void limit_is_exact_on_any_cpu(struct kunit *test)
{
	void **objs = zeroed(test, LIMIT + 1, sizeof(*objs));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = subject(test, sizes[i], ARGS(.limit = LIMIT));

		for (int round = 0; round < 4; round++) {
			KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, objs, LIMIT + 1), LIMIT);
			sgipool_cache_free(cache, objs[0]);
			next_cpu();
			objs[0] = must(test, sgipool_cache_alloc(cache, GFP_ATOMIC));
			KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_ATOMIC));
			free_many(cache, objs, LIMIT);
			if (round % 2)
				sgipool_cache_shrink(cache);
		}
	}
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 8);
}

static void slab_requests_count_against_the_limit(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 5, .limit = 5));
	void *objs[6];

	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL_ACCOUNT, objs, 2), 2);
	KUNIT_EXPECT_FALSE(test, sgipool_owns(objs[0]));
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, objs + 2, 4), 3);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL_ACCOUNT));
	free_many(cache, objs, 5);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), 5);
}

static void failure_does_not_use_up_the_limit(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 3));
	void *objs[4];

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (int i = 0; i < 5; i++)
		KUNIT_ASSERT_EQ(test, take_all_in_a_shortage(cache, GFP_ATOMIC, objs, 4), 0);
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, objs, 4), 3);
	free_many(cache, objs, 3);
}

struct late_free {
	struct delayed_work work;
	struct sgipool_cache *cache;
	void *obj;
};

static void free_late(struct work_struct *work)
{
	struct late_free *late = container_of(work, struct late_free, work.work);

	sgipool_cache_free(late->cache, xchg(&late->obj, NULL));
}

static void nofail_waits_at_the_limit(struct kunit *test)
{
	struct late_free *late = zeroed(test, 1, sizeof(*late));
	void *obj;

	late->cache = subject(test, 64, ARGS(.limit = 1));
	late->obj = must(test, sgipool_cache_alloc(late->cache, GFP_KERNEL));
	INIT_DELAYED_WORK(&late->work, free_late);
	schedule_delayed_work(&late->work, HZ / 20);
	obj = sgipool_cache_alloc(late->cache, GFP_KERNEL | __GFP_NOFAIL);
	KUNIT_EXPECT_NULL_MSG(test, READ_ONCE(late->obj), "the limit was passed");
	flush_delayed_work(&late->work);
	sgipool_cache_free(late->cache, must(test, obj));
}

static void reserve_outlasts_any_shortage(struct kunit *test)
{
	void **objs = zeroed(test, MOST, sizeof(*objs));

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = subject(test, sizes[i], ARGS(.reserve = RESERVE));

		for (int round = 0; round < 4; round++) {
			size_t n;

			if (round == 2)
				churn(test, cache, 3 * RESERVE);
			if (round != 1)
				sgipool_cache_shrink(cache);
			if (round == 3)
				drop_caches(test);
			next_cpu();
			n = take_all_in_a_shortage(cache, GFP_ATOMIC, objs, MOST);
			KUNIT_EXPECT_GE_MSG(test, n, RESERVE, "size %zu, round %d", sizes[i],
					    round);
			expect_apart(test, objs, n, sizes[i]);
			free_many(cache, objs, n);
		}
	}
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 4);
}

/* Here the reserve is topped up by objects from as many different pages. */
static void shrink_repacks_a_scattered_reserve(struct kunit *test)
{
	const size_t reserve = 20, spread = 100, n = reserve * spread;
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = reserve));
	void **taken = zeroed(test, MOST, sizeof(*taken)), **objs;
	size_t used;

	need_pool_pages(test);
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	objs = alloc_many(test, cache, n);
	used = take_all_in_a_shortage(cache, GFP_ATOMIC, taken, MOST);
	for (size_t i = 0; i < n; i++)
		sgipool_cache_free(cache, objs[i % reserve * spread + i / reserve]);
	free_many(cache, taken, used);

	sgipool_cache_shrink(cache);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), reserve);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "pages"), 1);
}

static void reserve_leaves_no_link_in_an_object(struct kunit *test)
{
	void **objs = zeroed(test, MOST, sizeof(*objs));
	struct sgipool_cache *cache;
	unsigned long links = 0;
	size_t n;

	need_fast_paths(test);
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	cache = subject(test, 64, ARGS(.reserve = RESERVE));
	n = take_all_in_a_shortage(cache, GFP_ATOMIC, objs, MOST);
	KUNIT_EXPECT_GE(test, n, RESERVE);
	for (size_t i = 0; i < n; i++)
		links |= *(unsigned long *)(objs[i] + 32);
	KUNIT_EXPECT_EQ(test, links, 0);
	free_many(cache, objs, n);
}

/* Whatever else was freed, and in whichever order, those below the reserve can be had. */
static void reserve_holds_after_partial_frees(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = RESERVE));
	void **more = zeroed(test, MOST, sizeof(*more)), **objs;
	size_t n;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	objs = alloc_many(test, cache, 2 * RESERVE);
	shuffle(objs, 2 * RESERVE);
	free_many(cache, objs + KEPT, 2 * RESERVE - KEPT);
	sgipool_cache_shrink(cache);
	next_cpu();
	n = take_all_in_a_shortage(cache, GFP_ATOMIC, more, MOST);
	KUNIT_EXPECT_GE(test, n, RESERVE - KEPT);
	free_many(cache, more, n);
	free_many(cache, objs, KEPT);
}

/* As a mempool does. While there is memory, they get charged objects and leave it alone. */
static void reserve_serves_charged_requests(struct kunit *test)
{
	void **objs = zeroed(test, MOST, sizeof(*objs));

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = subject(test, sizes[i], ARGS(.reserve = 100));
		void *charged[10];
		size_t n;

		n = take_all_in_a_shortage(cache, GFP_KERNEL_ACCOUNT, charged, 10);
		KUNIT_ASSERT_EQ(test, n, 10);
		free_many(cache, charged, n);

		KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL_ACCOUNT, charged, 10), 10);
		free_many(cache, charged, 5);
		n = take_all_in_a_shortage(cache, GFP_ATOMIC, objs, MOST);
		KUNIT_EXPECT_GE(test, n, 95);
		free_many(cache, charged + 5, 5);
		free_many(cache, objs, n);
	}
}

/* Its waiters would otherwise get nothing from a cache that has only charged users. */
static void any_free_refills_the_reserve(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 10));
	void **objs = zeroed(test, MOST, sizeof(*objs)), *charged[5];
	size_t n;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL_ACCOUNT, charged, 5), 5);
	n = take_all_in_a_shortage(cache, GFP_ATOMIC, objs, MOST);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), 0);
	free_many(cache, charged, 5);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), 5);
	free_many(cache, objs, n);
}

static void reserve_covers_other_slab_requests(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 1));
	void *obj;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	set_shortage(true);
	obj = sgipool_cache_alloc(cache, GFP_ATOMIC | __GFP_RECLAIMABLE);
	set_shortage(false);
	sgipool_cache_free(cache, must(test, obj));
}

static void shrink_keeps_only_the_reserve(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = RESERVE));
	long pages = subject_cell(test, "pages");

	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), RESERVE);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 0);
	KUNIT_EXPECT_LE(test, subject_cell(test, "releasable"), 0);

	/* Shuffled frees must not leave the reserve spread over all the pages. */
	for (int shuffled = 0; shuffled < 2; shuffled++) {
		void **objs = alloc_many(test, cache, 10 * RESERVE);

		if (shuffled)
			shuffle(objs, 10 * RESERVE);
		free_many(cache, objs, 10 * RESERVE);
		sgipool_cache_shrink(cache);
		KUNIT_EXPECT_GE(test, subject_cell(test, "free"), RESERVE);
		KUNIT_EXPECT_LE_MSG(test, subject_cell(test, "pages"), pages + 1, "shuffled: %d",
				    shuffled);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(limit_is_exact_on_any_cpu),
	KUNIT_CASE(slab_requests_count_against_the_limit),
	KUNIT_CASE(failure_does_not_use_up_the_limit),
	KUNIT_CASE(nofail_waits_at_the_limit),
	KUNIT_CASE(reserve_outlasts_any_shortage),
	KUNIT_CASE(reserve_holds_after_partial_frees),
	KUNIT_CASE(reserve_serves_charged_requests),
	KUNIT_CASE(any_free_refills_the_reserve),
	KUNIT_CASE(reserve_covers_other_slab_requests),
	KUNIT_CASE(shrink_keeps_only_the_reserve),
	KUNIT_CASE(shrink_repacks_a_scattered_reserve),
	KUNIT_CASE(reserve_leaves_no_link_in_an_object),
	{}
};

SUITE("quota", cases);
