// SPDX-License-Identifier: GPL-2.0
/* sgipool_kunit.h: it passes the example client, and finds leaks that are planted. */

#include "support/support.h"

#include "../examples/wordindex/index.c"

/* A test that is meant to fail, and whose failure is not the real test's. */
static struct kunit *doomed_test(struct kunit *test)
{
	struct kunit *doomed = zeroed(test, 1, sizeof(*doomed));

	kunit_init_test(doomed, "doomed", NULL);
	return doomed;
}

static void expect_failure(struct kunit *test, struct kunit *doomed, u64 since,
			   const char *const *words)
{
	KUNIT_EXPECT_EQ(test, doomed->status, KUNIT_FAILURE);
	KUNIT_EXPECT_EQ(test, count_lines(since, "", words), 1);
}

static int index_text(void *text)
{
	struct word_index index = {};
	int err = word_index_add_text(&index, text, strlen(text));

	word_index_clear(&index);
	return err;
}

static void example_client_never_leaks(struct kunit *test)
{
	char *text = zeroed(test, 1, 1000);
	long large = cell(test, "fallback", "size", "allocs");

	/* One word is too long for a class, and one is on too many lines for it. */
	memset(text, 'x', 150);
	for (int line = 0; line < 33; line++)
		strlcat(text, " to be or not\n", 1000);
	sgipool_kunit_create(test, word_pool);
	/* Each of the five words has a node, a text and a list of lines. */
	KUNIT_EXPECT_GT(test, sgipool_kunit_fail_each(test, index_text, text), 5 * 3);
	KUNIT_EXPECT_GT(test, cell(test, "fallback", "size", "allocs"), large);
}

struct plant {
	struct sgipool_cache *cache;	/* or NULL for the front end */
	size_t size;
	void *lost;
};

static void free_planted(struct plant *plant, void *p)
{
	if (plant->cache)
		sgipool_cache_free(plant->cache, p);
	else
		sgipool_free(p);
}

/* Forgets its second allocation if the third fails. */
static noinline int leaky_setup(void *data)
{
	struct plant *plant = data;
	void *second, *third;

	void *first __free(sgipool_free) = sgipool_alloc(8, GFP_KERNEL);

	if (!first)
		return -ENOMEM;
	second = plant->cache ? sgipool_cache_alloc(plant->cache, GFP_KERNEL) :
				sgipool_alloc(plant->size, GFP_KERNEL);
	if (!second)
		return -ENOMEM;
	third = sgipool_alloc(500, GFP_KERNEL);
	if (!third) {
		plant->lost = second;
		return -ENOMEM;
	}
	sgipool_free(third);
	free_planted(plant, second);
	return 0;
}

static void finds_a_leak_on_an_error_path(struct kunit *test)
{
	struct plant plants[] = {
		{ NULL, 24 }, { NULL, 3000 },
		{ subject(test, 40, NULL), 40 }, { subject(test, 900, ON_SLAB()), 900 },
	};

	for (struct plant *plant = plants; plant < plants + ARRAY_SIZE(plants); plant++) {
		struct kunit *doomed = doomed_test(test);
		u64 since = log_position();
		char first[64];

		KUNIT_EXPECT_EQ(test, sgipool_kunit_fail_each(doomed, leaky_setup, plant), 2);
		snprintf(first, sizeof(first), "%zu bytes from leaky_setup", plant->size);
		expect_failure(test, doomed, since,
			       WORDS("1 leaked when allocation 3 fails", first));
		free_planted(plant, must(test, plant->lost));
	}
}

/* The classic: a failed realloc overwrites the only pointer. */
static int leaky_growth(void *lost)
{
	void *p = sgipool_alloc(8, GFP_KERNEL);

	for (size_t size = 100; p && size <= 10000; size *= 10) {
		*(void **)lost = p;
		p = sgipool_realloc(p, size, GFP_KERNEL);
		if (!p && size < 10000) {
			sgipool_free(*(void **)lost);
			return -ENOMEM;
		}
	}
	sgipool_free(p);
	return p ? 0 : -ENOMEM;
}

static void follows_realloc(struct kunit *test)
{
	struct kunit *doomed = doomed_test(test);
	u64 since = log_position();
	void *lost = NULL;

	KUNIT_EXPECT_EQ(test, sgipool_kunit_fail_each(doomed, leaky_growth, &lost), 3);
	expect_failure(test, doomed, since, WORDS("when allocation 4 fails", "1000 bytes"));
	sgipool_free(lost);
}

static int never_works(void *data)
{
	return -EIO;
}

static void refuses_a_function_that_never_works(struct kunit *test)
{
	struct kunit *doomed = doomed_test(test);
	u64 since = log_position();

	KUNIT_EXPECT_EQ(test, sgipool_kunit_fail_each(doomed, never_works, NULL), 0);
	expect_failure(test, doomed, since, WORDS("returns -5 when no allocation fails"));
}

static void cache_fails_the_test_only_if_it_leaks(struct kunit *test)
{
	struct kunit *doomed = doomed_test(test);
	struct sgipool_cache *cache = subject(doomed, 64, NULL);
	struct { struct rcu_head rcu; } *late = *alloc_many(test, cache, 1);
	u64 since = log_position();
	void *lost;

	sgipool_cache_free_rcu(cache, late, rcu);
	kunit_cleanup(doomed);
	KUNIT_EXPECT_NE(test, doomed->status, KUNIT_FAILURE);

	lost = *alloc_many(test, subject(doomed, 1000, ON_SLAB()), 1);
	EXPECT_REPORT(test, kunit_cleanup(doomed), "leak", SUBJECT);
	expect_failure(test, doomed, since, WORDS("cache subject leaked 1 of its objects"));
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", SUBJECT), 0);
	sgipool_free(lost);
}

DECLARE_STATIC_SGIPOOL(numbers, long);

static void so_does_an_instance(struct kunit *test)
{
	struct kunit *doomed = doomed_test(test);
	static SGIPOOL_INSTANCE(numbers) some;
	u64 since = log_position();
	long *lost;

	sgipool_kunit_instance_create(doomed, numbers, &some, "some",
				      ARGS(.slab_flags = SLAB_HWCACHE_ALIGN));
	lost = must(test, sgipool_instance_new(numbers, &some, GFP_KERNEL));
	EXPECT_REPORT(test, kunit_cleanup(doomed), "leak", "some");
	expect_failure(test, doomed, since, WORDS("cache some leaked 1 of its objects"));
	KUNIT_EXPECT_NULL(test, sgipool_instance_cache(numbers, &some));
	sgipool_free(lost);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(example_client_never_leaks),
	KUNIT_CASE(finds_a_leak_on_an_error_path),
	KUNIT_CASE(follows_realloc),
	KUNIT_CASE(refuses_a_function_that_never_works),
	KUNIT_CASE(cache_fails_the_test_only_if_it_leaks),
	KUNIT_CASE(so_does_an_instance),
	{}
};

SUITE("kit", cases);
