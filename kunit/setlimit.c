// SPDX-License-Identifier: GPL-2.0
/* sgipool_cache_set_limit(). The torture test changes limits on caches that are busy. */

#include "support/errand.h"

/* Enough to fill a CPU's list and its spare, and to reach the depot. */
#define MOST	MANY(1200)

struct item {
	struct rcu_head rcu;
};

static void set_limit(struct kunit *test, struct sgipool_cache *cache, unsigned long limit)
{
	KUNIT_ASSERT_EQ(test, sgipool_cache_set_limit(cache, limit), 0);
}

/* How many more objects can be had, up to MOST. */
static size_t room(struct kunit *test, struct sgipool_cache *cache)
{
	void **objs = zeroed(test, MOST, sizeof(*objs));
	size_t n = take_all(cache, GFP_KERNEL, objs, MOST);

	free_many(cache, objs, n);
	return n;
}

/* Leaves MOST / 2 objects live, after every kind of call. */
static void **use(struct kunit *test, struct sgipool_cache *cache)
{
	void **objs = zeroed(test, MOST, sizeof(*objs));

	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, objs, MOST - 20), MOST - 20);
	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 10, objs + MOST - 20));
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL_ACCOUNT, objs + MOST - 10, 10), 10);
	shuffle(objs, MOST);
	sgipool_cache_free_rcu(cache, (struct item *)objs[MOST - 1], rcu);
	sgipool_cache_free_bulk(cache, 10, objs + MOST - 11);
	free_many(cache, objs + MOST / 2, MOST / 2 - 11);
	return objs;
}

static void check_live_objects_count(struct kunit *test, struct sgipool_cache *cache)
{
	for (int round = 0; round < 3; round++) {
		void **objs;

		set_limit(test, cache, 0);
		objs = use(test, cache);
		if (round == 1)
			sgipool_cache_shrink(cache);
		set_limit(test, cache, MOST / 2 + 7);
		sgipool_rcu_barrier();
		KUNIT_EXPECT_EQ_MSG(test, room(test, cache), 7, "in round %d", round);
		free_many(cache, objs, MOST / 2);
		KUNIT_EXPECT_EQ_MSG(test, room(test, cache), MOST / 2 + 7, "in round %d", round);

		/* These are charged, and freed once there is no limit. */
		objs = alloc_many(test, cache, 20);
		set_limit(test, cache, 0);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 20);
		free_many(cache, objs, 20);
	}
}

static void a_new_limit_counts_pool_objects(struct kunit *test)
{
	check_live_objects_count(test, subject(test, 64, NULL));
	check_live_objects_count(test, subject(test, 64, ARGS(.limit = 9, .reserve = 5)));
	check_live_objects_count(test, subject(test, 64, ARGS(.flags = SGIPOOL_GUARD)));
}

static void and_slab_memory(struct kunit *test)
{
	check_live_objects_count(test, subject(test, 1000, ON_SLAB()));
	check_live_objects_count(test, subject(test, 1000, ON_SLAB(.reserve = 5)));
}

static void check_any_free_gives_room(struct kunit *test, struct sgipool_cache *cache, gfp_t gfp)
{
	struct item *item;

	for (int round = 0; round < 3; round++) {
		sgipool_free(must(test, sgipool_cache_alloc(cache, gfp)));
		sgipool_free(must(test, sgipool_realloc(must(test, sgipool_cache_alloc(cache, gfp)),
							3000, GFP_KERNEL)));
		item = must(test, sgipool_cache_alloc(cache, gfp));
		sgipool_free_rcu(item, rcu);
		sgipool_rcu_barrier();
	}
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
	KUNIT_EXPECT_EQ(test, room(test, cache), 2);
}

static void a_free_that_names_no_cache_gives_room_back(struct kunit *test)
{
	struct sgipool_cache *later = subject(test, 64, NULL);

	set_limit(test, later, 2);
	check_any_free_gives_room(test, later, GFP_KERNEL_ACCOUNT);
	check_any_free_gives_room(test, subject(test, 64, ARGS(.limit = 2)), GFP_KERNEL_ACCOUNT);
	check_any_free_gives_room(test, subject(test, 64, ARGS(.limit = 2)), GFP_KERNEL | GFP_DMA);
	check_any_free_gives_room(test, subject(test, 1000, ON_SLAB(.limit = 2)), GFP_KERNEL);
}

static void and_those_of_a_sampled_cache(struct kunit *test)
{
	need_fast_paths(test);
	override_file(test, PARAMETERS "sample_ms", "1");
	check_live_objects_count(test, subject(test, 64, NULL));
}

