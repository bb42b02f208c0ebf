// SPDX-License-Identifier: GPL-2.0
/* Instances of a pool, private pools, and constructors that return nothing. */

#include "support/tracked.h"

struct device_state {
	SGIPOOL_INSTANCE(tracked_pool) pool;
	struct sgipool_oom_handler handler;
	struct tracked *victim;
};

struct pair {
	int first, second;
};

static void pair_init(struct pair *pair, int first)
{
	*pair = (struct pair){ first, first + 1 };
}

/* object.c has another pool of this name, in the same module. */
DECLARE_STATIC_SGIPOOL_CTOR(line_pool, struct pair, pair_init);
DEFINE_STATIC_SGIPOOL(line_pool, struct pair, .limit = 1);

DECLARE_STATIC_SGIPOOL(undefined_pool, struct pair);

static struct device_state *new_device(struct kunit *test, const char *name,
				       const struct sgipool_cache_args *args)
{
	struct device_state *dev = zeroed(test, 1, sizeof(*dev));

	sgipool_kunit_instance_create(test, tracked_pool, &dev->pool, name, args);
	fail_construction(0);
	journal();
	return dev;
}

static struct tracked *new_in(struct device_state *dev, int digit)
{
	return sgipool_instance_new(tracked_pool, &dev->pool, GFP_KERNEL, digit);
}

static long live(struct device_state *dev)
{
	return sgipool_cache_live(sgipool_instance_cache(tracked_pool, &dev->pool));
}

static void each_has_its_own_name_limit_and_reserve(struct kunit *test)
{
	struct device_state *a = new_device(test, "dev-a", ARGS(.limit = 1));
	struct device_state *b = new_device(test, "dev-b", ARGS(.reserve = 2, .limit = 3));
	struct tracked *first = must(test, new_in(a, 1)), *second;

	KUNIT_EXPECT_EQ(test, PTR_ERR(new_in(a, 2)), -ENOMEM);
	second = must(test, new_in(b, 3));
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "dev-a", "failures"), 1);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "dev-a", "reserve"), 0);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "dev-b", "reserve"), 2);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "dev-b", "limit"), 3);
	sgipool_instance_delete(tracked_pool, &a->pool, first);
	KUNIT_EXPECT_EQ(test, live(a), 0);
	KUNIT_EXPECT_EQ(test, live(b), 1);
	sgipool_instance_delete(tracked_pool, &b->pool, second);
	sgipool_instance_delete(tracked_pool, &b->pool, NULL);
	sgipool_instance_delete(tracked_pool, &b->pool, ERR_PTR(-ENOMEM));
	fail_construction(1);
	KUNIT_EXPECT_EQ(test, PTR_ERR(new_in(a, 4)), -EDOM);
	EXPECT_JOURNAL(test, "C1 C3 D1 D3 F4");
}

static bool evict_victim(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct device_state *dev = container_of(handler, struct device_state, handler);

	if (!dev->victim)
		return false;
	sgipool_instance_delete(tracked_pool, &dev->pool, no_free_ptr(dev->victim));
	return true;
}

static void a_handler_finds_its_instance(struct kunit *test)
{
	struct device_state *devs[2];
	struct tracked *obj;

	for (int i = 0; i < 2; i++)
		devs[i] = new_device(test, "dev", ARGS(.limit = 1));
	for (int i = 0; i < 2; i++) {
		devs[i]->handler.call = evict_victim;
		sgipool_cache_set_oom_handler(sgipool_instance_cache(tracked_pool, &devs[i]->pool),
					      &devs[i]->handler);
		devs[i]->victim = must(test, new_in(devs[i], i));
	}
	for (int i = 1; i >= 0; i--) {
		obj = must(test, new_in(devs[i], 7));
		sgipool_instance_delete(tracked_pool, &devs[i]->pool, obj);
	}
	EXPECT_JOURNAL(test, "C0 C1 D1 C7 D7 D0 C7 D7");
}

static void destroy_waits_for_rcu_deletes(struct kunit *test)
{
	struct device_state dev;
	struct tracked *obj;
	bool early;

	memset(&dev, 0xa5, sizeof(dev));
	KUNIT_ASSERT_EQ(test, sgipool_instance_create(tracked_pool, &dev.pool, "dev", NULL), 0);
	fail_construction(0);
	obj = must(test, new_in(&dev, 5));
	journal();
	rcu_read_lock();
	sgipool_instance_delete_rcu(tracked_pool, &dev.pool, obj, rcu);
	early = *journal();
	rcu_read_unlock();
	KUNIT_EXPECT_FALSE(test, early);
	sgipool_instance_destroy(tracked_pool, &dev.pool);
	EXPECT_JOURNAL(test, "D5");
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", "dev"), 0);
	sgipool_instance_destroy(tracked_pool, &dev.pool);
}

