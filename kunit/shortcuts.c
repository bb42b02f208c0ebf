// SPDX-License-Identifier: GPL-2.0
/* The quick paths give up nothing: counts, limits, reserves, injection and handlers hold. */

#include <linux/delay.h>

#include "support/support.h"

#define LIMIT	MANY(4000)

/* One CPU has freed most of the room, and the other needs all of it with interrupts off. */
static void a_limit_takes_credit_back_in_any_context(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	void **objs = zeroed(test, LIMIT + 1, sizeof(*objs));

	for (int round = 0; round < 4; round++) {
		size_t taken;

		move_to_cpu(round % num_online_cpus());
		churn(test, cache, LIMIT / (round + 1));
		move_to_cpu((round + 1) % num_online_cpus());
		local_irq_disable();
		taken = take_all(cache, GFP_ATOMIC, objs, LIMIT + 1);
		local_irq_enable();
		KUNIT_EXPECT_EQ(test, taken, LIMIT);
		sgipool_cache_free_bulk(cache, taken, objs);
		KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, LIMIT, objs));
		KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
		free_many(cache, objs, LIMIT);
	}
}

static bool frees_inline(struct sgipool_cache *cache)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;

	return !__sgipool_is_shut(&raw_cpu_ptr(entry->push_to)->gate);
}

static void frees_are_inline_only_while_the_reserve_is_full(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 64));
	void *objs[65];

	need_fast_paths(test);
	if (want_init_on_free())
		kunit_skip(test, "init_on_free makes no free inline");
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_TRUE(test, frees_inline(cache));
		KUNIT_ASSERT_EQ(test, take_all_in_a_shortage(cache, GFP_ATOMIC, objs, 65), 64);
		KUNIT_EXPECT_FALSE(test, frees_inline(cache));
		free_many(cache, objs, 64);
		EXPECT_REPORT(test, sgipool_cache_free(cache, objs[63]), "double free", SUBJECT);
		KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), 64);
		churn(test, cache, 1);
		sgipool_cache_shrink(cache);
	}
}

static void a_full_reserve_of_slab_memory_keeps_its_top_object(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 1000, ON_SLAB(.reserve = 1));
	void *obj;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	KUNIT_ASSERT_EQ(test, take_all_in_a_shortage(cache, GFP_ATOMIC, &obj, 1), 1);
	sgipool_cache_free(cache, obj);
	churn(test, cache, 1);
	EXPECT_REPORT(test, sgipool_cache_free(cache, obj), "double free", SUBJECT);
	KUNIT_EXPECT_EQ(test, list_length(test, SUBJECT, "reserve"), 1);
}

static bool count_call(struct sgipool_oom_handler *handler, size_t size, bool may_sleep);

static struct sgipool_oom_handler counter = { .call = count_call };
static int calls;

static bool count_call(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	calls++;
	return false;
}

static void a_large_constant_size_is_counted_and_can_fail(struct kunit *test)
{
	long before = cell(test, "fallback", "size", "allocs");
	void *p;

	sgipool_free(must(test, sgipool_alloc(1000, GFP_KERNEL)));
	KUNIT_EXPECT_EQ(test, cell(test, "fallback", "size", "allocs"), before + 1);
	sgipool_fail_nth(NULL, 1);
	KUNIT_EXPECT_NULL(test, sgipool_alloc(1000, GFP_KERNEL));

	prepare_shortage(test, NO_SLAB);
	calls = 0;
	KUNIT_ASSERT_EQ(test, sgipool_set_oom_handler(&counter), 0);
	set_shortage(true);
	p = sgipool_alloc(1000, GFP_KERNEL);
	set_shortage(false);
	sgipool_remove_oom_handler();
	KUNIT_EXPECT_NULL(test, p);
	KUNIT_EXPECT_EQ(test, calls, 1);
}

/* A pooled cache that is asked for charged memory, and a slab-backed one. */
static void slab_objects_are_counted_and_can_fail(struct kunit *test)
{
	need_pool_pages(test);
	prepare_shortage(test, NO_SLAB);
	for (size_t size = 40; size <= 5000; size += 4960) {
		struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, size, NULL));
		const char *reason = size == 40 ? "account" : "backing";
		gfp_t gfp = size == 40 ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
		void *objs[12];
		long before;

		sgipool_cache_free(cache, must(test, sgipool_cache_alloc(cache, gfp)));
		msleep(200);
		before = cell(test, "fallback", reason, "allocs");
		KUNIT_ASSERT_EQ(test, take_all(cache, gfp, objs, 2), 2);
		KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, gfp, 10, objs + 2));
		KUNIT_EXPECT_EQ(test, cell(test, "fallback", reason, "allocs"), before + 12);
		KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 12);
		free_many(cache, objs, 2);
		sgipool_cache_free_bulk(cache, 10, objs + 2);
		KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
		KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 13);

		KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, gfp, objs, 1), 0);
		sgipool_fail_nth(cache, 1);
		KUNIT_EXPECT_EQ(test, take_all(cache, gfp, objs, 1), 0);
		calls = 0;
		sgipool_cache_set_oom_handler(cache, &counter);
		KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, gfp, objs, 1), 0);
		KUNIT_EXPECT_EQ(test, calls, 1);
		KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 3);
		sgipool_cache_destroy(cache);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_limit_takes_credit_back_in_any_context),
	KUNIT_CASE(frees_are_inline_only_while_the_reserve_is_full),
	KUNIT_CASE(a_full_reserve_of_slab_memory_keeps_its_top_object),
	KUNIT_CASE(a_large_constant_size_is_counted_and_can_fail),
	KUNIT_CASE(slab_objects_are_counted_and_can_fail),
	{}
};

SUITE("shortcuts", cases);