static void lifting_it_reopens_the_inline_path(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.flags = SGIPOOL_TYPESAFE_BY_RCU));
	const struct __sgipool_entry *entry = (void *)cache, open = *entry;

	need_fast_paths(test);
	set_limit(test, cache, 3);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "limit"), 3);
	KUNIT_EXPECT_TRUE(test, entry->pop_from != open.pop_from && entry->push_to != open.push_to);
	set_limit(test, cache, 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "limit"), 0);
	KUNIT_EXPECT_TRUE(test, entry->pop_from == open.pop_from && entry->push_to == open.push_to);
	KUNIT_EXPECT_EQ(test, room(test, cache), MOST);
}

static void a_limit_below_live_frees_nothing(struct kunit *test)
{
	static const unsigned long before[] = { 0, 20, 100000, ULONG_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(before); i++) {
		struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = before[i]));
		void **objs = alloc_many(test, cache, 20);

		set_limit(test, cache, 5);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 20);
		KUNIT_EXPECT_EQ(test, room(test, cache), 0);
		free_many(cache, objs + 5, 15);
		KUNIT_EXPECT_EQ(test, room(test, cache), 0);
		free_many(cache, objs + 4, 1);
		KUNIT_EXPECT_EQ(test, room(test, cache), 1);
		set_limit(test, cache, ULONG_MAX);
		KUNIT_EXPECT_EQ(test, room(test, cache), MOST);
		free_many(cache, objs, 4);
	}
}

static void a_limit_below_the_reserve_is_refused(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 4, .limit = 6));

	KUNIT_EXPECT_EQ(test, sgipool_cache_set_limit(cache, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, room(test, cache), 6);
	set_limit(test, cache, 4);
	KUNIT_EXPECT_EQ(test, room(test, cache), 4);
	KUNIT_EXPECT_EQ(test, sgipool_cache_set_limit(NULL, 3), -EINVAL);
}

/* A bulk with __GFP_NOFAIL. */
struct order {
	struct sgipool_cache *cache;
	struct errand *errand;
	size_t n;
	bool served;
	void *objs[8];
};

static void insist(void *data)
{
	struct order *order = data;

	order->served = sgipool_cache_alloc_bulk(order->cache, GFP_KERNEL | __GFP_NOFAIL, order->n,
						 order->objs);
}

static struct order *enqueue(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	struct order *order = zeroed(test, 1, sizeof(*order));

	*order = (struct order){ .cache = cache, .n = n };
	order->errand = start_errand(test, insist, order);
	KUNIT_EXPECT_TRUE(test, errand_blocks(order->errand));
	return order;
}

/* Waits for the order's end, and frees what it got. */
static bool was_served(struct kunit *test, struct order *order)
{
	KUNIT_ASSERT_TRUE(test, errand_ends(order->errand));
	if (order->served)
		free_many(order->cache, order->objs, order->n);
	return order->served;
}

static void raising_or_lifting_serves_the_waiters(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 8));
	void **objs = alloc_many(test, cache, 8);
	struct order *first = enqueue(test, cache, 2), *second = enqueue(test, cache, 8);

	set_limit(test, cache, 9);
	KUNIT_EXPECT_TRUE(test, errand_blocks(first->errand));
	set_limit(test, cache, 10);
	KUNIT_EXPECT_TRUE(test, was_served(test, first));
	KUNIT_EXPECT_TRUE(test, errand_blocks(second->errand));
	set_limit(test, cache, 0);
	KUNIT_EXPECT_TRUE(test, was_served(test, second));
	set_limit(test, cache, 10);
	KUNIT_EXPECT_EQ(test, room(test, cache), 2);
	free_many(cache, objs, 8);
}

static void a_bulk_that_no_longer_fits_fails(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 8));
	void **objs = alloc_many(test, cache, 2);
	struct order *large = enqueue(test, cache, 7), *small = enqueue(test, cache, 2);

	EXPECT_REPORT(test, set_limit(test, cache, 4); errand_ends(large->errand),
		      "a bulk of 7 can never fit the limit of 4");
	KUNIT_EXPECT_FALSE(test, was_served(test, large));
	KUNIT_EXPECT_TRUE(test, was_served(test, small));
	KUNIT_EXPECT_EQ(test, room(test, cache), 2);
	free_many(cache, objs, 2);
}

struct meddler {
	struct sgipool_oom_handler handler;
	struct sgipool_cache *cache;
	unsigned long limit;
	void **victims;
	size_t nr_victims;
};

static bool evict_one(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct meddler *meddler = container_of(handler, struct meddler, handler);

	if (!meddler->nr_victims)
		return false;
	sgipool_cache_free(meddler->cache, meddler->victims[--meddler->nr_victims]);
	return true;
}

