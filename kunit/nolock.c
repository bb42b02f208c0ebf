// SPDX-License-Identifier: GPL-2.0
/* The nolock calls. tests/anywhere and the torture test make them from NMIs and probes. */
#include <linux/delay.h>

#include "support/errand.h"

#define SIZE	56
#define SURE	32	/* without a reserve */
#define COUNT	MANY(3000)

#define NOLOCK(...)	ARGS(.flags = SGIPOOL_NOLOCK, __VA_ARGS__)

static DEFINE_RAW_SPINLOCK(raw_lock);

/* With interrupts off, no refill can come between the calls. */
static noinline size_t grab(struct sgipool_cache *cache, void **objs, size_t most)
{
	size_t n = 0;

	guard(raw_spinlock_irqsave)(&raw_lock);
	while (n < most && (objs[n] = sgipool_cache_alloc_nolock(cache, 0)))
		n++;
	return n;
}

static noinline void drop(struct sgipool_cache *cache, void **objs, size_t n)
{
	guard(raw_spinlock_irqsave)(&raw_lock);
	while (n--)
		sgipool_cache_free_nolock(cache, objs[n]);
}

/* Waits for as many refills as it takes. */
static void **grab_patiently(struct kunit *test, struct sgipool_cache *cache, size_t n)
{
	void **objs = zeroed(test, n, sizeof(*objs));
	unsigned long end = jiffies + PATIENCE;
	size_t done = 0;

	while ((done += grab(cache, objs + done, n - done)) < n && time_before(jiffies, end))
		schedule_timeout_uninterruptible(1);
	KUNIT_ASSERT_EQ(test, done, n);
	return objs;
}

static void check_sure(struct kunit *test, struct sgipool_cache *cache, size_t sure)
{
	void **objs = zeroed(test, sure, sizeof(*objs));
	size_t got = 0;

	/* Each round starts where the last left its objects, and a shrink takes all that it can. */
	for (int round = 0; round < 6; round++) {
		move_to_cpu(round % num_online_cpus());
		got = grab(cache, objs, sure);
		KUNIT_EXPECT_EQ_MSG(test, got, sure, "in round %d", round);
		expect_apart(test, objs, got, SIZE);
		drop(cache, objs, got);
		sgipool_cache_shrink(cache);
	}
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
}

static void the_reserve_is_sure_to_succeed(struct kunit *test)
{
	check_sure(test, subject(test, SIZE, NOLOCK()), SURE);
	check_sure(test, subject(test, SIZE, NOLOCK(.reserve = MANY(1000))), MANY(1000));
	check_sure(test, subject(test, SGIPOOL_MAX_POOLED_SIZE, NOLOCK(.reserve = 40)), 40);
}

static void a_refill_follows_a_failure(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void **objs = grab_patiently(test, cache, COUNT);

	KUNIT_EXPECT_GT(test, subject_cell(test, "no_memory"), 0);
	expect_apart(test, objs, COUNT, SIZE);
	drop(cache, objs, COUNT);
}

