// SPDX-License-Identifier: GPL-2.0
/* Caches, and their objects by the thousand. */

#include <linux/sort.h>

#include "support.h"

void expect_valid(struct kunit *test, struct sgipool_cache *cache)
{
	const char *fault = is_debug_build() ? __sgipool_validate(cache) : NULL;

	if (fault)
		KUNIT_FAIL(test, "%s\n", fault);
}

struct kept {
	struct kunit *test;
	struct sgipool_cache *cache;
};

static void validate_kept(void *data)
{
	struct kept *kept = data;

	sgipool_rcu_barrier();
	expect_valid(kept->test, kept->cache);
}

struct sgipool_cache *subject(struct kunit *test, size_t size,
			      const struct sgipool_cache_args *args)
{
	struct kept *kept = zeroed(test, 1, sizeof(*kept));

	kept->test = test;
	kept->cache = sgipool_kunit_cache_create(test, SUBJECT, size, args);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, validate_kept, kept), 0);
	return kept->cache;
}

long subject_cell(struct kunit *test, const char *column)
{
	return cell(test, "caches", SUBJECT, column);
}

/* Ends the test if an allocation has failed. */
void *must(struct kunit *test, void *obj)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, obj);
	return obj;
}

/* Memory that is not sgipool's, and lasts as long as the test. */
void *zeroed(struct kunit *test, size_t n, size_t size)
{
	return must(test, kunit_kcalloc(test, n, size, GFP_KERNEL));
}

char *copy_text(struct kunit *test, const char *text)
{
	return memcpy(zeroed(test, strlen(text) + 1, 1), text, strlen(text));
}

void **alloc_many(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	void **objs = zeroed(test, n, sizeof(*objs));

	for (size_t i = 0; i < n; i++)
		objs[i] = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	return objs;
}

/* Allocates until that fails, @most objects at most. */
size_t take_all(struct sgipool_cache *cache, gfp_t gfp, void **objs, size_t most)
{
	size_t n = 0;

	while (n < most && (objs[n] = sgipool_cache_alloc(cache, gfp)))
		n++;
	return n;
}

size_t take_all_in_a_shortage(struct sgipool_cache *cache, gfp_t gfp, void **objs, size_t most)
{
	size_t n;

	set_shortage(true);
	n = take_all(cache, gfp, objs, most);
	set_shortage(false);
	return n;
}

void free_many(struct sgipool_cache *cache, void **objs, size_t n)
{
	for (size_t i = 0; i < n; i++)
		sgipool_cache_free(cache, objs[i]);
}

/* Allocates @n objects, then frees them. */
void churn(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	free_many(cache, alloc_many(test, cache, n), n);
}

void shuffle(void **objs, size_t n)
{
	struct rnd_state random;

	prandom_seed_state(&random, n);
	for (; n > 1; n--) {
		size_t other = prandom_u32_state(&random) % n;

		swap(objs[n - 1], objs[other]);
	}
}

static int by_address(const void *a, const void *b)
{
	const void *const *x = a, *const *y = b;

	return (*x > *y) - (*x < *y);
}

/* No two objects overlap. This sorts them. */
void expect_apart(struct kunit *test, void **objs, size_t n, size_t size)
{
	size_t overlaps = 0;

	sort(objs, n, sizeof(*objs), by_address, NULL);
	for (size_t i = 1; i < n; i++)
		overlaps += objs[i - 1] + size > objs[i];
	KUNIT_EXPECT_EQ(test, overlaps, 0);
}

/* With no object live: each free one is on one list, once, and all pages can go back. */
void expect_whole(struct kunit *test, struct sgipool_cache *cache, const char *name)
{
	size_t n = cell(test, "caches", name, "free") + 20;
	void **objs;

	KUNIT_EXPECT_EQ(test, cell(test, "caches", name, "live"), 0);
	expect_valid(test, cache);
	objs = alloc_many(test, cache, n);
	expect_apart(test, objs, n, sgipool_cache_size(cache));
	KUNIT_EXPECT_EQ(test, cell(test, "caches", name, "live"), n);
	free_many(cache, objs, n);
	sgipool_cache_shrink(cache);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", name, "pages"), 0);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", name, "free"), 0);
}
