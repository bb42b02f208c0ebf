// SPDX-License-Identifier: GPL-2.0
/* A table that is full, and whose handler evicts entries by RCU. */

#include "support/errand.h"

#define LIMIT	MANY(1000)

/* A busy host can stretch any one wait, so a bound on time gets this many attempts. */
#define ATTEMPTS	5

struct entry {
	bool inserts;		/* its destructor allocates from the table */
	struct rcu_head rcu;
};

static void entry_dtor(struct entry *entry);

DECLARE_SGIPOOL(entries, struct entry, .dtor = entry_dtor);
DEFINE_SGIPOOL(entries, struct entry, .limit = LIMIT);

DECLARE_SGIPOOL(outsiders, struct entry, .dtor = entry_dtor);
DEFINE_SGIPOOL(outsiders, struct entry);

static struct {
	struct entry *entries[LIMIT];
	size_t count;
	void (*drop)(struct entry *entry);
	int evictions;
	/* Of the latest insertion. */
	bool inserted;
	unsigned long took;
} table;

/* Every destructor needs it. */
static DEFINE_MUTEX(table_lock);
static DECLARE_COMPLETION(dtor_inserted);

static bool insert(gfp_t gfp)
{
	unsigned long start = jiffies;
	struct entry *entry = sgipool_obj_zalloc(entries, gfp);

	table.took = jiffies - start;
	table.inserted = entry;
	if (entry)
		table.entries[table.count++] = entry;
	return entry;
}

static void entry_dtor(struct entry *entry)
{
	if (entry->inserts) {
		insert(GFP_KERNEL);
		complete(&dtor_inserted);
	}
	mutex_lock(&table_lock);
	mutex_unlock(&table_lock);
}

static void drop_by_delete(struct entry *entry)
{
	sgipool_delete_rcu(entries, entry, rcu);
}

static void drop_by_cache(struct entry *entry)
{
	sgipool_cache_free_rcu(sgipool_cache_of(entries), entry, rcu);
}

static void drop_by_front_end(struct entry *entry)
{
	sgipool_free_rcu(entry, rcu);
}

static bool evict(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	if (!table.count)
		return false;
	table.evictions++;
	table.drop(table.entries[--table.count]);
	return true;
}

static struct sgipool_oom_handler evictor = { .call = evict };

static void refill(struct kunit *test)
{
	sgipool_rcu_barrier();
	while (table.count < LIMIT)
		KUNIT_ASSERT_TRUE(test, insert(GFP_KERNEL));
	table.evictions = 0;
}

static void empty_table(void *unused)
{
	while (table.count)
		sgipool_obj_free(entries, table.entries[--table.count]);
}

static void full_table(struct kunit *test)
{
	sgipool_kunit_create(test, entries);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, empty_table, NULL), 0);
	sgipool_cache_set_oom_handler(sgipool_cache_of(entries), &evictor);
	table.drop = drop_by_delete;
	refill(test);
}

/* Each attempt starts with a full table, and one must return true. */
static void expect_once(struct kunit *test, bool (*attempt)(struct kunit *test))
{
	for (int i = 0; i < ATTEMPTS; i++) {
		refill(test);
		if (attempt(test))
			return;
	}
	KUNIT_FAIL(test, "%ps never held; the last call took %u ms\n", attempt,
		   jiffies_to_msecs(table.took));
}

static bool gets_what_it_evicted(struct kunit *test)
{
	if (!insert(GFP_KERNEL))
		KUNIT_EXPECT_GE_MSG(test, table.took, HZ / 2, "it gave up early");
	KUNIT_EXPECT_EQ_MSG(test, table.evictions, 1, "with %ps", table.drop);
	return table.inserted && table.took < HZ / 2;
}

static void a_sleeping_caller_evicts_one_and_waits(struct kunit *test)
{
	full_table(test);
	expect_once(test, gets_what_it_evicted);
	table.drop = drop_by_cache;
	expect_once(test, gets_what_it_evicted);
	/* The front end cannot tell which cache slab memory is from. */
	if (!bypass_mode) {
		table.drop = drop_by_front_end;
		expect_once(test, gets_what_it_evicted);
	}
}

static bool nofail_evicts_one(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, insert(GFP_KERNEL | __GFP_NOFAIL));
	return table.evictions == 1;
}

static void a_caller_that_cannot_fail_evicts_one(struct kunit *test)
{
	full_table(test);
	expect_once(test, nofail_evicts_one);
}

