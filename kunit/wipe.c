// SPDX-License-Identifier: GPL-2.0
/* What an object holds while it is free, and when it is handed out. */

#include "support/support.h"

#define SIZE	64
#define SECRET	0xc3
#define COUNT	MANY(3000)
#define RESERVE	MANY(100)

/* Counts the objects that are not zero when they are handed out, fresh or used before. */
static size_t count_dirty(struct kunit *test, struct sgipool_cache *cache)
{
	void **objs = zeroed(test, COUNT, sizeof(*objs));
	size_t dirty = 0;

	for (int round = 0; round < 4; round++) {
		if (cache && round == 2)
			KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, COUNT,
									 objs));
		else
			for (size_t i = 0; i < COUNT; i++)
				objs[i] = cache ? sgipool_cache_alloc(cache, GFP_KERNEL) :
						  sgipool_alloc(SIZE, GFP_KERNEL);
		for (size_t i = 0; i < COUNT; i++) {
			dirty += !is_filled(must(test, objs[i]), 0, SIZE);
			memset(objs[i], SECRET, SIZE);
		}
		if (cache && round == 1)
			sgipool_cache_free_bulk(cache, COUNT, objs);
		else if (cache)
			free_many(cache, objs, COUNT);
		else
			for (size_t i = 0; i < COUNT; i++)
				sgipool_free(objs[i]);
	}
	return dirty;
}

static void handed_out_zeroed(struct kunit *test)
{
	if (!want_init_on_alloc(0) && !want_init_on_free())
		kunit_skip(test, "needs init_on_alloc=1 or init_on_free=1");
	KUNIT_EXPECT_EQ(test, count_dirty(test, NULL), 0);
	KUNIT_EXPECT_EQ(test, count_dirty(test, subject(test, SIZE, NULL)), 0);
	KUNIT_EXPECT_EQ(test, count_dirty(test, subject(test, 1000, ON_SLAB())), 0);
	KUNIT_EXPECT_EQ(test, count_dirty(test, subject(test, SIZE, ARGS(.reserve = 100))), 0);
	KUNIT_EXPECT_EQ(test, count_dirty(test, subject(test, 1000, ON_SLAB(.reserve = 100))), 0);
}

/* Only a shortage draws on the reserve, and only then do frees go back to it. */
static void reserve_is_handed_out_zeroed(struct kunit *test)
{
	static const size_t sizes[] = { SIZE, 5000 };
	void **objs = zeroed(test, COUNT, sizeof(*objs));

	if (!want_init_on_alloc(0) && !want_init_on_free())
		kunit_skip(test, "needs init_on_alloc=1 or init_on_free=1");
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct sgipool_cache *cache = subject(test, sizes[i], ARGS(.reserve = RESERVE));

		for (int round = 0; round < 2; round++) {
			size_t n = take_all_in_a_shortage(cache, GFP_ATOMIC, objs, COUNT);
			size_t dirty = 0;

			KUNIT_EXPECT_TRUE_MSG(test, n >= RESERVE && n < COUNT, "took %zu", n);
			for (size_t j = 0; j < n; j++) {
				dirty += !is_filled(objs[j], 0, sizes[i]);
				memset(objs[j], SECRET, sizes[i]);
			}
			KUNIT_EXPECT_EQ_MSG(test, dirty, 0, "size %zu, round %d", sizes[i], round);
			free_many(cache, objs, n);
		}
	}
}

/* Whether any word of a freed object on a pool page still holds the secret. */
static bool tells_secret(const unsigned long *obj)
{
	for (size_t i = 0; i < SIZE / sizeof(*obj); i++)
		if (obj[i] == REPEAT_BYTE(SECRET))
			return true;
	return false;
}

static void wiped_at_free(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void *p[5];

	need_pool_pages(test);
	if (!want_init_on_free())
		kunit_skip(test, "needs init_on_free=1");
	for (size_t i = 0; i < ARRAY_SIZE(p); i++) {
		p[i] = i < 2 ? sgipool_alloc(SIZE, GFP_KERNEL) :
			       sgipool_cache_alloc(cache, GFP_KERNEL);
		memset(must(test, p[i]), SECRET, SIZE);
	}
	sgipool_free(p[0]);
	sgipool_free_sized(p[1], SIZE);
	sgipool_free(p[2]);
	sgipool_cache_free(cache, p[3]);
	sgipool_cache_free_bulk(cache, 1, &p[4]);
	for (size_t i = 0; i < ARRAY_SIZE(p); i++)
		KUNIT_EXPECT_FALSE_MSG(test, tells_secret(p[i]), "way %zu of freeing", i);
}

static void clear(void *obj)
{
	memset(obj, 0, SIZE);
}

