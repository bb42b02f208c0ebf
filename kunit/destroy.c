// SPDX-License-Identifier: GPL-2.0
/* What a destroy waits for, and from where it may be called. */

#include <linux/delay.h>
#include <linux/workqueue.h>

#include "support/errand.h"

struct item {
	bool blocks;
	struct rcu_head rcu;
};

static DECLARE_COMPLETION(blocked);
static DECLARE_COMPLETION(unblock);
static atomic_t destructed;

static void item_dtor(struct item *item)
{
	if (item->blocks) {
		complete(&blocked);
		wait_for_completion(&unblock);
	}
	atomic_inc(&destructed);
}

DECLARE_SGIPOOL(neighbours, struct item, .dtor = item_dtor);
DEFINE_SGIPOOL(neighbours, struct item);

DECLARE_SGIPOOL(doomed, struct item, .dtor = item_dtor);
DEFINE_SGIPOOL(doomed, struct item);

static struct item *new_item(struct sgipool_cache *cache)
{
	return sgipool_cache_zalloc(cache, GFP_KERNEL | __GFP_NOFAIL);
}

/* Leaves each kind of RCU free waiting. One that the destroy missed is reported as a leak. */
static void destroy_with_frees_pending(void *unused)
{
	struct sgipool_cache *cache = sgipool_cache_of(doomed);

	sgipool_delete_rcu(doomed, new_item(cache), rcu);
	sgipool_cache_free_rcu(cache, new_item(cache), rcu);
	if (!bypass_mode)
		sgipool_free_rcu(new_item(cache), rcu);
	sgipool_destroy(doomed);
}

static void create_both(struct kunit *test)
{
	sgipool_kunit_create(test, neighbours);
	KUNIT_ASSERT_EQ(test, sgipool_create(doomed), 0);
	atomic_set(&destructed, 0);
}

static void make_neighbours_busy(void)
{
	struct item *p = sgipool_alloc(sizeof(*p), GFP_KERNEL);

	sgipool_delete_rcu(neighbours, new_item(sgipool_cache_of(neighbours)), rcu);
	sgipool_free_rcu(p, rcu);
}

static void destroy_then_wait(struct work_struct *work)
{
	make_neighbours_busy();
	destroy_with_frees_pending(NULL);
	make_neighbours_busy();
	sgipool_rcu_barrier();
}

/* The kernel warns once a boot if such a worker flushes work that has no rescuer. */
static void from_a_reclaim_worker(struct kunit *test)
{
	struct work_struct *work = zeroed(test, 1, sizeof(*work));
	struct workqueue_struct *queue;
	u64 since = log_position();

	create_both(test);
	queue = must(test, alloc_ordered_workqueue("sgipool_test", WQ_MEM_RECLAIM));
	INIT_WORK(work, destroy_then_wait);
	queue_work(queue, work);
	destroy_workqueue(queue);
	KUNIT_EXPECT_EQ(test, count_lines(since, "", WORDS("WQ_MEM_RECLAIM")), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&destructed), 3);
}

static void beside_a_blocked_destructor(struct kunit *test)
{
	struct errand *errand;
	struct item *item;

	create_both(test);
	reinit_completion(&unblock);
	item = new_item(sgipool_cache_of(neighbours));
	item->blocks = true;
	sgipool_delete_rcu(neighbours, item, rcu);
	wait_for_completion(&blocked);
	make_neighbours_busy();

	errand = start_errand(test, destroy_with_frees_pending, NULL);
	KUNIT_EXPECT_TRUE(test, errand_ends(errand));
	KUNIT_EXPECT_GE(test, atomic_read(&destructed), 1);
	complete(&unblock);
}

static void waits_for_its_own_blocked_destructor(struct kunit *test)
{
	struct errand *errand;
	struct item *item;

	create_both(test);
	reinit_completion(&unblock);
	item = new_item(sgipool_cache_of(doomed));
	item->blocks = true;
	sgipool_delete_rcu(doomed, item, rcu);
	wait_for_completion(&blocked);

	errand = start_errand(test, destroy_with_frees_pending, NULL);
	msleep(300);
	KUNIT_EXPECT_TRUE(test, errand_blocks(errand));
	complete(&unblock);
	KUNIT_EXPECT_TRUE(test, errand_ends(errand));
	KUNIT_EXPECT_EQ(test, atomic_read(&destructed), 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(from_a_reclaim_worker),
	KUNIT_CASE(beside_a_blocked_destructor),
	KUNIT_CASE(waits_for_its_own_blocked_destructor),
	{}
};

SUITE("destroy", cases);
