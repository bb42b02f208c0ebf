// SPDX-License-Identifier: GPL-2.0
/* The links in free objects: what they give away, and what happens when a write damages one. */

#include "support/support.h"

#define SIZE	64
#define MIDDLE	(SIZE / 2)

struct item {
	bool constructed;
	u8 rest[SIZE - 1];
};

static int destructed, destructed_twice;

static void item_ctor(struct item *item)
{
	item->constructed = true;
}

static void item_dtor(struct item *item)
{
	destructed++;
	destructed_twice += !item->constructed;
	item->constructed = false;
}

DECLARE_STATIC_SGIPOOL_CTOR(items, struct item, item_ctor, .dtor = item_dtor);
DEFINE_STATIC_SGIPOOL(items, struct item, .flags = SGIPOOL_RESETTABLE);

static unsigned long *link_of(void *obj)
{
	return obj + MIDDLE;
}

/* With plain XOR, two objects that lead to the same third would hold the same word. */
static void a_link_depends_on_its_place(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	unsigned long links[2];
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 3);
	sgipool_cache_free(cache, objs[2]);
	for (int i = 0; i < 2; i++) {
		sgipool_cache_free(cache, objs[i]);
		links[i] = *link_of(objs[i]);
		KUNIT_EXPECT_NE(test, links[i], (unsigned long)objs[2]);
		KUNIT_ASSERT_PTR_EQ(test, sgipool_cache_alloc(cache, GFP_KERNEL), objs[i]);
		KUNIT_EXPECT_EQ(test, *link_of(objs[i]), 0);
	}
	KUNIT_EXPECT_NE(test, links[0], links[1]);
	free_many(cache, objs, 2);
}

static void a_short_overrun_misses_the_link(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void **objs;

	need_fast_paths(test);
	objs = alloc_many(test, cache, 100);
	free_many(cache, objs, 100);
	for (int i = 0; i < 100; i++) {
		memset(objs[i], 'x', MIDDLE);
		memset(link_of(objs[i]) + 1, 'x', MIDDLE - sizeof(long));
	}
	churn(test, cache, 100);
}

static void take_singly(struct kunit *test, struct sgipool_cache *cache, void **objs, size_t n)
{
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, objs, n), n);
}

static void take_in_bulk(struct kunit *test, struct sgipool_cache *cache, void **objs, size_t n)
{
	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, n, objs));
}

static void shrink_and_take(struct kunit *test, struct sgipool_cache *cache, void **objs, size_t n)
{
	sgipool_cache_shrink(cache);
	take_singly(test, cache, objs, n);
}

typedef void taker(struct kunit *test, struct sgipool_cache *cache, void **objs, size_t n);

/* Frees all but the first of @n objects, and damages the one that was freed as number @victim. */
static void check_damage(struct kunit *test, size_t n, size_t victim, bool sorted, taker *take)
{
	struct sgipool_cache *cache = must(test, sgipool_cache_create("damaged", SIZE, NULL));
	void **objs = alloc_many(test, cache, n), **again = zeroed(test, 2 * n, sizeof(*again));
	char address[24];

	free_many(cache, objs + 1, n - 1);
	if (sorted)
		sgipool_cache_shrink(cache);
	snprintf(address, sizeof(address), "%p", objs[victim]);
	*link_of(objs[victim]) ^= 0x40;
	EXPECT_REPORT(test, take(test, cache, again, 2 * n), "damaged", "corrupt list", address);

	for (size_t i = 0; i < 2 * n; i++)
		KUNIT_EXPECT_TRUE(test, again[i] != objs[victim] && again[i] != objs[0]);
	expect_apart(test, again, 2 * n, SIZE);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 2 * n + 1);
	expect_valid(test, cache);
	free_many(cache, again, 2 * n);
	sgipool_cache_free(cache, objs[0]);
	/* The fixture would see a report of a leak. */
	sgipool_cache_destroy(cache);
	KUNIT_EXPECT_FALSE(test, sgipool_owns(objs[victim]));
}

