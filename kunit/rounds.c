// SPDX-License-Identifier: GPL-2.0
/* When the RCU round that all caches share begins, and that one cache cannot hold it up. */

#include <linux/delay.h>

#include "support/support.h"

/* Each blocks a worker. */
#define SLEEPERS	12

struct item {
	struct rcu_head rcu;
	struct completion *wait_for;
};

static atomic_t destructed;

static void item_dtor(struct item *item)
{
	if (item->wait_for)
		wait_for_completion(item->wait_for);
	atomic_inc(&destructed);
}

DECLARE_STATIC_SGIPOOL(item_pool, struct item, .dtor = item_dtor);

static void free_one(struct kunit *test, struct sgipool_cache *cache)
{
	struct item *item = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));

	sgipool_cache_free_rcu(cache, item, rcu);
}

/* The jiffies that ten frees take, each of which begins once the one before has arrived. */
static unsigned long ten_frees(struct kunit *test, const struct sgipool_cache_args *args,
			       bool barrier)
{
	struct sgipool_cache *cache = subject(test, sizeof(struct item), args);
	unsigned long start = jiffies;

	for (int i = 0; i < 10; i++) {
		free_one(test, cache);
		if (barrier)
			sgipool_rcu_barrier();
		while (sgipool_cache_live(cache) && jiffies - start < 20 * HZ)
			schedule_timeout_uninterruptible(1);
	}
	return jiffies - start;
}

/* Ten late rounds would take nearly nine seconds. */
static void a_limit_a_reserve_or_a_barrier_is_not_delayed(struct kunit *test)
{
	KUNIT_EXPECT_LT(test, ten_frees(test, ARGS(.limit = 9), false), 6 * HZ);
	KUNIT_EXPECT_LT(test, ten_frees(test, ARGS(.reserve = 9), false), 6 * HZ);
	KUNIT_EXPECT_LT(test, ten_frees(test, NULL, true), 6 * HZ);
}

static void blocked_destructors_hold_up_no_other_cache(struct kunit *test)
{
	SGIPOOL_INSTANCE(item_pool) *pools = zeroed(test, SLEEPERS + 1, sizeof(*pools));
	unsigned long deadline = jiffies + 20 * HZ;
	static DECLARE_COMPLETION(release);

	reinit_completion(&release);
	atomic_set(&destructed, 0);
	for (int i = 0; i <= SLEEPERS; i++)
		KUNIT_ASSERT_EQ(test, sgipool_instance_create(item_pool, pools + i, "i", NULL), 0);
	/* They all join one round, with the one that does not sleep last. */
	for (int i = 0; i <= SLEEPERS; i++) {
		struct item *item = sgipool_instance_new(item_pool, &pools[i],
							 GFP_KERNEL | __GFP_NOFAIL);

		item->wait_for = i < SLEEPERS ? &release : NULL;
		sgipool_instance_delete_rcu(item_pool, &pools[i], item, rcu);
	}
	while (!atomic_read(&destructed) && time_before(jiffies, deadline))
		msleep(20);
	KUNIT_EXPECT_EQ(test, atomic_read(&destructed), 1);

	complete_all(&release);
	for (int i = 0; i <= SLEEPERS; i++)
		sgipool_instance_destroy(item_pool, &pools[i]);
	KUNIT_EXPECT_EQ(test, atomic_read(&destructed), SLEEPERS + 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_limit_a_reserve_or_a_barrier_is_not_delayed),
	KUNIT_CASE(blocked_destructors_hold_up_no_other_cache),
	{}
};

SUITE("rounds", cases);
