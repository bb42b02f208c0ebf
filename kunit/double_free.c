// SPDX-License-Identifier: GPL-2.0
/* Guard names a double free whichever two calls make it. */

#include "support/ways.h"

static void free_twice(struct sgipool_cache *cache, struct victim *victim,
		       const struct way *first, const struct way *second, bool pause)
{
	/* Without a pause, the second call comes while an RCU free is still waiting. */
	rcu_read_lock();
	first->free(cache, victim);
	if (pause) {
		rcu_read_unlock();
		sgipool_rcu_barrier();
		rcu_read_lock();
	}
	second->free(cache, victim);
	rcu_read_unlock();
	sgipool_rcu_barrier();
}

/* With no @cache, the memory is the front end's. */
static struct victim *new_victim(struct kunit *test, struct sgipool_cache *cache)
{
	return must(test, cache ? sgipool_cache_alloc(cache, GFP_KERNEL) :
				  sgipool_alloc(sizeof(struct victim), GFP_KERNEL));
}

static void check_pair(struct kunit *test, struct sgipool_cache *cache, const struct way *first,
		       const struct way *second, bool pause)
{
	struct victim *victim = new_victim(test, cache);
	int reports;

	atomic_set(&victims_destructed, 0);
	reports = count_reports(test, free_twice(cache, victim, first, second, pause),
				"double free", cache ? "victims" : class_name(sizeof(*victim)));
	KUNIT_EXPECT_EQ_MSG(test, reports, 1, "%ps, then %ps", first->free, second->free);
	KUNIT_EXPECT_EQ_MSG(test, atomic_read(&victims_destructed), first->destructs,
			    "%ps, then %ps", first->free, second->free);
}

static void check_pairs(struct kunit *test, struct sgipool_cache *cache, bool pause)
{
	for (const struct way *first = ways_to_free; first->free; first++)
		for (const struct way *second = ways_to_free; second->free; second++)
			if (cache || (first->front && second->front))
				check_pair(test, cache, first, second, pause);
}

static void check_pool(struct kunit *test, bool pause)
{
	need_pool_pages(test);
	configure_victims(ARGS(.flags = SGIPOOL_GUARD));
	sgipool_kunit_create(test, victims);
	check_pairs(test, sgipool_cache_of(victims), pause);
	expect_whole(test, sgipool_cache_of(victims), "victims");
}

static void any_two_calls_at_once(struct kunit *test)
{
	check_pool(test, false);
}

static void any_two_calls_a_grace_period_apart(struct kunit *test)
{
	check_pool(test, true);
}

static void any_two_calls_of_the_front_end(struct kunit *test)
{
	need_pool_pages(test);
	need_guard_mode(test);
	check_pairs(test, NULL, false);
	check_pairs(test, NULL, true);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_two_calls_at_once),
	KUNIT_CASE(any_two_calls_a_grace_period_apart),
	KUNIT_CASE(any_two_calls_of_the_front_end),
	{}
};

SUITE("double_free", cases);