static void a_damaged_link_is_not_followed(struct kunit *test)
{
	static taker *const takers[] = { take_singly, take_in_bulk, shrink_and_take };

	need_fast_paths(test);
	for (int i = 0; i < ARRAY_SIZE(takers); i++) {
		/* On the CPU's list, first and further on, and then in the depot. */
		check_damage(test, 40, 39, false, takers[i]);
		check_damage(test, 40, 20, false, takers[i]);
		check_damage(test, 2000, 300, false, takers[i]);
	}
	/* On a page's own list. */
	check_damage(test, 40, 20, true, take_singly);
	check_damage(test, 40, 20, true, take_in_bulk);
}

static void a_second_free_behind_another_is_caught(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void **objs, *again[3];

	need_fast_paths(test);
	objs = alloc_many(test, cache, 2);
	free_many(cache, objs, 2);
	sgipool_cache_free(cache, objs[0]);
	EXPECT_REPORT(test, take_singly(test, cache, again, 3), "corrupt list");
	expect_apart(test, again, 3, SIZE);
	free_many(cache, again, 3);
}

static void a_reset_destructs_no_lost_object(struct kunit *test)
{
	struct item *objs[40];

	need_fast_paths(test);
	sgipool_kunit_create(test, items);
	for (int sorted = 0; sorted < 2; sorted++) {
		for (int i = 0; i < ARRAY_SIZE(objs); i++)
			objs[i] = must(test, sgipool_new(items, GFP_KERNEL));
		for (int i = 10; i < ARRAY_SIZE(objs); i++)
			sgipool_delete(items, objs[i]);
		if (sorted)
			sgipool_cache_shrink(sgipool_cache_of(items));
		*link_of(objs[25]) = 0;
		destructed = 0;
		EXPECT_REPORT(test, sgipool_reset(items), "items", "corrupt list");
		KUNIT_EXPECT_EQ(test, destructed, 10);
		KUNIT_EXPECT_EQ(test, destructed_twice, 0);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(sgipool_cache_of(items)), 0);
	}
}

/* What lies between two damaged links cannot be told from live objects. */
static void a_reset_destructs_no_object_twice_after_two_damages(struct kunit *test)
{
	struct item *objs[40];

	need_fast_paths(test);
	sgipool_kunit_create(test, items);
	for (int i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = must(test, sgipool_new(items, GFP_KERNEL));
	for (int i = 10; i < ARRAY_SIZE(objs); i++)
		sgipool_delete(items, objs[i]);
	*link_of(objs[20]) = 0;
	*link_of(objs[30]) = 0;
	destructed_twice = 0;
	KUNIT_EXPECT_EQ(test, count_reports(test, sgipool_reset(items), "corrupt list"), 2);
	KUNIT_EXPECT_EQ(test, destructed_twice, 0);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(sgipool_cache_of(items)), 0);
}

struct deferral {
	struct sgipool_cache *cache;
	void **objs;
};

#define DEFERRED	600

/* More than the CPU's list takes, and with interrupts off nothing finishes the rest meanwhile. */
static void defer_and_damage(void *data)
{
	struct deferral *deferral = data;

	for (int i = 0; i < DEFERRED; i++)
		sgipool_cache_free_nolock(deferral->cache, deferral->objs[i]);
	*link_of(deferral->objs[DEFERRED - 5]) = 0;
}

static void damage_a_deferred_free(struct kunit *test, struct sgipool_cache *cache)
{
	struct deferral deferral = { cache, alloc_many(test, cache, DEFERRED) };

	with_interrupts_off(defer_and_damage, &deferral);
	churn(test, cache, 2 * DEFERRED);
}

static void a_deferred_free_is_checked_too(struct kunit *test)
{
	struct sgipool_cache *cache;

	need_fast_paths(test);
	cache = subject(test, SIZE, ARGS(.flags = SGIPOOL_NOLOCK));
	EXPECT_REPORT(test, damage_a_deferred_free(test, cache), "corrupt list");
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_link_depends_on_its_place),
	KUNIT_CASE(a_short_overrun_misses_the_link),
	KUNIT_CASE(a_damaged_link_is_not_followed),
	KUNIT_CASE(a_second_free_behind_another_is_caught),
	KUNIT_CASE(a_reset_destructs_no_lost_object),
	KUNIT_CASE(a_reset_destructs_no_object_twice_after_two_damages),
	KUNIT_CASE(a_deferred_free_is_checked_too),
	{}
};

SUITE("links", cases);
