// SPDX-License-Identifier: GPL-2.0
/* The same calls work in a file that has no inline code. */
#define SGIPOOL_OUT_OF_LINE

#include "support/support.h"

static noinline void *take_one(struct sgipool_cache *cache)
{
	return sgipool_cache_alloc(cache, GFP_KERNEL);
}

static void allocates_and_frees(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void *small = must(test, sgipool_alloc(24, GFP_KERNEL));
	void *large = must(test, sgipool_alloc(1000, GFP_KERNEL));
	void *obj = must(test, take_one(cache));

	KUNIT_EXPECT_EQ(test, sgipool_owns(small), !bypass_mode);
	KUNIT_EXPECT_FALSE(test, sgipool_owns(large));
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 1);
	sgipool_free(large);
	sgipool_free_sized(small, 24);
	sgipool_cache_free(cache, obj);
	sgipool_cache_free(NULL, NULL);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
}

static void guard_names_the_caller(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.flags = SGIPOOL_GUARD));
	void *obj;

	need_pool_pages(test);
	obj = must(test, take_one(cache));
	KUNIT_EXPECT_STREQ(test, cell_text(test, "holders", SUBJECT, "function"), "take_one");
	sgipool_cache_free(cache, obj);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(allocates_and_frees),
	KUNIT_CASE(guard_names_the_caller),
	{}
};

SUITE("out_of_line", cases);
