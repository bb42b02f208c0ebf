// SPDX-License-Identifier: GPL-2.0
/* Callers that wait: for a reserve, as with a mempool, and at a limit for RCU frees. */

#include "support/errand.h"

#define RESERVE	4

struct item {
	struct rcu_head rcu;
};

/* A task that wants some objects, and gets no memory. */
struct starver {
	struct sgipool_cache *cache;
	gfp_t gfp;
	size_t n;
	void *objs[RESERVE];
	bool served;
	struct task_struct *task;
	struct errand *errand;
};

static void starve(void *data)
{
	struct starver *starver = data;

	starver->task = current;
	set_shortage(true);
	if (starver->n == 1)
		starver->served = take_all(starver->cache, starver->gfp, starver->objs, 1);
	else
		starver->served = sgipool_cache_alloc_bulk(starver->cache, starver->gfp, starver->n,
							   starver->objs);
	set_shortage(false);
}

static struct starver *start(struct kunit *test, struct sgipool_cache *cache, gfp_t gfp, size_t n)
{
	struct starver *starver = zeroed(test, 1, sizeof(*starver));

	*starver = (struct starver){ .cache = cache, .gfp = gfp | __GFP_NOWARN, .n = n };
	starver->errand = start_errand(test, starve, starver);
	return starver;
}

/* Frees what it got. */
static bool ends_served(struct kunit *test, struct starver *starver)
{
	KUNIT_ASSERT_TRUE(test, errand_ends(starver->errand));
	if (starver->served)
		free_many(starver->cache, starver->objs, starver->n);
	return starver->served;
}

/* A cache whose whole reserve is in @objs. Its objects are too large for any list or magazine. */
static struct sgipool_cache *drained_cache(struct kunit *test, gfp_t gfp, void **objs)
{
	struct sgipool_cache *cache =
		subject(test, 8192, ARGS(.reserve = RESERVE, .limit = 2 * RESERVE));

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	KUNIT_ASSERT_EQ(test, take_all_in_a_shortage(cache, gfp, objs, RESERVE), RESERVE);
	return cache;
}

static void a_caller_waits_for_a_free(struct kunit *test)
{
	void *objs[RESERVE];
	struct sgipool_cache *cache = drained_cache(test, GFP_KERNEL_ACCOUNT, objs);
	struct starver *starver = start(test, cache, GFP_KERNEL_ACCOUNT, 1);

	KUNIT_EXPECT_TRUE(test, errand_blocks(starver->errand));
	sgipool_cache_free(cache, objs[0]);
	KUNIT_EXPECT_TRUE(test, ends_served(test, starver));
	KUNIT_EXPECT_PTR_EQ(test, starver->objs[0], objs[0]);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 0);
	free_many(cache, objs + 1, RESERVE - 1);
}

static void a_caller_waits_for_memory(struct kunit *test)
{
	void *objs[RESERVE];
	struct sgipool_cache *cache = drained_cache(test, GFP_NOIO, objs);
	struct starver *starver = start(test, cache, GFP_NOIO, 1);

	KUNIT_EXPECT_TRUE(test, errand_blocks(starver->errand));
	end_shortage_of(starver->task);
	KUNIT_EXPECT_TRUE(test, ends_served(test, starver));
	free_many(cache, objs, RESERVE);
}

static void a_kill_ends_the_wait(struct kunit *test)
{
	void *objs[RESERVE];
	struct sgipool_cache *cache = drained_cache(test, GFP_KERNEL, objs);
	struct starver *mortal = start(test, cache, GFP_KERNEL, 1);
	struct starver *insistent = start(test, cache, GFP_KERNEL | __GFP_NOFAIL, 1);

	KUNIT_EXPECT_TRUE(test, errand_blocks(mortal->errand));
	kill_errand(mortal->errand);
	kill_errand(insistent->errand);
	KUNIT_EXPECT_FALSE(test, ends_served(test, mortal));
	KUNIT_EXPECT_TRUE(test, errand_blocks(insistent->errand));
	free_many(cache, objs, RESERVE);
	KUNIT_EXPECT_TRUE(test, ends_served(test, insistent));
}

static void some_flags_do_not_wait(struct kunit *test)
{
	static const gfp_t flags[] = {
		GFP_NOWAIT, GFP_KERNEL | __GFP_NORETRY, GFP_KERNEL | __GFP_RETRY_MAYFAIL,
		GFP_KERNEL | __GFP_THISNODE
	};
	void *objs[RESERVE];
	struct sgipool_cache *cache = drained_cache(test, GFP_KERNEL, objs);

	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		KUNIT_EXPECT_FALSE(test, ends_served(test, start(test, cache, flags[i], 1)));
	free_many(cache, objs, RESERVE);
}

static void a_bulk_that_waits_holds_nothing(struct kunit *test)
{
	void *objs[2 * RESERVE];
	struct sgipool_cache *cache = drained_cache(test, GFP_KERNEL, objs);
	struct starver *bulk;

	free_many(cache, objs, 2);
	bulk = start(test, cache, GFP_KERNEL, 3);
	KUNIT_EXPECT_TRUE(test, errand_blocks(bulk->errand));
	/* Neither of the reserve's objects, and none of the limit's room. */
	KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, GFP_NOWAIT, objs, 2), 2);
	KUNIT_EXPECT_EQ(test, take_all(cache, GFP_KERNEL, objs + RESERVE, RESERVE), RESERVE);
	free_many(cache, objs, 2 * RESERVE);
	/* On a slow machine, its periodic retry may come while we fill the limit. */
	if (!ends_served(test, bulk))
		KUNIT_EXPECT_EQ(test, subject_cell(test, "over_limit"), 1);
}

struct evictor {
	struct sgipool_oom_handler handler;
	struct sgipool_cache *cache;
	void *victim;
};

static bool evict(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct evictor *evictor = container_of(handler, struct evictor, handler);
	void *victim = xchg(&evictor->victim, NULL);

	sgipool_cache_free(evictor->cache, victim);
	return victim;
}

static void the_handler_comes_before_the_wait(struct kunit *test)
{
	struct evictor *evictor = zeroed(test, 1, sizeof(*evictor));
	void *objs[RESERVE];

	evictor->handler.call = evict;
	evictor->cache = drained_cache(test, GFP_KERNEL, objs);
	evictor->victim = objs[0];
	sgipool_cache_set_oom_handler(evictor->cache, &evictor->handler);
	KUNIT_EXPECT_TRUE(test, ends_served(test, start(test, evictor->cache, GFP_KERNEL, 1)));
	free_many(evictor->cache, objs + 1, RESERVE - 1);
}

static void a_limit_waits_for_rcu(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, sizeof(struct item), ARGS(.limit = 64));
	unsigned long start;
	void **objs;

	for (int i = 0; i < MANY(2000); i++) {
		struct item *item = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));

		sgipool_cache_free_rcu(cache, item, rcu);
	}
	sgipool_rcu_barrier();

	/* With nothing on its way back, it fails at once. */
	objs = alloc_many(test, cache, 64);
	start = jiffies;
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_LT(test, jiffies - start, HZ / 2);
	free_many(cache, objs, 64);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_caller_waits_for_a_free),
	KUNIT_CASE(a_caller_waits_for_memory),
	KUNIT_CASE(a_kill_ends_the_wait),
	KUNIT_CASE(some_flags_do_not_wait),
	KUNIT_CASE(a_bulk_that_waits_holds_nothing),
	KUNIT_CASE(the_handler_comes_before_the_wait),
	KUNIT_CASE(a_limit_waits_for_rcu),
	{}
};

SUITE("starve", cases);
