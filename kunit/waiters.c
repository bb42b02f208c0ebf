// SPDX-License-Identifier: GPL-2.0
/* Bulks at a limit, and the queue in which __GFP_NOFAIL waits there. */

#include <linux/delay.h>

#include "support/errand.h"

#define LIMIT	16
#define NOFAIL	(GFP_KERNEL | __GFP_NOFAIL)

struct item {
	struct rcu_head rcu;
};

/* Some objects of a cache, or the wish for them. */
struct order {
	struct sgipool_cache *cache;
	size_t wanted, held;
	void *objs[3 * LIMIT];
	struct errand *errand;
};

static struct order *new_order(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	struct order *order = zeroed(test, 1, sizeof(*order));

	order->cache = cache;
	order->wanted = n;
	return order;
}

static bool fill(struct order *order, gfp_t gfp)
{
	if (order->wanted == 1)
		order->held = take_all(order->cache, gfp, order->objs, 1);
	else if (sgipool_cache_alloc_bulk(order->cache, gfp, order->wanted, order->objs))
		order->held = order->wanted;
	return order->held;
}

static void release(struct order *order, size_t n)
{
	while (n-- && order->held)
		sgipool_cache_free(order->cache, order->objs[--order->held]);
}

static struct order *hold(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	struct order *order = new_order(test, cache, n);

	KUNIT_ASSERT_TRUE(test, fill(order, GFP_KERNEL));
	return order;
}

static void insist(void *order)
{
	fill(order, NOFAIL);
}

/* Returns once the order is waiting. */
static struct order *enqueue(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	struct order *order = new_order(test, cache, n);

	order->errand = start_errand(test, insist, order);
	KUNIT_EXPECT_TRUE_MSG(test, errand_blocks(order->errand), "an order of %zu", n);
	return order;
}

static bool is_served(struct order *order)
{
	return errand_ends(order->errand) && order->held == order->wanted;
}

/* A handler that frees its victim, if it has one, and else looks at the cache. */
struct probe {
	struct sgipool_oom_handler handler;
	struct sgipool_cache *cache;
	struct order *victim;
	atomic_t calls;
	size_t room;
};

static bool probe_call(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct probe *probe = container_of(handler, struct probe, handler);
	struct order *victim = xchg(&probe->victim, NULL);
	void *objs[LIMIT];

	atomic_inc(&probe->calls);
	if (victim) {
		release(victim, LIMIT);
		return true;
	}
	probe->room = take_all(probe->cache, GFP_NOWAIT, objs, LIMIT);
	free_many(probe->cache, objs, probe->room);
	return false;
}

static struct probe *probed_cache(struct kunit *test)
{
	struct probe *probe = zeroed(test, 1, sizeof(*probe));

	probe->handler.call = probe_call;
	probe->cache = subject(test, 64, ARGS(.limit = LIMIT));
	sgipool_cache_set_oom_handler(probe->cache, &probe->handler);
	return probe;
}

static void a_bulk_takes_all_or_nothing(struct kunit *test)
{
	struct probe *probe = probed_cache(test);
	struct order *first = hold(test, probe->cache, 10);

	KUNIT_EXPECT_FALSE(test, fill(new_order(test, probe->cache, 7), GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->calls), 1);
	KUNIT_EXPECT_EQ_MSG(test, probe->room, 6, "while the bulk was in the handler");
	release(hold(test, probe->cache, 6), LIMIT);
	release(first, LIMIT);
}

static void a_bulk_that_fails_gives_its_share_back(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	void *objs[LIMIT + 1];
	size_t n;

	for (int nth = 1; nth <= 5; nth++) {
		sgipool_fail_nth(cache, nth);
		KUNIT_EXPECT_FALSE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 5, objs));
		n = take_all(cache, GFP_KERNEL, objs, LIMIT + 1);
		KUNIT_EXPECT_EQ_MSG(test, n, LIMIT, "object %d failed", nth);
		free_many(cache, objs, n);
	}
}

static void a_waiting_bulk_holds_nothing(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	struct order *first = hold(test, cache, 10), *second = enqueue(test, cache, 10);

	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 10);
	release(first, 3);
	KUNIT_EXPECT_TRUE(test, errand_blocks(second->errand));
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 7);
	release(first, 1);
	KUNIT_EXPECT_TRUE(test, is_served(second));
	release(first, LIMIT);
	release(second, LIMIT);
}

