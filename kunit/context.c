// SPDX-License-Identifier: GPL-2.0
/* Interrupts, and more than one CPU, at the worst moments. */

#include <linux/workqueue.h>

#include "support/support.h"

#define COUNT	MANY(1200)
#define SIZE	56

struct job {
	struct sgipool_cache *cache;
	void *objs[2 * COUNT];	/* the cache's, then the front end's */
	bool hardirq, softirq, irqs_off;
};

static struct job *new_job(struct kunit *test, const struct sgipool_cache_args *args)
{
	struct job *job = zeroed(test, 1, sizeof(*job));

	job->cache = subject(test, SIZE, args);
	return job;
}

static void alloc_all(void *data)
{
	struct job *job = data;

	for (size_t i = 0; i < COUNT; i++) {
		job->objs[i] = sgipool_cache_zalloc(job->cache, GFP_ATOMIC);
		job->objs[COUNT + i] = sgipool_zalloc(SIZE, GFP_ATOMIC);
	}
	job->hardirq = in_hardirq();
	job->softirq = in_serving_softirq();
	job->irqs_off = irqs_disabled();
}

static void free_all(void *data)
{
	struct job *job = data;

	free_many(job->cache, job->objs, COUNT);
	for (size_t i = COUNT; i < 2 * COUNT; i++)
		sgipool_free(job->objs[i]);
}

static void check_all(struct kunit *test, struct job *job)
{
	void **copy = zeroed(test, 1, sizeof(job->objs));
	size_t dirty = 0;

	for (size_t i = 0; i < ARRAY_SIZE(job->objs); i++) {
		copy[i] = must(test, job->objs[i]);
		dirty += !is_filled(copy[i], 0, SIZE);
		memset(copy[i], 0xff, SIZE);
	}
	KUNIT_EXPECT_EQ(test, dirty, 0);
	KUNIT_EXPECT_EQ(test, sgipool_cache_live(job->cache), COUNT);
	expect_apart(test, copy, ARRAY_SIZE(job->objs), SIZE);
}

/* From an empty cache through refills and spills, with a task at the other end or not. */
static struct job *check_context(struct kunit *test, void (*run)(void (*fn)(void *), void *))
{
	struct job *job = new_job(test, NULL);

	alloc_all(job);
	run(free_all, job);
	sgipool_cache_shrink(job->cache);
	run(alloc_all, job);
	check_all(test, job);
	free_all(job);
	run(alloc_all, job);
	check_all(test, job);
	run(free_all, job);
	expect_whole(test, job->cache, SUBJECT);
	return job;
}

static void hard_interrupt(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, check_context(test, in_hard_interrupt)->hardirq);
}

static void soft_interrupt(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, check_context(test, in_soft_interrupt)->softirq);
}

static void interrupts_off(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, check_context(test, with_interrupts_off)->irqs_off);
}

static void reserve_and_limit_in_an_interrupt(struct kunit *test)
{
	struct job *job = new_job(test, ARGS(.reserve = COUNT / 2, .limit = COUNT));

	in_hard_interrupt(alloc_all, job);
	check_all(test, job);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(job->cache, GFP_KERNEL));
	in_hard_interrupt(free_all, job);
}

static void sleeping_flags_warn_on_a_warm_list(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	u64 since = log_position();
	void *obj;

	if (!IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP))
		kunit_skip(test, "needs CONFIG_DEBUG_ATOMIC_SLEEP");
	churn(test, cache, 10);
	announce(test, "BUG: sleeping function");
	preempt_disable();
	local_irq_disable();
	obj = sgipool_cache_alloc(cache, GFP_KERNEL);
	local_irq_enable();
	preempt_enable();
	KUNIT_EXPECT_EQ(test, count_lines(since, "BUG:", WORDS("sleeping function")), 1);
	sgipool_cache_free(cache, obj);
}

/* Stops halfway through the fast paths of the job's cache and class, and takes an interrupt. */
static void interrupt_fast_paths(struct kunit *test, void (*fn)(void *data), struct job *job)
{
	struct __sgipool_list *lists[2], before[2];
	bool untouched = true;
	unsigned long owners[2];

	preempt_disable();
	lists[0] = this_cpu_ptr(((struct __sgipool_entry *)job->cache)->push_to);
	lists[1] = this_cpu_ptr(__sgipool_class_lists[__sgipool_class(SIZE)]);
	for (int i = 0; i < 2; i++) {
		owners[i] = lists[i]->gate;
		__sgipool_shut(&lists[i]->gate);
		before[i] = *lists[i];
	}
	in_hard_interrupt(fn, job);
	for (int i = 0; i < 2; i++) {
		untouched &= !memcmp(&before[i], lists[i], sizeof(before[i]));
		__sgipool_open(&lists[i]->gate, owners[i]);
	}
	preempt_enable();
	KUNIT_EXPECT_TRUE_MSG(test, untouched, "the interrupt changed a list that was in use");
}

static void alloc_all_in_bulk(void *data)
{
	struct job *job = data;

	if (!sgipool_cache_alloc_bulk(job->cache, GFP_ATOMIC | __GFP_ZERO, COUNT, job->objs))
		job->objs[0] = NULL;
}

static void free_all_in_bulk(void *data)
{
	struct job *job = data;

	sgipool_cache_free_bulk(job->cache, COUNT, job->objs);
}