static bool bulk_of_five_with_room_for_two(struct kunit *test)
{
	struct sgipool_cache *cache = sgipool_cache_of(entries);
	void *objs[5];
	bool served;

	table.count -= 2;
	free_many(cache, (void **)table.entries + table.count, 2);
	served = sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 5, objs);
	KUNIT_EXPECT_EQ(test, table.evictions, 3);
	free_many(cache, objs, served ? 5 : 0);
	return served;
}

static void a_bulk_evicts_what_is_missing(struct kunit *test)
{
	full_table(test);
	expect_once(test, bulk_of_five_with_room_for_two);
}

static void insert_atomically(void *unused)
{
	insert(GFP_ATOMIC);
}

static void an_atomic_caller_evicts_at_most_one(struct kunit *test)
{
	full_table(test);
	for (int round = 1; round <= 3; round++) {
		int first;

		/* No eviction can arrive while we read. */
		rcu_read_lock();
		insert(GFP_ATOMIC);
		first = table.evictions;
		insert(GFP_NOWAIT);
		in_hard_interrupt(insert_atomically, NULL);
		rcu_read_unlock();
		KUNIT_EXPECT_EQ(test, first, round);
		KUNIT_EXPECT_EQ_MSG(test, table.evictions, round, "with one on its way");
		KUNIT_EXPECT_EQ(test, table.count, LIMIT - 1);

		sgipool_rcu_barrier();
		KUNIT_EXPECT_TRUE(test, insert(GFP_ATOMIC));
		KUNIT_EXPECT_EQ(test, table.evictions, round);
	}
}

static bool gives_up_after_a_second(struct kunit *test)
{
	scoped_guard(mutex, &table_lock)
		insert(GFP_KERNEL);
	KUNIT_EXPECT_FALSE(test, table.inserted);
	KUNIT_EXPECT_EQ(test, table.evictions, 1);
	KUNIT_EXPECT_GE(test, table.took, HZ / 2);
	return table.took < HZ + HZ / 4;
}

static void the_destructor_needs_the_callers_mutex(struct kunit *test)
{
	full_table(test);
	expect_once(test, gives_up_after_a_second);
	sgipool_rcu_barrier();
	table.evictions = 0;
	KUNIT_EXPECT_TRUE(test, insert(GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, table.evictions, 0);
}

static void insert_sleeping(void *unused)
{
	scoped_guard(mutex, &table_lock)
		insert(GFP_KERNEL);
}

static bool returns_when_killed(struct kunit *test)
{
	struct errand *errand = start_errand(test, insert_sleeping, NULL);
	bool waited = errand_blocks(errand);

	kill_errand(errand);
	KUNIT_ASSERT_TRUE(test, errand_ends(errand));
	KUNIT_EXPECT_FALSE(test, table.inserted);
	KUNIT_EXPECT_EQ(test, table.evictions, 1);
	return waited && table.took < HZ / 2;
}

static void the_wait_is_killable(struct kunit *test)
{
	full_table(test);
	expect_once(test, returns_when_killed);
}

/* With the mutex held, whatever the destructor evicts cannot arrive. */
static bool destructor_fails_at_once(struct kunit *test, struct entry *entry, bool outsider)
{
	entry->inserts = true;
	reinit_completion(&dtor_inserted);
	scoped_guard(mutex, &table_lock) {
		if (outsider)
			sgipool_delete_rcu(outsiders, entry, rcu);
		else
			sgipool_delete_rcu(entries, entry, rcu);
		KUNIT_EXPECT_GT(test, wait_for_completion_timeout(&dtor_inserted, PATIENCE), 0);
	}
	KUNIT_EXPECT_FALSE(test, table.inserted);
	KUNIT_EXPECT_LE(test, table.evictions, 1);
	return table.took < HZ / 2;
}

static bool own_destructor_does_not_wait(struct kunit *test)
{
	return destructor_fails_at_once(test, table.entries[--table.count], false);
}

static bool other_destructor_does_not_wait(struct kunit *test)
{
	return destructor_fails_at_once(test, must(test, sgipool_new(outsiders, GFP_KERNEL)), true);
}

static void a_destructor_never_waits(struct kunit *test)
{
	full_table(test);
	sgipool_kunit_create(test, outsiders);
	expect_once(test, own_destructor_does_not_wait);
	expect_once(test, other_destructor_does_not_wait);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_sleeping_caller_evicts_one_and_waits),
	KUNIT_CASE(a_caller_that_cannot_fail_evicts_one),
	KUNIT_CASE(a_bulk_evicts_what_is_missing),
	KUNIT_CASE(an_atomic_caller_evicts_at_most_one),
	KUNIT_CASE(the_destructor_needs_the_callers_mutex),
	KUNIT_CASE(the_wait_is_killable),
	KUNIT_CASE(a_destructor_never_waits),
	{}
};

SUITE("evict", cases);
