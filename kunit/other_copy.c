// SPDX-License-Identifier: GPL-2.0
/* Each call refuses a cache of another copy, even one that is laid out as ours are. */

#include "support/support.h"

struct item {
	struct rcu_head rcu;
};

static void other_identity(void)
{
}

static bool never_called(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	return false;
}

#define EXPECT_REFUSED(test, statement) \
	EXPECT_REPORT(test, statement, "wrong copy", "other_identity", "refused")

static void expect_no_allocation(struct kunit *test, struct sgipool_cache *cache)
{
	void *objs[5] = {};
	bool filled = true;

	EXPECT_REFUSED(test, objs[0] = sgipool_cache_alloc(cache, GFP_KERNEL));
	EXPECT_REFUSED(test, objs[1] = sgipool_cache_zalloc(cache, GFP_KERNEL));
	EXPECT_REFUSED(test, objs[2] = sgipool_cache_alloc_node(cache, GFP_KERNEL, 0));
	EXPECT_REFUSED(test, objs[3] = sgipool_cache_alloc_nolock(cache, 0));
	EXPECT_REFUSED(test, filled = sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 1, objs + 4));
	KUNIT_EXPECT_TRUE(test, !filled && is_filled(objs, 0, sizeof(objs)));
}

static void expect_no_free(struct kunit *test, struct sgipool_cache *cache, struct item *item)
{
	EXPECT_REFUSED(test, sgipool_cache_free(cache, item));
	EXPECT_REFUSED(test, __sgipool_cache_free(cache, item));
	EXPECT_REFUSED(test, sgipool_cache_free_nolock(cache, item));
	EXPECT_REFUSED(test, sgipool_cache_free_bulk(cache, 1, (void **)&item));
	EXPECT_REFUSED(test, sgipool_cache_free_rcu(cache, item, rcu));
}

static void expect_no_change(struct kunit *test, struct sgipool_cache *cache)
{
	static struct sgipool_oom_handler handler = { .call = never_called };
	long size = 1, live = 1, err = 0;

	EXPECT_REFUSED(test, size = sgipool_cache_size(cache));
	EXPECT_REFUSED(test, live = sgipool_cache_live(cache));
	EXPECT_REFUSED(test, err = sgipool_cache_set_limit(cache, 1));
	KUNIT_EXPECT_TRUE(test, !size && !live && err == -EINVAL);
	EXPECT_REFUSED(test, sgipool_cache_set_oom_handler(cache, &handler));
	EXPECT_REFUSED(test, sgipool_cache_remove_oom_handler(cache));
	EXPECT_REFUSED(test, sgipool_fail_nth(cache, 1));
	EXPECT_REFUSED(test, sgipool_cache_shrink(cache));
	EXPECT_REFUSED(test, sgipool_cache_reset(cache));
	EXPECT_REFUSED(test, sgipool_cache_destroy(cache));
}

static void every_call_refuses_it(struct kunit *test)
{
	struct sgipool_cache *cache =
		subject(test, sizeof(struct item),
			ARGS(.flags = SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE));
	const void **identity = (const void **)cache, *own = *identity;
	struct item *item;

	/* The inline paths have objects, and room. */
	churn(test, cache, 5);
	item = *alloc_many(test, cache, 1);
	*identity = other_identity;
	expect_no_allocation(test, cache);
	expect_no_free(test, cache, item);
	expect_no_change(test, cache);
	*identity = own;

	sgipool_rcu_barrier();
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 1);
	churn(test, cache, 5);
	sgipool_cache_free(cache, item);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_call_refuses_it),
	{}
};

SUITE("other_copy", cases);