static void insist_again_and_again(void *data)
{
	struct order *order = data;

	for (int i = 0; i < MANY(400) && fill(order, NOFAIL); i++) {
		if (i % 16 == 0)
			schedule_timeout_idle(1);
		release(order, LIMIT);
		if (i == MANY(400) - 1)
			order->wanted = 0;
	}
}

/* Room comes one object at a time, so each could take half and wait for the other's. */
static void two_bulks_both_make_progress(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	struct order *all = hold(test, cache, LIMIT), *rivals[2];

	for (int i = 0; i < 2; i++) {
		rivals[i] = new_order(test, cache, 10);
		rivals[i]->errand = start_errand(test, insist_again_and_again, rivals[i]);
	}
	while (all->held) {
		release(all, 1);
		msleep(20);
	}
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_TRUE(test, errand_ends(rivals[i]->errand));
		KUNIT_EXPECT_EQ_MSG(test, rivals[i]->wanted, 0, "a bulk failed");
	}
}

static void waiters_are_served_in_order(struct kunit *test)
{
	static const size_t wanted[] = { 3, 1, 2, 1 };
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	struct order *all = hold(test, cache, LIMIT), *queue[ARRAY_SIZE(wanted)];
	const int last = ARRAY_SIZE(wanted) - 1;

	for (int i = 0; i < last; i++)
		queue[i] = enqueue(test, cache, wanted[i]);
	/* That is room enough for the second, and for one that has yet to arrive. */
	release(all, 1);
	queue[last] = enqueue(test, cache, wanted[last]);

	for (int i = 0; i <= last; i++) {
		for (int behind = i; behind <= last; behind++)
			KUNIT_EXPECT_TRUE_MSG(test, errand_blocks(queue[behind]->errand),
					      "waiter %d, before the turn of %d", behind, i);
		release(all, i ? wanted[i] : wanted[i] - 1);
		KUNIT_EXPECT_TRUE_MSG(test, is_served(queue[i]), "waiter %d", i);
	}
	release(all, LIMIT);
	for (int i = 0; i <= last; i++)
		release(queue[i], LIMIT);
}

static void one_free_serves_all_that_fit(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = LIMIT));
	struct order *all = hold(test, cache, LIMIT), *queue[3];

	for (int i = 0; i < 3; i++)
		queue[i] = enqueue(test, cache, i + 1);
	all->held -= 6;
	sgipool_cache_free_bulk(cache, 6, all->objs + all->held);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_TRUE_MSG(test, is_served(queue[i]), "waiter %d", i);
	release(all, LIMIT);
	for (int i = 0; i < 3; i++)
		release(queue[i], LIMIT);
}

static void waiters_do_not_poll(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 2));
	struct order *all = hold(test, cache, 2);
	struct order *first = enqueue(test, cache, 1), *second = enqueue(test, cache, 1);
	unsigned long before = errand_switches(first->errand) + errand_switches(second->errand);

	msleep(1500);
	KUNIT_EXPECT_EQ(test, errand_switches(first->errand) + errand_switches(second->errand),
			before);
	release(all, 2);
	KUNIT_EXPECT_TRUE(test, is_served(first) && is_served(second));
	release(first, 1);
	release(second, 1);
}

static void release_one(void *order)
{
	release(order, 1);
}

static void release_in_an_interrupt(void *order)
{
	in_hard_interrupt(release_one, order);
}

static void release_in_bulk(void *data)
{
	struct order *order = data;

	sgipool_cache_free_bulk(order->cache, 1, order->objs);
}

static void release_by_rcu(void *data)
{
	struct order *order = data;

	sgipool_cache_free_rcu(order->cache, (struct item *)order->objs[0], rcu);
}

static void any_free_wakes_a_waiter(struct kunit *test)
{
	static void (*const ways[])(void *order) = {
		release_one, release_in_an_interrupt, release_in_bulk, release_by_rcu,
	};
	struct sgipool_cache *caches[] = {
		subject(test, 64, ARGS(.limit = 1)),
		subject(test, 64, ARGS(.limit = 1, .reserve = 1)),
		subject(test, 1000, ON_SLAB(.limit = 1)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		struct order *holder = hold(test, caches[i], 1);

		for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
			struct order *next = enqueue(test, caches[i], 1);

			ways[way](holder);
			KUNIT_ASSERT_TRUE_MSG(test, is_served(next), "cache %zu, %ps", i,
					      ways[way]);
			holder = next;
		}
		release(holder, 1);
	}
}