static void interrupt_inside_the_fast_path(struct kunit *test)
{
	struct job *job = new_job(test, NULL);

	need_fast_paths(test);
	/* First with an empty cache, then with full lists and a depot. */
	for (int round = 0; round < 2; round++) {
		interrupt_fast_paths(test, alloc_all, job);
		check_all(test, job);
		interrupt_fast_paths(test, free_all_in_bulk, job);
		interrupt_fast_paths(test, alloc_all_in_bulk, job);
		KUNIT_EXPECT_EQ(test, sgipool_cache_live(job->cache), COUNT);
		expect_apart(test, job->objs, COUNT, SIZE);
		interrupt_fast_paths(test, free_all, job);
		KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 0);
		churn(test, job->cache, COUNT);
	}
	KUNIT_EXPECT_EQ(test, subject_cell(test, "allocs"), 6 * COUNT);
	expect_whole(test, job->cache, SUBJECT);
}

/* init_once runs in the middle of a refill, so it can make things happen there. */
static void (*during_refill)(void);
static struct job *refilled;

static void run_hook(void *obj)
{
	void (*hook)(void) = during_refill;

	during_refill = NULL;
	if (hook)
		hook();
}

static void check_refill(struct kunit *test, void (*hook)(void))
{
	struct sgipool_cache *cache = refilled->cache;
	void *obj;

	during_refill = hook;
	obj = must(test, sgipool_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, during_refill);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "live"), 1);
	KUNIT_EXPECT_LE(test, list_length(test, SUBJECT, "cpu1"), 512);
	sgipool_cache_free(cache, obj);
	expect_whole(test, cache, SUBJECT);
}

static void fill_the_list(void)
{
	in_hard_interrupt(alloc_all, refilled);
	in_hard_interrupt(free_all, refilled);
}

static void interrupt_during_a_refill(struct kunit *test)
{
	need_pool_pages(test);
	refilled = new_job(test, ARGS(.init_once = run_hook));
	check_refill(test, fill_the_list);
}

static void move_to_an_empty_list(void)
{
	move_to_cpu(1);
}

static void move_to_a_full_list(void)
{
	move_to_cpu(1);
	fill_the_list();
}

static void migration_during_a_refill(struct kunit *test)
{
	need_pool_pages(test);
	need_two_cpus(test);
	refilled = new_job(test, ARGS(.init_once = run_hook));
	check_refill(test, move_to_an_empty_list);
	move_to_cpu(0);
	check_refill(test, move_to_a_full_list);
}

static void one_cpu_allocates_and_the_other_frees(struct kunit *test)
{
	struct job *job = new_job(test, NULL);
	long pages = 0;

	need_two_cpus(test);
	for (int round = 0; round < 20; round++) {
		move_to_cpu(0);
		alloc_all(job);
		check_all(test, job);
		move_to_cpu(1);
		free_all(job);
		if (round == 4)
			pages = subject_cell(test, "pages");
	}
	KUNIT_EXPECT_LE_MSG(test, subject_cell(test, "pages"), pages + 8, "frees do not come back");
	move_to_cpu(0);
	expect_whole(test, job->cache, SUBJECT);
}

/* Both CPUs allocate, free and shrink at once. Each fills its objects with its own byte. */
struct racer {
	struct work_struct work;
	struct sgipool_cache *cache;
	int byte, faults;
};

static void race(struct work_struct *work)
{
	struct racer *racer = container_of(work, struct racer, work);
	unsigned long end = jiffies + HZ / 4;
	void *objs[50];

	for (int round = 0; time_before(jiffies, end); round++) {
		size_t n = 1 + round % ARRAY_SIZE(objs);

		if (!sgipool_cache_alloc_bulk(racer->cache, GFP_KERNEL, n, objs)) {
			racer->faults++;
			continue;
		}
		for (size_t i = 0; i < n; i++)
			memset(objs[i], racer->byte, SIZE);
		if (round % 7 == 0)
			sgipool_cache_shrink(racer->cache);
		for (size_t i = 0; i < n; i++)
			racer->faults += !is_filled(objs[i], racer->byte, SIZE);
		free_many(racer->cache, objs, n);
		cond_resched();
	}
}

static void check_race(struct kunit *test, const struct sgipool_cache_args *args)
{
	struct racer *racers = zeroed(test, 2, sizeof(*racers));
	struct sgipool_cache *cache = subject(test, SIZE, args);

	for (int cpu = 1; cpu >= 0; cpu--) {
		racers[cpu].cache = cache;
		racers[cpu].byte = 1 + cpu;
		INIT_WORK(&racers[cpu].work, race);
	}
	schedule_work_on(1, &racers[1].work);
	race(&racers[0].work);
	flush_work(&racers[1].work);
	KUNIT_EXPECT_EQ(test, racers[0].faults + racers[1].faults, 0);
}

static void two_cpus_at_once(struct kunit *test)
{
	need_two_cpus(test);
	check_race(test, NULL);
	check_race(test, ARGS(.reserve = 20, .limit = 100));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(hard_interrupt),
	KUNIT_CASE(soft_interrupt),
	KUNIT_CASE(interrupts_off),
	KUNIT_CASE(reserve_and_limit_in_an_interrupt),
	KUNIT_CASE(sleeping_flags_warn_on_a_warm_list),
	KUNIT_CASE(interrupt_inside_the_fast_path),
	KUNIT_CASE(interrupt_during_a_refill),
	KUNIT_CASE(migration_during_a_refill),
	KUNIT_CASE(one_cpu_allocates_and_the_other_frees),
	KUNIT_CASE(two_cpus_at_once),
	{}
};

SUITE("context", cases);