static void a_handler_evicts_down_to_the_new_limit(struct kunit *test)
{
	struct meddler meddler = { { evict_one }, subject(test, 64, NULL), .nr_victims = 20 };

	meddler.victims = alloc_many(test, meddler.cache, 20);
	sgipool_cache_set_oom_handler(meddler.cache, &meddler.handler);
	set_limit(test, meddler.cache, 5);
	KUNIT_EXPECT_EQ(test, meddler.nr_victims, 20);
	churn(test, meddler.cache, 1);
	sgipool_cache_remove_oom_handler(meddler.cache);
	KUNIT_EXPECT_EQ(test, meddler.nr_victims, 4);
	free_many(meddler.cache, meddler.victims, meddler.nr_victims);
}

static bool change_limit(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct meddler *meddler = container_of(handler, struct meddler, handler);

	set_shortage(false);
	return !sgipool_cache_set_limit(meddler->cache, meddler->limit);
}

/* The handler stands for another task that runs while the allocation sleeps. */
static void check_overtaken_bulk(struct kunit *test, size_t size, unsigned long from,
				 unsigned long to)
{
	struct meddler meddler = { { change_limit }, subject(test, size, ARGS(.limit = from)), to };
	void *objs[3];
	bool served;

	sgipool_cache_set_oom_handler(meddler.cache, &meddler.handler);
	set_shortage(true);
	served = sgipool_cache_alloc_bulk(meddler.cache, GFP_KERNEL, 3, objs);
	set_shortage(false);
	sgipool_cache_remove_oom_handler(meddler.cache);
	KUNIT_ASSERT_TRUE(test, served);
	KUNIT_EXPECT_EQ(test, room(test, meddler.cache), to ? to - 3 : MOST);
	set_limit(test, meddler.cache, 10);
	KUNIT_EXPECT_EQ(test, room(test, meddler.cache), 7);
	free_many(meddler.cache, objs, 3);
}

static void an_allocation_that_is_overtaken_counts_once(struct kunit *test)
{
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (size_t size = 500; size <= 5000; size *= 10) {
		check_overtaken_bulk(test, size, 0, 10);
		check_overtaken_bulk(test, size, 5, 0);
	}
}

struct bystander {
	struct sgipool_cache *cache;
	unsigned long failures;
	bool stop;
};

static void keep_allocating(void *data)
{
	struct bystander *bystander = data;

	move_to_cpu(num_online_cpus() - 1);
	while (!READ_ONCE(bystander->stop)) {
		void *obj = sgipool_cache_alloc(bystander->cache, GFP_KERNEL);

		bystander->failures += !obj;
		sgipool_cache_free(bystander->cache, obj);
		cond_resched();
	}
}

/* Frees without a limit are not uncharged, so the old count is far above the new limit. */
static void the_count_of_an_earlier_limit_refuses_nothing(struct kunit *test)
{
	struct bystander *bystander = zeroed(test, 1, sizeof(*bystander));
	struct sgipool_cache *cache = subject(test, 64, NULL);
	struct errand *errand;
	void *objs[40];

	need_two_cpus(test);
	bystander->cache = cache;
	errand = start_errand(test, keep_allocating, bystander);
	for (int round = 0; round < MANY(200); round++) {
		size_t n;

		sgipool_cache_set_limit(cache, 100);
		n = take_all(cache, GFP_KERNEL, objs, ARRAY_SIZE(objs));
		sgipool_cache_set_limit(cache, 0);
		free_many(cache, objs, n);
		sgipool_cache_set_limit(cache, 4);
	}
	WRITE_ONCE(bystander->stop, true);
	KUNIT_ASSERT_TRUE(test, errand_ends(errand));
	KUNIT_EXPECT_EQ(test, bystander->failures, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_new_limit_counts_pool_objects),
	KUNIT_CASE(and_slab_memory),
	KUNIT_CASE(and_those_of_a_sampled_cache),
	KUNIT_CASE(a_free_that_names_no_cache_gives_room_back),
	KUNIT_CASE(lifting_it_reopens_the_inline_path),
	KUNIT_CASE(a_limit_below_live_frees_nothing),
	KUNIT_CASE(a_limit_below_the_reserve_is_refused),
	KUNIT_CASE(raising_or_lifting_serves_the_waiters),
	KUNIT_CASE(a_bulk_that_no_longer_fits_fails),
	KUNIT_CASE(a_handler_evicts_down_to_the_new_limit),
	KUNIT_CASE(an_allocation_that_is_overtaken_counts_once),
	KUNIT_CASE(the_count_of_an_earlier_limit_refuses_nothing),
	{}
};

SUITE("setlimit", cases);