/* Gives the background up to two seconds to make @condition true. */
#define EXPECT_SOON(test, condition)					\
do {									\
	int ms = 0;							\
									\
	for (; ms < 2000 && !(condition); ms += 20)			\
		msleep(20);						\
	KUNIT_EXPECT_LT_MSG(test, ms, 2000, "%s", #condition);		\
} while (0)

static int miscounts(struct sgipool_cache *cache, size_t live)
{
	unsigned long end = jiffies + 2;
	int wrong = 0;

	do {
		wrong += sgipool_cache_live(cache) != live;
		cond_resched();
	} while (time_before(jiffies, end));
	return wrong;
}

/* Each burst is too large for an irq_work, so the worker moves objects while we count. */
static void the_count_is_exact_beside_the_background(struct kunit *test)
{
	const size_t burst = MANY(3000);
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK(.reserve = burst));
	void **objs = zeroed(test, burst, sizeof(*objs));
	int wrong = 0;

	for (int round = 0; round < 20; round++) {
		size_t got = grab(cache, objs, burst);

		wrong += miscounts(cache, got);
		drop(cache, objs, got);
		wrong += miscounts(cache, 0);
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static long pages_after_shrink(struct kunit *test, struct sgipool_cache *cache)
{
	sgipool_cache_shrink(cache);
	return subject_cell(test, "pages");
}

static void either_call_pairs_with_an_ordinary_one(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void **plain = alloc_many(test, cache, COUNT), **others = grab_patiently(test, cache, 100);

	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), COUNT + 100);
	move_to_cpu(num_online_cpus() - 1);
	drop(cache, plain, COUNT);
	free_many(cache, others, 100);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), 0);
	expect_valid(test, cache);
	EXPECT_SOON(test, subject_cell(test, "allocs") == COUNT + 100);
	EXPECT_SOON(test, pages_after_shrink(test, cache) <= SURE + 1);
}

/* Each burst overflows the CPU's list, and with interrupts off the background never runs. */
static void deferred_frees_are_reused_before_new_pages(struct kunit *test)
{
	const size_t burst = 600, bursts = 15;
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void **objs = alloc_many(test, cache, burst);
	long needed = subject_cell(test, "pages");
	size_t got = burst;

	scoped_guard(irqsave) {
		for (size_t i = 1; i < bursts && got == burst; i++) {
			drop(cache, objs, got);
			got = take_all(cache, GFP_ATOMIC, objs, burst);
		}
	}
	KUNIT_EXPECT_LE(test, subject_cell(test, "pages"), 3 * needed);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(cache), burst);
	EXPECT_SOON(test, subject_cell(test, "allocs") == bursts * burst);
	expect_apart(test, objs, got, SIZE);
	free_many(cache, objs, got);
	expect_valid(test, cache);
}

static void a_destroy_finishes_deferred_frees(struct kunit *test)
{
	struct sgipool_cache *cache = must(test, sgipool_cache_create(SUBJECT, SIZE, NOLOCK()));

	drop(cache, alloc_many(test, cache, COUNT), COUNT);
	KUNIT_EXPECT_EQ(test, count_reports(test, sgipool_cache_destroy(cache), "leak"), 0);
}

static void mark(void *obj)
{
	memset(obj, 0x5a, SIZE);
}

static void objects_are_zeroed_or_keep_their_state(struct kunit *test)
{
	struct sgipool_cache *plain = subject(test, SIZE, NOLOCK());
	struct sgipool_cache *once = subject(test, SIZE, NOLOCK(.init_once = mark));
	void **objs = alloc_many(test, once, 600);

	for (int i = 0; i < 100; i++) {
		void *obj = must(test, sgipool_cache_alloc_nolock(plain, __GFP_ZERO));

		KUNIT_EXPECT_TRUE(test, is_filled(obj, 0, SIZE));
		mark(obj);
		sgipool_cache_free_nolock(plain, obj);
	}
	drop(once, objs, 600);
	objs = grab_patiently(test, once, 600);
	for (int i = 0; i < 600; i++)
		KUNIT_EXPECT_TRUE(test, is_filled(objs[i], 0x5a, SIZE));
	drop(once, objs, 600);
}

static void wait_for_room(void *cache)
{
	sgipool_cache_free(cache, sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_NOFAIL));
}

static void the_limit_is_exact_and_a_free_wakes_a_waiter(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK(.limit = 200));
	void **objs = grab_patiently(test, cache, 200), *more[10];
	struct errand *waiter;

	KUNIT_EXPECT_EQ(test, grab(cache, more, 1), 0);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "over_limit"), 1);
	waiter = start_errand(test, wait_for_room, cache);
	KUNIT_EXPECT_TRUE(test, errand_blocks(waiter));
	drop(cache, objs + 199, 1);
	KUNIT_EXPECT_TRUE(test, errand_ends(waiter));

	sgipool_cache_set_limit(cache, 0);
	drop(cache, objs + 100, 99);
	sgipool_cache_set_limit(cache, 107);
	KUNIT_ASSERT_EQ(test, take_all(cache, GFP_KERNEL, more, 10), 7);
	drop(cache, more, 7);
	drop(cache, objs, 100);
}

