// SPDX-License-Identifier: GPL-2.0
/* The mistakes that are caught in any mode that has pool pages. */

#include "support/support.h"

#define SPREAD	300	/* objects that fill several pages */

static struct sgipool_cache *bystander(struct kunit *test)
{
	need_pool_pages(test);
	return sgipool_kunit_cache_create(test, "bystander", 40, NULL);
}

static void wrong_cache_goes_home(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test), *cache = subject(test, 40, NULL);
	void **objs = alloc_many(test, cache, 2);

	churn(test, other, 10);
	EXPECT_REPORT(test, sgipool_cache_free(other, objs[0]),
		      "wrong cache", SUBJECT, "bystander");
	EXPECT_REPORT(test, sgipool_cache_free_bulk(other, 1, &objs[1]),
		      "wrong cache", SUBJECT, "bystander");
	expect_whole(test, cache, SUBJECT);
	expect_whole(test, other, "bystander");
}

static void wrong_cache_ignores_an_inner_pointer(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test), *cache = subject(test, 40, NULL);
	void *obj = memset(*alloc_many(test, cache, 1), 0x77, 40);

	EXPECT_REPORT(test, sgipool_cache_free(other, obj + 8),
		      "wrong cache", SUBJECT, "bystander");
	KUNIT_EXPECT_TRUE(test, is_filled(obj, 0x77, 40));
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 1);
	sgipool_cache_free(cache, obj);
	expect_whole(test, cache, SUBJECT);
	expect_whole(test, other, "bystander");
}

static void wrong_cache_of_any_kind(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test);
	struct sgipool_cache *large = subject(test, 1000, ON_SLAB());
	struct sgipool_cache *bounded = subject(test, 40, ARGS(.reserve = 1, .limit = 1));
	void *p = must(test, sgipool_alloc(40, GFP_KERNEL));

	EXPECT_REPORT(test, sgipool_cache_free(other, p), "wrong cache", "class:40", "bystander");
	EXPECT_REPORT(test, sgipool_cache_free(large, *alloc_many(test, other, 1)),
		      "wrong cache", SUBJECT, "bystander");
	EXPECT_REPORT(test, sgipool_cache_free(other, *alloc_many(test, bounded, 1)),
		      "wrong cache", SUBJECT, "bystander");
	churn(test, bounded, 1);
	expect_whole(test, other, "bystander");
}

static void keep_state(void *obj)
{
}

static void check_double_free(struct kunit *test, const struct sgipool_cache_args *args)
{
	struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, 40, args));
	void **objs = alloc_many(test, cache, 3);

	free_many(cache, objs, 2);
	EXPECT_REPORT(test, sgipool_cache_free(cache, objs[1]), "double free", SUBJECT);
	EXPECT_REPORT(test, sgipool_free(objs[1]), "double free", SUBJECT);
	objs[1] = objs[2];
	EXPECT_REPORT(test, sgipool_cache_free_bulk(cache, 2, objs + 1), "double free", SUBJECT);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);

	objs = alloc_many(test, cache, MANY(500));
	expect_apart(test, objs, MANY(500), 40);
	if (args->limit)
		KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	free_many(cache, objs, MANY(500));
	sgipool_cache_destroy(cache);
}

static void double_free_at_once(struct kunit *test)
{
	need_pool_pages(test);
	check_double_free(test, ARGS());
	check_double_free(test, ARGS(.init_once = keep_state));
	check_double_free(test, ARGS(.limit = MANY(500)));
	check_double_free(test, ARGS(.reserve = 10));
}

/* One of these frees fills the list, and the next would start a new batch. */
static void double_free_at_any_list_length(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 512, NULL);
	const int n = SZ_32K / 512 + 2;
	int reports = 0;
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, n);
	for (int i = 0; i < n; i++) {
		sgipool_cache_free(cache, objs[i]);
		reports += count_reports(test, sgipool_cache_free(cache, objs[i]), "double free");
	}
	KUNIT_EXPECT_EQ(test, reports, n);
	expect_whole(test, cache, SUBJECT);
}

static void double_free_in_the_front_end(struct kunit *test)
{
	void *p, *q;

	need_pool_pages(test);
	p = must(test, sgipool_alloc(24, GFP_KERNEL));
	sgipool_free(p);
	EXPECT_REPORT(test, sgipool_free(p), "double free", "class:24");
	EXPECT_REPORT(test, sgipool_free_sized(p, 24), "double free", "class:24");
	p = must(test, sgipool_alloc(24, GFP_KERNEL));
	q = must(test, sgipool_alloc(24, GFP_KERNEL));
	KUNIT_EXPECT_PTR_NE(test, p, q);
	sgipool_free(p);
	sgipool_free(q);
}

static void wrong_size_does_no_harm(struct kunit *test)
{
	static const size_t sizes[] = { 0, 8, 64, 4000 };

	need_pool_pages(test);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *p = must(test, sgipool_alloc(24, GFP_KERNEL));
		int reports = count_reports(test, sgipool_free_sized(p, sizes[i]),
					    "wrong size", "class:24");

		KUNIT_EXPECT_EQ(test, reports, guard_mode);
		KUNIT_EXPECT_EQ(test, cell(test, "classes", "class:24", "live"), 0);
	}
}

