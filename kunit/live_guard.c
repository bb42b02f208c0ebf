// SPDX-License-Identifier: GPL-2.0
/* Switching guard while objects are live. */

#include <linux/cpu.h>
#include <linux/debug_locks.h>

#include "support/ways.h"

#define SIZE	64
#define GUARD	TABLES "guard"

static bool is_listed(struct kunit *test, const char *name)
{
	return count_rows(test, "guard", name);
}

static void switch_with_objects_live(struct kunit *test, unsigned long reserve)
{
	struct sgipool_cache *cache = subject(test, SIZE, ARGS(.reserve = reserve));
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache, before = *entry;
	void **plain = alloc_many(test, cache, 300), **guarded;

	write_file(test, GUARD, SUBJECT " 1\n");
	KUNIT_EXPECT_TRUE(test, is_listed(test, SUBJECT));
	KUNIT_EXPECT_STREQ(test, cell_text(test, "caches", SUBJECT, "backing"), "guard");
	guarded = alloc_many(test, cache, MANY(300));
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 300 + MANY(300));
	KUNIT_EXPECT_EQ(test, cell(test, "holders", SUBJECT, "live"), MANY(300));
	free_many(cache, plain, 150);

	write_file(test, GUARD, SUBJECT " 0");
	KUNIT_EXPECT_FALSE(test, is_listed(test, SUBJECT));
	KUNIT_EXPECT_TRUE(test, entry->push_to == before.push_to &&
			  entry->pop_from == before.pop_from && !entry->check_deletes);
	free_many(cache, plain + 150, 150);
	*(char *)(guarded[0] + SIZE) = 0;
	EXPECT_REPORT(test, free_many(cache, guarded, MANY(300)), "overflow", SUBJECT);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
}

static void guarded_and_plain_objects_are_live_at_once(struct kunit *test)
{
	need_fast_paths(test);
	switch_with_objects_live(test, 0);
}

static void a_cache_with_a_reserve_is_switched(struct kunit *test)
{
	need_fast_paths(test);
	switch_with_objects_live(test, 10);
}

static void the_parameter_covers_old_and_new_caches(struct kunit *test)
{
	need_fast_paths(test);
	subject(test, SIZE, NULL);
	sgipool_kunit_cache_create(test, "asked", SIZE, ARGS(.flags = SGIPOOL_GUARD));
	override_file(test, PARAMETERS "guard", "1");
	sgipool_kunit_cache_create(test, "later", SIZE, NULL);
	KUNIT_EXPECT_TRUE(test, is_listed(test, SUBJECT) && is_listed(test, "later") &&
			  is_listed(test, "class:*") && is_listed(test, "class:128"));

	write_file(test, PARAMETERS "guard", "0");
	KUNIT_EXPECT_EQ(test, read_table(test, "guard").rows, 2);
	KUNIT_EXPECT_TRUE(test, is_listed(test, "asked"));
}

static void the_front_end_has_one_switch(struct kunit *test)
{
	struct __sgipool_list __percpu *before = __sgipool_class_lists[2];
	char *p;

	need_fast_paths(test);
	subject(test, SIZE, NULL);
	write_file(test, GUARD, "class:* 1");
	KUNIT_EXPECT_FALSE(test, is_listed(test, SUBJECT));
	p = opaque(sgipool_alloc(20, GFP_KERNEL));
	write_file(test, GUARD, "class:* 0");
	KUNIT_EXPECT_TRUE(test, __sgipool_class_lists[2] == before);
	((char *)must(test, p))[20] = 0;
	EXPECT_REPORT(test, sgipool_free(p), "overflow", "class:24");
}

