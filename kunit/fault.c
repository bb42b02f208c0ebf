// SPDX-License-Identifier: GPL-2.0
/* Fault injection: by a call, from debugfs, and for one watched task. */

#include "support/support.h"

#define FAIL	TABLES "fail"

/* Makes eight allocations, of many kinds. Bit n of the result says that the n-th failed. */
static unsigned int failures(struct sgipool_cache *cache)
{
	unsigned int failed = 0;

	for (int nth = 1; nth <= 8; nth++) {
		gfp_t gfp = nth % 4 ? GFP_KERNEL : GFP_KERNEL_ACCOUNT;
		void *p = cache ? sgipool_cache_alloc(cache, gfp) : sgipool_alloc(nth * 24, gfp);

		failed |= !p << nth;
		if (cache)
			sgipool_cache_free(cache, p);
		else
			sgipool_free(p);
	}
	return failed;
}

static void exactly_the_nth_fails(struct kunit *test)
{
	struct sgipool_cache *targets[] = {
		subject(test, 64, NULL), subject(test, 1000, ON_SLAB()),
		subject(test, 64, ARGS(.reserve = 10, .limit = 10)), NULL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		for (int nth = 1; nth <= 8; nth++) {
			sgipool_fail_nth(targets[i], nth);
			KUNIT_EXPECT_EQ(test, failures(targets[(i + 1) % ARRAY_SIZE(targets)]), 0);
			KUNIT_EXPECT_EQ(test, failures(targets[i]), BIT(nth));
			KUNIT_EXPECT_EQ(test, failures(targets[i]), 0);
		}
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 8);
}

static void zero_disarms_and_the_fast_path_returns(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;
	struct __sgipool_list __percpu *list = entry->push_to, *class = __sgipool_class_lists[0];

	for (int fires = 0; fires < 2; fires++) {
		sgipool_fail_nth(cache, 3);
		sgipool_fail_nth(NULL, 3);
		if (!fires) {
			sgipool_fail_nth(cache, 0);
			sgipool_fail_nth(NULL, 0);
		}
		KUNIT_EXPECT_EQ(test, failures(cache), fires << 3);
		KUNIT_EXPECT_EQ(test, failures(NULL), fires << 3);
		KUNIT_EXPECT_TRUE(test, entry->push_to == list);
		KUNIT_EXPECT_TRUE(test, __sgipool_class_lists[0] == class);
	}
	expect_whole(test, cache, SUBJECT);
}

static void nofail_is_not_counted(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void *obj;

	sgipool_fail_nth(cache, 1);
	obj = sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
	sgipool_cache_free(cache, must(test, obj));
	KUNIT_EXPECT_EQ(test, failures(cache), BIT(1));
}

static void bulk_fails_as_a_whole(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, NULL);
	void *objs[8];

	churn(test, cache, 20);
	sgipool_fail_nth(cache, 1);
	KUNIT_EXPECT_FALSE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 8, objs));
	expect_whole(test, cache, SUBJECT);
}

static void armed_from_debugfs(struct kunit *test)
{
	struct sgipool_cache *cache = sgipool_kunit_cache_create(test, "two words", 64, NULL);

	write_file(test, FAIL, "two\\040words 11\n");
	write_file(test, FAIL, "class:* 7");
	KUNIT_EXPECT_EQ(test, cell(test, "fail", "class:*", "countdown"), 7);
	KUNIT_EXPECT_EQ(test, failures(NULL), BIT(7));
	KUNIT_EXPECT_EQ(test, failures(cache), 0);
	KUNIT_EXPECT_EQ(test, cell(test, "fail", "two\\040words", "countdown"), 3);
	KUNIT_EXPECT_EQ(test, failures(cache), BIT(3));
	KUNIT_EXPECT_EQ(test, total(test, "fail", "countdown"), 0);

	write_file(test, FAIL, "class:* 1");
	write_file(test, FAIL, "class:* 0");
	KUNIT_EXPECT_EQ(test, failures(NULL), 0);
}

