// SPDX-License-Identifier: GPL-2.0
/* sgipool_cache_reset(), and what it shares with the nolock calls: a cache without slab memory. */

#include "support/support.h"

#define SIZE	56
#define COUNT	MANY(20000)

#define RESETTABLE(more, ...)	ARGS(.flags = SGIPOOL_RESETTABLE | (more), __VA_ARGS__)

/* Leaves objects live, and free ones in every tier. */
static void litter(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	void **objs = alloc_many(test, cache, n);

	shuffle(objs, n / 2);
	free_many(cache, objs, n / 4);
	move_to_cpu(num_online_cpus() - 1);
	free_many(cache, objs + n / 4, n / 8);
	move_to_cpu(0);
}

static void every_object_is_freed(struct kunit *test)
{
	static const size_t sizes[] = { 8, SIZE, 456, 3000 };
	struct sgipool_cache *cache;

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		cache = must(test, sgipool_cache_create(SUBJECT, sizes[i], RESETTABLE(0)));
		sgipool_cache_reset(cache);
		for (int round = 0; round < 2; round++) {
			litter(test, cache, sizes[i] > SIZE ? COUNT / 20 : COUNT);
			sgipool_cache_reset(cache);
			KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
			expect_valid(test, cache);
		}
		expect_whole(test, cache, SUBJECT);
		sgipool_cache_destroy(cache);
	}
}

static void the_limit_has_room_and_the_reserve_is_full(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, RESETTABLE(0, .reserve = 300,
								     .limit = 400));
	void **objs = zeroed(test, 401, sizeof(*objs));

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (int round = 0; round < 3; round++) {
		KUNIT_EXPECT_GE(test, take_all_in_a_shortage(cache, GFP_NOWAIT, objs, 300), 300);
		sgipool_cache_reset(cache);
		KUNIT_EXPECT_EQ(test, take_all(cache, GFP_KERNEL, objs, 401), 400);
		sgipool_cache_reset(cache);
		sgipool_cache_shrink(cache);
	}
}

static void a_later_limit_counts_no_object_that_was_reset(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, RESETTABLE(0));
	void *objs[11];

	litter(test, cache, 1000);
	sgipool_cache_reset(cache);
	sgipool_cache_set_limit(cache, 10);
	KUNIT_EXPECT_EQ(test, take_all(cache, GFP_KERNEL, objs, 11), 10);
	sgipool_cache_reset(cache);
}

struct counted {
	unsigned int *calls;
	struct counted *neighbour;
	struct rcu_head rcu;
};

static void counted_dtor(struct counted *obj)
{
	/* A neighbour that had been freed already would have lost its first word. */
	*obj->calls += !obj->neighbour || obj->neighbour->calls + 1 == obj->calls ? 1 : 100;
}

DECLARE_STATIC_SGIPOOL(counted_pool, struct counted, .dtor = counted_dtor);
DEFINE_STATIC_SGIPOOL(counted_pool, struct counted, .flags = SGIPOOL_RESETTABLE, .reserve = 10);

static void each_destructor_runs_once(struct kunit *test)
{
	unsigned int *calls = zeroed(test, COUNT, sizeof(*calls)), wrong = 0;
	struct counted **objs = zeroed(test, COUNT, sizeof(*objs));

	sgipool_kunit_create(test, counted_pool);
	for (int i = 0; i < COUNT; i++) {
		if (i == COUNT - 100)
			write_file(test, TABLES "guard", "counted_pool 1");
		objs[i] = must(test, sgipool_obj_alloc(counted_pool, GFP_KERNEL));
		*objs[i] = (struct counted){ calls + i, i % 5 == 3 ? objs[i - 1] : NULL };
	}
	for (int i = 0; i < COUNT; i += 5) {
		sgipool_delete(counted_pool, objs[i]);
		sgipool_delete_rcu(counted_pool, objs[i + 1], rcu);
	}
	sgipool_reset(counted_pool);
	sgipool_reset(counted_pool);
	sgipool_rcu_barrier();
	for (int i = 0; i < COUNT; i++)
		wrong += calls[i] != 1;
	KUNIT_EXPECT_EQ(test, wrong, 0);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(sgipool_cache_of(counted_pool)), 0);
	KUNIT_EXPECT_EQ(test, count_rows(test, "holders", "counted_pool"), 0);
}

static void mark(void *obj)
{
	memset(obj, 0x5a, SIZE);
}