static void a_failed_create_leaves_nothing_to_destroy(struct kunit *test)
{
	struct device_state dev;
	int err;

	memset(&dev, 0xa5, sizeof(dev));
	EXPECT_REPORT(test, err = sgipool_instance_create(tracked_pool, &dev.pool, "dev",
							  ARGS(.reserve = 2, .limit = 1)),
		      "dev", "reserve");
	KUNIT_EXPECT_EQ(test, err, -ENOMEM);
	KUNIT_EXPECT_NULL(test, sgipool_instance_cache(tracked_pool, &dev.pool));
	sgipool_instance_destroy(tracked_pool, &dev.pool);
}

/* Hands on its first object if both steps work. */
static struct tracked *build_in_scope(struct device_state *a, struct device_state *b)
{
	struct tracked *kept = new_in(a, 0);
	sgipool_instance_scope(tracked_pool, &a->pool, kept);
	struct tracked *other = new_in(b, 1);
	sgipool_instance_scope(tracked_pool, &b->pool, other);

	if (IS_ERR(kept) || IS_ERR(other))
		return NULL;
	return no_free_ptr(kept);
}

static void leaving_a_scope_deletes(struct kunit *test)
{
	struct device_state *a = new_device(test, "dev-a", NULL);
	struct device_state *b = new_device(test, "dev-b", ARGS(.slab_flags = SLAB_HWCACHE_ALIGN));
	struct tracked *kept;

	fail_construction(2);
	KUNIT_EXPECT_NULL(test, build_in_scope(a, b));
	EXPECT_JOURNAL(test, "C0 F1 D0");
	kept = must(test, build_in_scope(a, b));
	EXPECT_JOURNAL(test, "C0 C1 D1");
	KUNIT_EXPECT_EQ(test, live(a), 1);
	KUNIT_EXPECT_EQ(test, live(b), 0);
	sgipool_instance_delete(tracked_pool, &a->pool, kept);
}

static void the_instance_is_evaluated_once(struct kunit *test)
{
	struct device_state *dev = new_device(test, "dev", NULL);
	struct device_state *devs[] = { dev, dev, dev };
	struct device_state **next = devs;
	struct tracked *obj = sgipool_instance_new(tracked_pool, &(*next++)->pool, GFP_KERNEL, 1);

	sgipool_instance_delete(tracked_pool, &(*next++)->pool, obj);
	KUNIT_EXPECT_EQ(test, next - devs, 2);
}

static void a_void_constructor_runs_once_per_object(struct kunit *test)
{
	struct pair *pair, *pairs, local;
	int next = 0;

	sgipool_kunit_create(test, line_pool);
	pair = must(test, sgipool_new(line_pool, GFP_KERNEL, next++));
	KUNIT_EXPECT_EQ(test, PTR_ERR(sgipool_new(line_pool, GFP_KERNEL, next++)), -ENOMEM);
	pairs = must(test, sgipool_new_array(line_pool, 2, GFP_KERNEL, next++));
	KUNIT_EXPECT_EQ(test, sgipool_construct(line_pool, &local, next++), 0);
	KUNIT_EXPECT_EQ(test, pair->second, 1);
	KUNIT_EXPECT_EQ(test, pairs[1].second, 3);
	KUNIT_EXPECT_EQ(test, local.second, 4);
	sgipool_delete_array(line_pool, pairs);
	sgipool_delete(line_pool, pair);
}

static void a_private_pool_needs_no_definition(struct kunit *test)
{
	sgipool_kunit_create(test, undefined_pool);
	sgipool_delete(undefined_pool, must(test, sgipool_new(undefined_pool, GFP_KERNEL)));
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "undefined_pool", "allocs"), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_has_its_own_name_limit_and_reserve),
	KUNIT_CASE(a_handler_finds_its_instance),
	KUNIT_CASE(destroy_waits_for_rcu_deletes),
	KUNIT_CASE(a_failed_create_leaves_nothing_to_destroy),
	KUNIT_CASE(leaving_a_scope_deletes),
	KUNIT_CASE(the_instance_is_evaluated_once),
	KUNIT_CASE(a_void_constructor_runs_once_per_object),
	KUNIT_CASE(a_private_pool_needs_no_definition),
	{}
};

SUITE("instance", cases);
