// SPDX-License-Identifier: GPL-2.0
/* Frees that wait for an RCU grace period, and type-safe caches. */

#include <linux/delay.h>

#include "support/tracked.h"

#define IN_FLIGHT	MANY(10000)

struct item {
	unsigned long value;
	struct rcu_head rcu;
};

struct far_item {
	char bytes[6000];
	struct rcu_head rcu;
};

/* Stays in a read-side section while interrupts, and another CPU, get time to err. */
static bool reader_sees(const struct item *item, unsigned long value)
{
	mdelay(30);
	return READ_ONCE(item->value) == value;
}

static void readers_keep_the_object(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, sizeof(struct item), ARGS(.limit = 1));
	struct item *obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	struct item *p = must(test, sgipool_alloc(sizeof(*p), GFP_KERNEL));
	bool intact;
	void *early;

	obj->value = 1;
	p->value = 2;
	rcu_read_lock();
	sgipool_cache_free_rcu(cache, obj, rcu);
	sgipool_free_rcu(p, rcu);
	intact = reader_sees(obj, 1) && reader_sees(p, 2);
	early = sgipool_cache_alloc(cache, GFP_ATOMIC);
	rcu_read_unlock();

	KUNIT_EXPECT_TRUE(test, intact);
	KUNIT_EXPECT_NULL_MSG(test, early, "the object stopped counting as live");
	sgipool_rcu_barrier();
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
	KUNIT_EXPECT_EQ(test, total(test, "classes", "live"), 0);
}

/* A reader shows only a free that happens to run beside it, so ask RCU itself too. */
static void a_grace_period_comes_first(struct kunit *test)
{
	struct item *p = must(test, sgipool_alloc(sizeof(*p), GFP_KERNEL));
	unsigned long before;

	rcu_barrier();
	before = get_state_synchronize_rcu();
	sgipool_free_rcu(p, rcu);
	sgipool_rcu_barrier();
	KUNIT_EXPECT_TRUE(test, poll_state_synchronize_rcu(before));
}

static void frees_come_without_a_barrier(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, sizeof(struct item), NULL);
	struct item **objs = (struct item **)alloc_many(test, cache, 2);

	for (int i = 0; i < 2; i++) {
		unsigned long deadline = jiffies + 10 * HZ;

		sgipool_cache_free_rcu(cache, objs[i], rcu);
		while (sgipool_cache_live(cache) > 1 - i && time_before(jiffies, deadline))
			msleep(20);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 1 - i);
	}
}

static int free_every_kind(void *data)
{
	struct sgipool_cache **caches = data;
	struct item *small = sgipool_alloc(sizeof(*small), GFP_KERNEL);
	struct item *charged = sgipool_cache_alloc(caches[0], GFP_KERNEL_ACCOUNT);
	struct far_item *large = sgipool_alloc(sizeof(*large), GFP_KERNEL);
	struct far_item *backed = sgipool_cache_alloc(caches[1], GFP_KERNEL);

	sgipool_free_rcu(small, rcu);
	sgipool_free_rcu(large, rcu);
	sgipool_cache_free_rcu(caches[0], charged, rcu);
	sgipool_cache_free_rcu(caches[1], backed, rcu);
	return 0;
}

static void takes_slab_memory_and_null(struct kunit *test)
{
	struct sgipool_cache *caches[] = {
		subject(test, sizeof(struct item), NULL),
		subject(test, sizeof(struct far_item), NULL),
	};

	KUNIT_EXPECT_EQ(test, sgipool_kunit_fail_each(test, free_every_kind, caches), 4);
}

static void destroy_waits_for_frees_in_flight(struct kunit *test)
{
	for (size_t size = sizeof(struct item); size < 1000; size += 600) {
		struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, size,
			ARGS(.flags = size > 600 ? SGIPOOL_SLAB : 0)));
		struct item **objs = (struct item **)alloc_many(test, cache, IN_FLIGHT);
		u64 since = log_position();

		for (size_t i = 0; i < IN_FLIGHT; i++)
			sgipool_cache_free_rcu(cache, objs[i], rcu);
		sgipool_cache_destroy(cache);
		KUNIT_EXPECT_FALSE(test, sgipool_owns(objs[IN_FLIGHT - 1]));
		rcu_barrier();
		KUNIT_EXPECT_EQ(test, count_lines(since, "", WORDS("leak")), 0);
	}
}