static void leak_keeps_its_pages(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test);
	struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, 40, NULL));
	void **objs = alloc_many(test, cache, SPREAD);

	free_many(cache, objs + 13, SPREAD - 13);
	memset(objs[0], 0x77, 40);
	EXPECT_REPORT(test, sgipool_cache_destroy(cache), "leak", SUBJECT, " 13 ");
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", SUBJECT), 0);
	KUNIT_EXPECT_FALSE_MSG(test, sgipool_owns(objs[SPREAD / 2]), "a free page was kept");
	KUNIT_EXPECT_NE(test, page_count(virt_to_page(objs[0])), 0);

	/* A new cache is likely to lie where the old one did. */
	cache = subject(test, 40, NULL);
	churn(test, cache, 10);
	EXPECT_REPORT(test, sgipool_free(objs[0]), "ownerless");
	EXPECT_REPORT(test, sgipool_free_sized(objs[0], 40), "ownerless");
	EXPECT_REPORT(test, sgipool_cache_free(cache, objs[0]), "ownerless");
	KUNIT_EXPECT_TRUE(test, is_filled(objs[0], 0x77, 40));
	expect_whole(test, cache, SUBJECT);
	expect_whole(test, other, "bystander");
}

static void leak_of_slab_memory_is_counted(struct kunit *test)
{
	struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, 1000, ON_SLAB()));
	void **objs = alloc_many(test, cache, 3);

	EXPECT_REPORT(test, sgipool_cache_destroy(cache), "leak", SUBJECT, " 3 ");
	for (int i = 0; i < 3; i++)
		sgipool_free(memset(objs[i], 0x77, 1000));
}

static void reports_carry_a_stack_trace(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test);
	void *p = must(test, sgipool_alloc(40, GFP_KERNEL));
	u64 since = log_position();

	EXPECT_REPORT(test, sgipool_cache_free(other, p), "wrong cache");
	KUNIT_EXPECT_GE(test, count_lines(since, "", WORDS("reports_carry_a_stack_trace+0x")), 1);
}

static void flood(struct kunit *test, struct sgipool_cache *cache, void *obj)
{
	write_file(test, PARAMETERS "ratelimit", "1");
	for (int i = 0; i < 30; i++)
		sgipool_cache_free(cache, obj);
}

static void each_kind_has_its_own_rate_limit(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test), *cache = subject(test, 40, NULL);
	void **objs = alloc_many(test, cache, 2);
	int reports;

	reports = count_reports(test, flood(test, cache, objs[0]), "double free");
	KUNIT_EXPECT_EQ(test, reports, 10);
	EXPECT_REPORT(test, sgipool_cache_free(other, objs[1]), "wrong cache");
	expect_whole(test, cache, SUBJECT);
}

static void slab_memory_in_a_pooled_cache(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test);
	void *p = must(test, kmalloc(40, GFP_KERNEL));

	EXPECT_REPORT(test, sgipool_cache_free(other, p), "wrong cache", "bystander");
	expect_whole(test, other, "bystander");
}

/* Clean-up code does this after a creation that failed. */
static void null_needs_no_cache(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, count_reports(test, sgipool_cache_free(NULL, NULL), ""), 0);
}

static void memory_of_no_allocator(struct kunit *test)
{
	static char variable[40];
	void *page = must(test, (void *)get_zeroed_page(GFP_KERNEL)), *moved;

	EXPECT_REPORT(test, sgipool_free(variable), "invalid pointer");
	EXPECT_REPORT(test, sgipool_cache_free(subject(test, 40, NULL), page), "invalid pointer");
	EXPECT_REPORT(test, moved = sgipool_realloc(page, 8, GFP_KERNEL), "invalid pointer");
	KUNIT_EXPECT_NULL(test, moved);
	KUNIT_EXPECT_TRUE(test, is_filled(page, 0, PAGE_SIZE));
	free_page((unsigned long)page);
}

static void double_free_after_the_page_went_back(struct kunit *test)
{
	struct sgipool_cache *other = bystander(test);
	void *obj = *alloc_many(test, other, 1);

	/* Holding the page keeps anyone else from using it meanwhile. */
	page_ref_inc(virt_to_head_page(obj));
	sgipool_cache_free(other, obj);
	sgipool_cache_shrink(other);
	EXPECT_REPORT(test, sgipool_cache_free(other, obj), "invalid pointer", "bystander");
	put_page(virt_to_page(obj));
	expect_whole(test, other, "bystander");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wrong_cache_goes_home),
	KUNIT_CASE(wrong_cache_ignores_an_inner_pointer),
	KUNIT_CASE(wrong_cache_of_any_kind),
	KUNIT_CASE(double_free_at_once),
	KUNIT_CASE(double_free_at_any_list_length),
	KUNIT_CASE(double_free_in_the_front_end),
	KUNIT_CASE(wrong_size_does_no_harm),
	KUNIT_CASE(leak_keeps_its_pages),
	KUNIT_CASE(leak_of_slab_memory_is_counted),
	KUNIT_CASE(reports_carry_a_stack_trace),
	KUNIT_CASE(each_kind_has_its_own_rate_limit),
	KUNIT_CASE(slab_memory_in_a_pooled_cache),
	KUNIT_CASE(null_needs_no_cache),
	KUNIT_CASE(memory_of_no_allocator),
	KUNIT_CASE(double_free_after_the_page_went_back),
	{}
};

SUITE("misuse", cases);