static void a_waiter_retries_the_handler_each_second(struct kunit *test)
{
	struct probe *probe = probed_cache(test);
	struct order *all = hold(test, probe->cache, LIMIT);
	struct order *waiter = enqueue(test, probe->cache, 1);
	unsigned long start = jiffies;
	int calls = atomic_read(&probe->calls);

	KUNIT_EXPECT_GE(test, calls, 1);
	msleep(500);
	calls = atomic_read(&probe->calls) - calls;
	KUNIT_EXPECT_LE(test, calls, 1 + (jiffies - start) / HZ);

	xchg(&probe->victim, all);
	KUNIT_EXPECT_TRUE(test, is_served(waiter));
	release(all, LIMIT);
	release(waiter, 1);
}

static void a_bulk_above_the_limit_fails_at_once(struct kunit *test)
{
	struct probe *probe = probed_cache(test);
	struct order *huge = new_order(test, probe->cache, LIMIT + 1);

	KUNIT_EXPECT_FALSE(test, fill(huge, GFP_KERNEL));
	KUNIT_EXPECT_FALSE(test, fill(huge, GFP_ATOMIC));
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->calls), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 2);
	release(hold(test, probe->cache, LIMIT), LIMIT);
}

static void a_bulk_that_can_never_fit_is_named(struct kunit *test)
{
	struct probe *probe = probed_cache(test);
	struct order *huge = new_order(test, probe->cache, 40);

	EXPECT_REPORT(test, errand_ends(start_errand(test, insist, huge)),
		      "sgipool: " SUBJECT ": a bulk of 40 can never fit the limit of 16");
	KUNIT_EXPECT_EQ(test, huge->held, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->calls), 0);

	huge = new_order(test, probe->cache, LIMIT);
	huge->errand = start_errand(test, insist, huge);
	KUNIT_EXPECT_TRUE(test, is_served(huge));
	release(huge, LIMIT);
}

struct pest {
	struct order *order;
	atomic_t tries;
	bool stop;
};

static void pester(void *data)
{
	struct pest *pest = data;

	move_to_cpu(1);
	while (!READ_ONCE(pest->stop) && !fill(pest->order, GFP_KERNEL)) {
		atomic_inc(&pest->tries);
		cond_resched();
	}
	WRITE_ONCE(pest->stop, true);
}

static void check_singles_beside_a_bulk(struct kunit *test, size_t held, size_t bulk)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.limit = 32, .reserve = 16));
	struct order *base = hold(test, cache, held), *single = new_order(test, cache, 1);
	struct pest *pest = zeroed(test, 1, sizeof(*pest));
	struct errand *errand;
	int failures = 0;

	pest->order = new_order(test, cache, bulk);
	errand = start_errand(test, pester, pest);
	for (int i = 0; !READ_ONCE(pest->stop); i++) {
		failures += !fill(single, GFP_KERNEL);
		release(single, 1);
		if (i >= MANY(20000) && atomic_read(&pest->tries) >= MANY(2000))
			WRITE_ONCE(pest->stop, true);
		cond_resched();
	}
	KUNIT_EXPECT_TRUE(test, errand_ends(errand));
	KUNIT_EXPECT_EQ(test, pest->order->held, 0);
	KUNIT_EXPECT_EQ_MSG(test, failures, 0, "beside a bulk of %zu", bulk);
	release(base, held);
}

static void a_bulk_that_does_not_fit_fails_nobody_else(struct kunit *test)
{
	need_two_cpus(test);
	check_singles_beside_a_bulk(test, 1, 40);
	check_singles_beside_a_bulk(test, 20, 20);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_bulk_takes_all_or_nothing),
	KUNIT_CASE(a_bulk_that_fails_gives_its_share_back),
	KUNIT_CASE(a_bulk_above_the_limit_fails_at_once),
	KUNIT_CASE(a_bulk_that_does_not_fit_fails_nobody_else),
	KUNIT_CASE(a_waiting_bulk_holds_nothing),
	KUNIT_CASE(waiters_do_not_poll),
	KUNIT_CASE(any_free_wakes_a_waiter),
	KUNIT_CASE(one_free_serves_all_that_fit),
	KUNIT_CASE(a_waiter_retries_the_handler_each_second),
	KUNIT_CASE(waiters_are_served_in_order),
	KUNIT_CASE(two_bulks_both_make_progress),
	KUNIT_CASE(a_bulk_that_can_never_fit_is_named),
	{}
};

SUITE("waiters", cases);