static void a_failure_can_be_injected(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void *objs[5];

	sgipool_fail_nth(cache, 3);
	KUNIT_ASSERT_EQ(test, grab(cache, objs, 5), 2);
	KUNIT_ASSERT_EQ(test, grab(cache, objs + 2, 3), 3);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "injected"), 1);
	drop(cache, objs, 5);
}

static void guard_names_the_caller_and_its_mistakes(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void *obj;

	write_file(test, TABLES "guard", SUBJECT " 1");
	KUNIT_ASSERT_EQ(test, grab(cache, &obj, 1), 1);
	KUNIT_EXPECT_STREQ(test, cell_text(test, "holders", SUBJECT, "function"), "grab");
	((char *)obj)[SIZE] = 1;
	EXPECT_REPORT(test, sgipool_cache_free_nolock(cache, obj), SUBJECT, "overflow");
	EXPECT_REPORT(test, sgipool_cache_free_nolock(cache, obj), SUBJECT, "double free");
	KUNIT_EXPECT_EQ(test, count_rows(test, "holders", SUBJECT), 0);
}

static void a_sample_leaves_the_profile(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	void *obj;

	need_fast_paths(test);
	override_file(test, PARAMETERS "sample_ms", "60000");
	obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, count_rows(test, "profile", SUBJECT), 1);
	drop(cache, &obj, 1);
	EXPECT_SOON(test, !count_rows(test, "profile", SUBJECT));
	expect_valid(test, cache);
}

static void mistakes_are_reported_and_ignored(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NOLOCK());
	struct sgipool_cache *plain = sgipool_kunit_cache_create(test, "plain", SIZE, NULL);
	void *obj = must(test, sgipool_cache_alloc(plain, GFP_KERNEL)), *twice[2];

	EXPECT_REPORT(test, twice[0] = sgipool_cache_alloc_nolock(plain, 0), "plain", "wrong call",
		      "SGIPOOL_NOLOCK");
	KUNIT_EXPECT_NULL(test, twice[0]);
	EXPECT_REPORT(test, sgipool_cache_free_nolock(plain, obj), "plain", "wrong call");
	EXPECT_REPORT(test, sgipool_cache_free_nolock(cache, obj), SUBJECT, "wrong cache");
	sgipool_cache_free(plain, obj);
	sgipool_cache_free_nolock(NULL, NULL);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc_nolock(cache, __GFP_ACCOUNT));

	KUNIT_ASSERT_EQ(test, grab(cache, twice, 1), 1);
	twice[1] = twice[0];
	EXPECT_REPORT(test, drop(cache, twice, 2), SUBJECT, "double free");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_reserve_is_sure_to_succeed),
	KUNIT_CASE(a_refill_follows_a_failure),
	KUNIT_CASE(the_count_is_exact_beside_the_background),
	KUNIT_CASE(either_call_pairs_with_an_ordinary_one),
	KUNIT_CASE(deferred_frees_are_reused_before_new_pages),
	KUNIT_CASE(a_destroy_finishes_deferred_frees),
	KUNIT_CASE(objects_are_zeroed_or_keep_their_state),
	KUNIT_CASE(the_limit_is_exact_and_a_free_wakes_a_waiter),
	KUNIT_CASE(a_failure_can_be_injected),
	KUNIT_CASE(guard_names_the_caller_and_its_mistakes),
	KUNIT_CASE(a_sample_leaves_the_profile),
	KUNIT_CASE(mistakes_are_reported_and_ignored),
	{}
};

SUITE("nolock", cases);
