// SPDX-License-Identifier: GPL-2.0
/* Why an allocation failed or went to the slab allocator, and what an address is. */

#include "support/support.h"

#define SIZE	64

static void expect_failures(struct kunit *test, const char *file, const char *name,
			    long over_limit, long no_memory, long injected)
{
	KUNIT_EXPECT_EQ(test, cell(test, file, name, "over_limit"), over_limit);
	KUNIT_EXPECT_EQ(test, cell(test, file, name, "no_memory"), no_memory);
	KUNIT_EXPECT_EQ(test, cell(test, file, name, "injected"), injected);
	KUNIT_EXPECT_EQ(test, cell(test, file, name, "failures"),
			over_limit + no_memory + injected);
}

static void fail_by_limit_and_injection(struct kunit *test, size_t size)
{
	struct sgipool_cache *cache = subject(test, size, ARGS(.limit = 2));
	void **objs = alloc_many(test, cache, 2), *more[2];

	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_FALSE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 2, more));
	free_many(cache, objs, 2);
	sgipool_fail_nth(cache, 1);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	expect_failures(test, "caches", SUBJECT, 2, 0, 1);
}

static void a_limit_and_injection_are_told_apart(struct kunit *test)
{
	fail_by_limit_and_injection(test, SIZE);
}

static void they_are_told_apart_on_the_slab_allocator(struct kunit *test)
{
	fail_by_limit_and_injection(test, 5000);
}

static void fail_for_lack_of_memory(struct kunit *test, size_t size)
{
	void *obj;

	KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(subject(test, size, NULL),
						     GFP_NOWAIT | __GFP_NOWARN, &obj, 1), 0);
	expect_failures(test, "caches", SUBJECT, 0, 1, 0);
}

static void lack_of_pages_is_counted(struct kunit *test)
{
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	fail_for_lack_of_memory(test, SIZE);
}

static void lack_of_slab_memory_is_counted(struct kunit *test)
{
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	fail_for_lack_of_memory(test, 5000);
}

static void a_class_counts_its_failures(struct kunit *test)
{
	long no_memory = cell(test, "classes", "class:40", "no_memory");
	long injected = cell(test, "classes", "class:40", "injected");

	need_pool_pages(test);
	sgipool_fail_nth(NULL, 1);
	KUNIT_EXPECT_NULL(test, sgipool_alloc(40, GFP_KERNEL));
	expect_failures(test, "classes", "class:40", 0, no_memory, injected + 1);
}

static long fallbacks(struct kunit *test, const char *name, const char *reason)
{
	struct table table = read_table(test, "fallback_by_cache");

	for (int row = 1; row < table.rows; row++)
		if (!strcmp(table_text(&table, row, "name"), name) &&
		    !strcmp(table_text(&table, row, "reason"), reason))
			return table_number(&table, row, "allocs");
	return 0;
}

static void each_cache_has_its_own_reasons(struct kunit *test)
{
	long all = cell(test, "fallback", "account", "allocs"), front;
	struct sgipool_cache *small, *large;

	need_pool_pages(test);
	front = fallbacks(test, "class:*", "size");
	small = must(test, sgipool_cache_create("small", SIZE, NULL));
	large = subject(test, 1024, ON_SLAB());
	for (int i = 0; i < 3; i++)
		sgipool_cache_free(small, sgipool_cache_alloc(small, GFP_KERNEL_ACCOUNT));
	sgipool_cache_free(small, sgipool_cache_alloc(small, GFP_KERNEL));
	sgipool_cache_free(large, sgipool_cache_alloc(large, GFP_KERNEL));
	sgipool_cache_free(large, sgipool_cache_alloc(large, GFP_KERNEL_ACCOUNT));
	sgipool_free(sgipool_alloc(200, GFP_KERNEL));
	sgipool_free(sgipool_alloc(opaque(200), GFP_KERNEL));

	KUNIT_EXPECT_EQ(test, count_rows(test, "fallback_by_cache", "small"), 1);
	KUNIT_EXPECT_EQ(test, fallbacks(test, "small", "account"), 3);
	KUNIT_EXPECT_EQ(test, fallbacks(test, SUBJECT, "account"), 1);
	KUNIT_EXPECT_EQ(test, fallbacks(test, SUBJECT, "backing"), 1);
	KUNIT_EXPECT_EQ(test, fallbacks(test, "class:*", "size"), front + 2);
	/* The totals keep what a cache that is gone has counted. */
	sgipool_cache_destroy(small);
	KUNIT_EXPECT_EQ(test, cell(test, "fallback", "account", "allocs"), all + 4);
}

static noinline void *dumped_owner(struct sgipool_cache *cache)
{
	return opaque(sgipool_cache_alloc(cache, GFP_KERNEL));
}

static u64 dump(const void *p)
{
	u64 since = log_position();

	pr_info("address:");
	sgipool_dump_obj(p);
	return since;
}

static noinline void dump_live_and_free(struct kunit *test, unsigned int flags)
{
	struct sgipool_cache *cache = subject(test, 200, ARGS(.flags = flags));
	void *obj = must(test, dumped_owner(cache));
	u64 since = dump(obj + 136);

	KUNIT_EXPECT_EQ(test, count_lines(since, "address:", WORDS(SUBJECT, "offset 136 ")), 1);
	KUNIT_EXPECT_EQ(test, count_lines(since, "Allocated", WORDS("dumped_owner")),
			flags || guard_mode);
	sgipool_cache_free(cache, obj);
	KUNIT_EXPECT_EQ(test, count_lines(dump(obj), "Freed", WORDS("dump_live_and_free")),
			flags || guard_mode);
}

static void a_dump_names_cache_and_offset(struct kunit *test)
{
	need_pool_pages(test);
	dump_live_and_free(test, 0);
}

static void a_dump_under_guard_adds_the_history(struct kunit *test)
{
	need_pool_pages(test);
	dump_live_and_free(test, SGIPOOL_GUARD);
}

static void other_memory_is_dumped_by_the_kernel(struct kunit *test)
{
	void *slab = must(test, kunit_kmalloc(test, 100, GFP_KERNEL));

	KUNIT_EXPECT_EQ(test, count_lines(dump(slab), "address:", WORDS("slab", "kmalloc-")), 1);
	KUNIT_EXPECT_EQ(test, count_lines(dump(NULL), "address:", WORDS("NULL pointer")), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_limit_and_injection_are_told_apart),
	KUNIT_CASE(they_are_told_apart_on_the_slab_allocator),
	KUNIT_CASE(lack_of_pages_is_counted),
	KUNIT_CASE(lack_of_slab_memory_is_counted),
	KUNIT_CASE(a_class_counts_its_failures),
	KUNIT_CASE(each_cache_has_its_own_reasons),
	KUNIT_CASE(a_dump_names_cache_and_offset),
	KUNIT_CASE(a_dump_under_guard_adds_the_history),
	KUNIT_CASE(other_memory_is_dumped_by_the_kernel),
	{}
};

SUITE("explain", cases);