static void debugfs_refuses_bad_input(struct kunit *test)
{
	static const char *const malformed[] = {
		"\n", SUBJECT, SUBJECT " ", SUBJECT " x", SUBJECT " -1", SUBJECT " 1 2",
		SUBJECT " 99999999999999999999999",
	};
	char *endless = memset(zeroed(test, 9000, 1), 'x', 8999);

	subject(test, 64, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		KUNIT_EXPECT_LT_MSG(test, try_write_file(test, FAIL, malformed[i]), 0, "'%s'",
				    malformed[i]);
	KUNIT_EXPECT_EQ(test, try_write_file(test, FAIL, "nobody 1"), -ENOENT);
	KUNIT_EXPECT_LT(test, try_write_file(test, FAIL, endless), 0);
	KUNIT_EXPECT_EQ(test, total(test, "fail", "countdown"), 0);
}

struct watched {
	struct sgipool_cache *cache;
	void *kept[3];
	unsigned int failed, failed_elsewhere;
	int nested;
};

static void allocate_elsewhere(void *data)
{
	struct watched *watched = data;

	watched->failed_elsewhere |= failures(watched->cache);
	sgipool_free(watched->kept[0]);
}

static void allocate_in_interrupt(void *data)
{
	struct watched *watched = data;

	watched->kept[2] = sgipool_alloc(8, GFP_ATOMIC);
}

static noinline void watched_work(void *data)
{
	struct watched *watched = data;
	struct sgipool_watch inner = {};

	watched->kept[0] = sgipool_alloc(8, GFP_KERNEL);
	watched->kept[1] = sgipool_alloc(300, GFP_KERNEL);
	in_other_task(allocate_elsewhere, watched);
	in_hard_interrupt(allocate_in_interrupt, watched);
	watched->failed = failures(watched->cache);
	watched->nested = sgipool_watch(&inner, allocate_elsewhere, watched);
}

static void watch_follows_one_task(struct kunit *test)
{
	struct watched watched = { .cache = subject(test, 64, NULL) };
	struct sgipool_watch watch = { .fail_nth = 4 };
	char caller[128];

	churn(test, watched.cache, 20);
	KUNIT_ASSERT_EQ(test, sgipool_watch(&watch, watched_work, &watched), 0);
	KUNIT_EXPECT_EQ(test, watched.failed, BIT(2));
	KUNIT_EXPECT_EQ(test, watched.failed_elsewhere, 0);
	KUNIT_EXPECT_EQ(test, watched.nested, -EBUSY);
	KUNIT_EXPECT_EQ(test, watch.allocs, 10);
	KUNIT_EXPECT_EQ(test, watch.leaks, 1);
	KUNIT_EXPECT_EQ(test, watch.leak_size, 300);
	snprintf(caller, sizeof(caller), "%ps", (void *)watch.leak_caller);
	KUNIT_EXPECT_TRUE_MSG(test, strstarts(caller, "watched_work"), "%s", caller);
	sgipool_free(watched.kept[1]);
	sgipool_free(must(test, watched.kept[2]));
	expect_whole(test, watched.cache, SUBJECT);
}

static void allocate_in_a_shortage(void *cache)
{
	set_shortage(true);
	sgipool_cache_free(cache, sgipool_cache_alloc(cache, GFP_KERNEL));
	set_shortage(false);
}

static void watch_admits_a_lost_record(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 64, ARGS(.reserve = 1));
	struct sgipool_watch watch = {};

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	KUNIT_EXPECT_EQ(test, sgipool_watch(&watch, allocate_in_a_shortage, cache), -ENOMEM);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(exactly_the_nth_fails),
	KUNIT_CASE(zero_disarms_and_the_fast_path_returns),
	KUNIT_CASE(nofail_is_not_counted),
	KUNIT_CASE(bulk_fails_as_a_whole),
	KUNIT_CASE(armed_from_debugfs),
	KUNIT_CASE(debugfs_refuses_bad_input),
	KUNIT_CASE(watch_follows_one_task),
	KUNIT_CASE(watch_admits_a_lost_record),
	{}
};

SUITE("fault", cases);