static void free_from_interrupt(void *obj)
{
	sgipool_delete_rcu(tracked_pool, obj, rcu);
}

static void delete_destructs_after_the_grace_period(struct kunit *test)
{
	struct tracked *obj;
	bool early;

	start_tracking(test);
	obj = must(test, sgipool_new(tracked_pool, GFP_KERNEL, 1));
	EXPECT_JOURNAL(test, "C1");
	rcu_read_lock();
	in_hard_interrupt(free_from_interrupt, obj);
	mdelay(30);
	early = *journal();
	rcu_read_unlock();
	KUNIT_EXPECT_FALSE(test, early);

	sgipool_delete_rcu(tracked_pool, NULL, rcu);
	sgipool_delete_rcu(tracked_pool, ERR_PTR(-ENOMEM), rcu);
	sgipool_rcu_barrier();
	EXPECT_JOURNAL(test, "D1");
	KUNIT_EXPECT_EQ(test, cell(test, "caches", "tracked_pool", "live"), 0);
}

struct link {
	struct link *next;
	struct rcu_head rcu;
};

static void link_dtor(struct link *link);

DECLARE_SGIPOOL(link_pool, struct link, .dtor = link_dtor);
DEFINE_SGIPOOL(link_pool, struct link);

static int links_destructed;

static void link_dtor(struct link *link)
{
	might_sleep();
	links_destructed++;
	sgipool_delete_rcu(link_pool, link->next, rcu);
}

static void destroy_waits_for_frees_that_destructors_add(struct kunit *test)
{
	struct link *head = NULL;

	KUNIT_ASSERT_EQ(test, sgipool_create(link_pool), 0);
	for (int i = 0; i < 4; i++) {
		struct link *link = must(test, sgipool_new(link_pool, GFP_KERNEL));

		link->next = head;
		head = link;
	}
	links_destructed = 0;
	sgipool_delete_rcu(link_pool, head, rcu);
	sgipool_destroy(link_pool);
	KUNIT_EXPECT_EQ(test, links_destructed, 4);
}

static void type_safe_memory_outlasts_readers(struct kunit *test)
{
	const size_t n = MANY(3000);

	for (unsigned long reserve = 0; reserve <= 10; reserve += 10) {
		struct sgipool_cache *cache = subject(test, sizeof(struct item),
			ARGS(.flags = SGIPOOL_TYPESAFE_BY_RCU | SGIPOOL_GUARD, .reserve = reserve));
		struct item **objs = (struct item **)alloc_many(test, cache, n);
		size_t changed = 0;

		for (size_t i = 0; i < n; i++)
			objs[i]->value = i;
		rcu_read_lock();
		free_many(cache, (void **)objs, n);
		/* Any page that went back too soon is likely to be among these. */
		for (int i = 0; i < 100; i++)
			free_page(get_zeroed_page(GFP_ATOMIC));
		for (size_t i = 0; i < n; i++)
			changed += READ_ONCE(objs[i]->value) != i;
		rcu_read_unlock();
		KUNIT_EXPECT_EQ(test, changed, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(readers_keep_the_object),
	KUNIT_CASE(a_grace_period_comes_first),
	KUNIT_CASE(frees_come_without_a_barrier),
	KUNIT_CASE(takes_slab_memory_and_null),
	KUNIT_CASE(destroy_waits_for_frees_in_flight),
	KUNIT_CASE(delete_destructs_after_the_grace_period),
	KUNIT_CASE(destroy_waits_for_frees_that_destructors_add),
	KUNIT_CASE(type_safe_memory_outlasts_readers),
	{}
};

SUITE("rcu", cases);