static void no_link_is_handed_out(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	size_t n = 0, dirty = 0;
	void **objs, **spare;
	long spares;

	need_fast_paths(test);
	/* Clear all that can be handed out again, so that any other value is sgipool's. */
	objs = alloc_many(test, cache, COUNT);
	spares = subject_cell(test, "free");
	spare = alloc_many(test, cache, spares);
	for (size_t i = 0; i < COUNT; i++)
		clear(objs[i]);
	/* Every eighth stays live, and keeps its page. */
	for (size_t i = 0; i < COUNT; i++)
		if (i % 8) {
			swap(objs[n], objs[i]);
			n++;
		}

	/* By way of the CPU's list and the depot, in bulk, and by way of the pages' lists. */
	for (int round = 0; round < 3; round++) {
		free_many(cache, objs, n);
		if (round == 2)
			sgipool_cache_shrink(cache);
		if (round == 1)
			KUNIT_ASSERT_TRUE(test,
					  sgipool_cache_alloc_bulk(cache, GFP_KERNEL, n, objs));
		else
			memcpy(objs, alloc_many(test, cache, n), n * sizeof(*objs));
		for (size_t i = 0; i < n; i++)
			dirty += !is_filled(objs[i], 0, SIZE);
	}
	KUNIT_EXPECT_EQ(test, dirty, 0);
	free_many(cache, objs, COUNT);
	free_many(cache, spare, spares);
}

/* What a cache's link differs by from the pointer that it stands for. */
static unsigned long link_secret(struct kunit *test, struct sgipool_cache *cache)
{
	void **objs = alloc_many(test, cache, 2);

	free_many(cache, objs, 2);
	return *(unsigned long *)objs[1] ^ (unsigned long)objs[0];
}

static void each_cache_encodes_its_links(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	struct sgipool_cache *twin = subject(test, SIZE, NULL);
	size_t plain = 0;
	void **objs;

	need_fast_paths(test);
	KUNIT_EXPECT_NE(test, link_secret(test, cache), link_secret(test, twin));

	objs = alloc_many(test, cache, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		clear(objs[i]);
	free_many(cache, objs, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		for (size_t word = 0; word < SIZE / sizeof(void *); word++)
			plain += sgipool_owns(((void **)objs[i])[word]);
	KUNIT_EXPECT_EQ(test, plain, 0);
}

/* It has padding, and ends in the middle of a grain. */
struct odd {
	u8 first;
	u32 numbers[4];
};

static void odd_ctor(struct odd *odd)
{
	odd->first = 0;
	odd->numbers[2] = 0;
}

static void odd_prepare(void *obj)
{
	memset(obj, 0, sizeof(struct odd));
}

DECLARE_STATIC_SGIPOOL_CTOR(odd_pool, struct odd, odd_ctor);

/* Whether the second object of a pool, which was the first too, is all zeros. */
static __always_inline bool comes_back_zero(struct kunit *test, gfp_t gfp,
					    const struct sgipool_cache_args *args)
{
	SGIPOOL_INSTANCE(odd_pool) pool;
	size_t size = sizeof(struct odd);
	struct odd *odd;
	bool zero;

	KUNIT_ASSERT_EQ(test, sgipool_instance_create(odd_pool, &pool, "odd", args), 0);
	odd = sgipool_instance_new(odd_pool, &pool, GFP_KERNEL | __GFP_NOFAIL);
	if (!guard_mode && sgipool_owns(odd))
		size = ALIGN(size, 8);
	memset(opaque(odd), SECRET, size);
	sgipool_instance_delete(odd_pool, &pool, odd);
	odd = sgipool_instance_new(odd_pool, &pool, gfp | __GFP_NOFAIL);
	zero = is_filled(opaque(odd), 0, size);
	sgipool_instance_delete(odd_pool, &pool, odd);
	sgipool_instance_destroy(odd_pool, &pool);
	return zero;
}

static void a_typed_pool_clears_all_of_an_object(struct kunit *test)
{
	const struct sgipool_cache_args kinds[] = { {}, { .limit = 5 }, { .flags = SGIPOOL_SLAB } };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		KUNIT_EXPECT_TRUE(test, comes_back_zero(test, GFP_KERNEL | __GFP_ZERO, &kinds[i]));
		if (want_init_on_alloc(0))
			KUNIT_EXPECT_TRUE(test, comes_back_zero(test, GFP_KERNEL, &kinds[i]));
	}
}

static void a_typed_pool_clears_state_only_if_asked(struct kunit *test)
{
	need_fast_paths(test);
	KUNIT_EXPECT_FALSE(test, comes_back_zero(test, GFP_KERNEL, ARGS(.init_once = odd_prepare)));
	KUNIT_EXPECT_TRUE(test, comes_back_zero(test, GFP_KERNEL | __GFP_ZERO,
						ARGS(.init_once = odd_prepare)));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_typed_pool_clears_all_of_an_object),
	KUNIT_CASE(a_typed_pool_clears_state_only_if_asked),
	KUNIT_CASE(handed_out_zeroed),
	KUNIT_CASE(reserve_is_handed_out_zeroed),
	KUNIT_CASE(wiped_at_free),
	KUNIT_CASE(no_link_is_handed_out),
	KUNIT_CASE(each_cache_encodes_its_links),
	{}
};

SUITE("wipe", cases);