/* An array is none the worse for any switching between its birth and its death. */
static void arrays_outlive_a_switch(struct kunit *test)
{
	need_fast_paths(test);
	for (size_t n = 1; n <= 100; n += 99) {
		for (unsigned int states = 0; states < 8; states++) {
			struct victim *array;

			write_file(test, GUARD, states & 1 ? "class:* 1" : "class:* 0");
			array = sgipool_new_array(victims, n, GFP_KERNEL);
			write_file(test, GUARD, states & 2 ? "class:* 1" : "class:* 0");
			write_file(test, GUARD, states & 4 ? "class:* 1" : "class:* 0");
			atomic_set(&victims_destructed, 0);
			if (states == 7)
				EXPECT_REPORT(test, sgipool_free(array), "array mismatch");
			sgipool_delete_array(victims, array);
			KUNIT_EXPECT_EQ(test, atomic_read(&victims_destructed), n);
		}
	}
	write_file(test, GUARD, "class:* 0");
}

static void a_second_delete_runs_no_destructor(struct kunit *test)
{
	struct victim *victim;

	need_fast_paths(test);
	configure_victims(ARGS());
	sgipool_kunit_create(test, victims);
	write_file(test, GUARD, "victims 1");
	victim = sgipool_new(victims, GFP_KERNEL);
	atomic_set(&victims_destructed, 0);
	sgipool_delete(victims, victim);
	EXPECT_REPORT(test, sgipool_delete(victims, victim), "double free");
	KUNIT_EXPECT_EQ(test, atomic_read(&victims_destructed), 1);
}

/* A client may call the barrier with a lock that reclaim takes, or with hotplug held off. */
static void a_barrier_never_waits_for_a_new_heap(struct kunit *test)
{
	need_fast_paths(test);
	if (!IS_ENABLED(CONFIG_PROVE_LOCKING))
		kunit_skip(test, "needs CONFIG_PROVE_LOCKING");
	subject(test, SIZE, NULL);
	write_file(test, GUARD, SUBJECT " 1");
	override_file(test, PARAMETERS "sample_ms", "60000");
	sgipool_kunit_cache_create(test, "sampled", SIZE, NULL);

	cpus_read_lock();
	fs_reclaim_acquire(GFP_KERNEL);
	sgipool_rcu_barrier();
	fs_reclaim_release(GFP_KERNEL);
	cpus_read_unlock();
	KUNIT_EXPECT_TRUE(test, debug_locks);
}

static void a_sample_without_memory_is_a_plain_object(struct kunit *test)
{
	struct sgipool_cache *cache;
	void *obj = NULL, *pin;

	need_fast_paths(test);
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	cache = subject(test, SIZE, NULL);
	/* This pins a page with free objects. */
	pin = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	override_file(test, PARAMETERS "sample_ms", "60000");
	KUNIT_EXPECT_EQ(test, take_all_in_a_shortage(cache, GFP_NOWAIT | __GFP_NOWARN, &obj, 1), 1);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 0);
	sgipool_cache_free(cache, obj);
	sgipool_cache_free(cache, pin);
}

static void bad_input_changes_nothing(struct kunit *test)
{
	static const char *const bad[] = {
		SUBJECT, SUBJECT " 2", SUBJECT " -1", SUBJECT " 1 1", " "
	};

	subject(test, SIZE, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, try_write_file(test, GUARD, bad[i]), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_write_file(test, GUARD, "nobody 1"), -ENOENT);
	KUNIT_EXPECT_EQ(test, try_write_file(test, PARAMETERS "guard", "maybe"), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_write_file(test, PARAMETERS "sample_ms", "-1"), -EINVAL);
	if (bypass_mode)
		EXPECT_REPORT(test, try_write_file(test, PARAMETERS "guard", "1"), "bypass");
	KUNIT_EXPECT_EQ(test, is_listed(test, SUBJECT), guard_mode);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(guarded_and_plain_objects_are_live_at_once),
	KUNIT_CASE(a_cache_with_a_reserve_is_switched),
	KUNIT_CASE(the_parameter_covers_old_and_new_caches),
	KUNIT_CASE(the_front_end_has_one_switch),
	KUNIT_CASE(arrays_outlive_a_switch),
	KUNIT_CASE(a_second_delete_runs_no_destructor),
	KUNIT_CASE(a_barrier_never_waits_for_a_new_heap),
	KUNIT_CASE(a_sample_without_memory_is_a_plain_object),
	KUNIT_CASE(bad_input_changes_nothing),
	{}
};

SUITE("live_guard", cases);