/* Dirties and resets a cache, and counts the objects that then hold anything but @byte. */
static size_t count_dirty(struct kunit *test, struct sgipool_cache *cache, int byte)
{
	void **objs = alloc_many(test, cache, 500);
	size_t dirty = 0;

	for (int i = 0; i < 500; i++)
		memset(objs[i], 0xc3, SIZE);
	sgipool_cache_reset(cache);
	objs = alloc_many(test, cache, 500);
	for (int i = 0; i < 500; i++)
		dirty += !is_filled(objs[i], byte, SIZE);
	sgipool_cache_reset(cache);
	return dirty;
}

static void init_once_and_init_on_free_hold(struct kunit *test)
{
	struct sgipool_cache *once = subject(test, SIZE, RESETTABLE(0, .init_once = mark));

	KUNIT_EXPECT_EQ(test, count_dirty(test, once, 0x5a), 0);
	if (want_init_on_free())
		KUNIT_EXPECT_EQ(test, count_dirty(test, subject(test, SIZE, RESETTABLE(0)), 0), 0);
}

static void guard_names_a_later_free(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, RESETTABLE(SGIPOOL_GUARD));
	void *obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	u64 since = log_position();

	sgipool_cache_reset(cache);
	EXPECT_REPORT(test, sgipool_cache_free(cache, obj), SUBJECT, "double free");
	KUNIT_EXPECT_EQ(test, count_lines(since, "Freed by", WORDS(__func__)), 1);
}

static void the_nolock_calls_go_on_afterwards(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE,
					      RESETTABLE(SGIPOOL_NOLOCK, .reserve = 50));

	for (int round = 0; round < 3; round++) {
		void **objs = alloc_many(test, cache, 700);
		size_t n = 0;

		for (int i = 0; i < 600; i++)
			sgipool_cache_free_nolock(cache, objs[i]);
		sgipool_cache_reset(cache);
		sgipool_cache_shrink(cache);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
		scoped_guard(irqsave)
			while (n < 50 && sgipool_cache_alloc_nolock(cache, 0))
				n++;
		KUNIT_EXPECT_EQ(test, n, 50);
	}
	sgipool_cache_reset(cache);
}

static void another_cache_is_left_alone(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	void *obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));

	EXPECT_REPORT(test, sgipool_cache_reset(cache), SUBJECT, "wrong call",
		      "SGIPOOL_RESETTABLE");
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 1);
	sgipool_cache_free(cache, obj);
	sgipool_cache_reset(NULL);
}

static void check_pool_only(struct kunit *test, unsigned int flag)
{
	struct sgipool_cache *cache;
	void *obj;

	EXPECT_REPORT(test, cache = sgipool_cache_create(SUBJECT, 4097, ARGS(.flags = flag)),
		      SUBJECT, "4096 bytes");
	KUNIT_EXPECT_NULL(test, cache);
	EXPECT_REPORT(test, cache = sgipool_cache_create(SUBJECT, SIZE,
							 ARGS(.flags = flag,
							      .slab_flags = SLAB_HWCACHE_ALIGN)),
		      SUBJECT, "slab_flags");
	KUNIT_EXPECT_NULL(test, cache);

	EXPECT_REPORT(test, cache = sgipool_cache_create(SUBJECT, SIZE,
							 ARGS(.flags = flag | SGIPOOL_SLAB)),
		      SUBJECT, "SGIPOOL_SLAB");
	KUNIT_EXPECT_NULL(test, cache);

	cache = subject(test, 4096, ARGS(.flags = flag | SGIPOOL_TYPESAFE_BY_RCU));
	obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, sgipool_owns(obj));
	sgipool_cache_free(cache, obj);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL_ACCOUNT));
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_DMA));
	KUNIT_EXPECT_FALSE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL_ACCOUNT, 1, &obj));
}

static void such_a_cache_has_no_slab_memory(struct kunit *test)
{
	check_pool_only(test, SGIPOOL_RESETTABLE);
	check_pool_only(test, SGIPOOL_NOLOCK);
}

static void nor_when_there_is_no_page(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, RESETTABLE(0));
	void *obj;

	prepare_shortage(test, NO_PAGES);
	KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, GFP_NOWAIT, &obj, 1), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_object_is_freed),
	KUNIT_CASE(the_limit_has_room_and_the_reserve_is_full),
	KUNIT_CASE(a_later_limit_counts_no_object_that_was_reset),
	KUNIT_CASE(each_destructor_runs_once),
	KUNIT_CASE(init_once_and_init_on_free_hold),
	KUNIT_CASE(guard_names_a_later_free),
	KUNIT_CASE(the_nolock_calls_go_on_afterwards),
	KUNIT_CASE(another_cache_is_left_alone),
	KUNIT_CASE(such_a_cache_has_no_slab_memory),
	KUNIT_CASE(nor_when_there_is_no_page),
	{}
};

SUITE("reset", cases);
