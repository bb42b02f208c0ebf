// SPDX-License-Identifier: GPL-2.0
/* The out-of-memory handlers of a cache and of the front end. */

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "support/support.h"

struct probe {
	struct sgipool_oom_handler handler;
	bool (*act)(struct probe *probe);
	struct sgipool_cache *cache;
	void *victim, *got;
	int calls, patience;
	/* What the last call saw. */
	size_t size;
	bool may_sleep, atomic;
	gfp_t allowed;
};

static bool probe_call(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct probe *probe = container_of(handler, struct probe, handler);

	probe->calls++;
	probe->size = size;
	probe->may_sleep = may_sleep;
	probe->atomic = preempt_count() || irqs_disabled();
	probe->allowed = current_gfp_context(GFP_KERNEL);
	return probe->act(probe);
}

static struct probe *new_probe(struct kunit *test, bool (*act)(struct probe *probe))
{
	struct probe *probe = zeroed(test, 1, sizeof(*probe));

	probe->handler.call = probe_call;
	probe->act = act;
	return probe;
}

static void free_victim(void *data)
{
	struct probe *probe = data;

	sgipool_cache_free(probe->cache, probe->victim);
	probe->victim = NULL;
}

/* A probe as the handler of a cache that its victim has brought to the limit. */
static struct probe *full_cache(struct kunit *test, bool (*act)(struct probe *probe))
{
	struct probe *probe = new_probe(test, act);

	probe->cache = subject(test, 48, ARGS(.limit = 1));
	sgipool_cache_set_oom_handler(probe->cache, &probe->handler);
	probe->victim = must(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_victim, probe), 0);
	KUNIT_EXPECT_EQ(test, probe->calls, 0);
	return probe;
}

static bool give_up(struct probe *probe)
{
	return false;
}

static bool evict(struct probe *probe)
{
	if (probe->calls > probe->patience)
		free_victim(probe);
	return true;
}

static void giving_up_fails_the_allocation(struct kunit *test)
{
	struct probe *probe = full_cache(test, give_up);

	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, probe->calls, 1);
	KUNIT_EXPECT_EQ(test, probe->size, 48);
	KUNIT_EXPECT_TRUE(test, probe->may_sleep);
	KUNIT_EXPECT_FALSE(test, probe->atomic);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 1);
}

static void retried_while_it_reports_progress(struct kunit *test)
{
	struct probe *probe = full_cache(test, evict);

	probe->patience = 99;
	probe->victim = must(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, probe->calls, 100);
	KUNIT_EXPECT_EQ(test, subject_cell(test, "failures"), 0);
}

static void allocate_atomically(void *data)
{
	struct probe *probe = data;

	probe->got = sgipool_cache_alloc(probe->cache, GFP_ATOMIC);
}

static void atomic_retries_are_bounded(struct kunit *test)
{
	struct probe *probe = full_cache(test, evict);

	probe->patience = 1000;
	in_hard_interrupt(allocate_atomically, probe);
	KUNIT_EXPECT_NULL(test, probe->got);
	KUNIT_EXPECT_EQ(test, probe->calls, 8);
	KUNIT_EXPECT_FALSE(test, probe->may_sleep);

	probe->patience = 0;
	in_soft_interrupt(allocate_atomically, probe);
	probe->victim = must(test, probe->got);
}

static void runs_under_the_callers_reclaim_flags(struct kunit *test)
{
	static const gfp_t flags[] = { GFP_NOIO, GFP_NOFS, GFP_KERNEL };
	struct probe *probe = full_cache(test, give_up);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(probe->cache, flags[i]));
		KUNIT_EXPECT_TRUE_MSG(test, probe->allowed == flags[i], "%pGg", &flags[i]);
		KUNIT_EXPECT_TRUE(test, current_gfp_context(GFP_KERNEL) == GFP_KERNEL);
	}
}

static bool allocate_and_shrink(struct probe *probe)
{
	probe->got = sgipool_cache_alloc(probe->cache, GFP_KERNEL);
	sgipool_cache_shrink(probe->cache);
	return false;
}

static void does_not_recurse(struct kunit *test)
{
	struct probe *probe = full_cache(test, allocate_and_shrink);

	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, probe->got);
	KUNIT_EXPECT_EQ(test, probe->calls, 1);
}

static bool take_an_interrupt(struct probe *probe)
{
	if (probe->calls == 1)
		in_hard_interrupt(allocate_atomically, probe);
	return false;
}

static void an_interrupt_is_no_recursion(struct kunit *test)
{
	struct probe *probe = full_cache(test, take_an_interrupt);

	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, probe->calls, 2);
}

static bool hand_over(struct probe *probe)
{
	sgipool_cache_set_oom_handler(probe->cache, probe->got);
	return true;
}

static void may_replace_itself(struct kunit *test)
{
	struct probe *second = new_probe(test, hand_over), *first = full_cache(test, hand_over);

	first->got = &second->handler;
	second->cache = first->cache;
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(first->cache, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(first->cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, first->calls, 1);
	KUNIT_EXPECT_EQ(test, second->calls, 1);
}

static DECLARE_COMPLETION(entered);
static struct work_struct worker;
static struct probe *lingering;
static bool left;

static bool linger(struct probe *probe)
{
	complete(&entered);
	msleep(100);
	WRITE_ONCE(left, true);
	return false;
}

static void allocate_in_worker(struct work_struct *work)
{
	lingering->got = sgipool_cache_alloc(lingering->cache, GFP_KERNEL);
}

static void start_worker(work_func_t allocate)
{
	left = false;
	reinit_completion(&entered);
	INIT_WORK(&worker, allocate);
	schedule_work(&worker);
}

static void enter_handler(struct probe *probe, work_func_t allocate)
{
	lingering = probe;
	start_worker(allocate);
	wait_for_completion(&entered);
}

static void removal_waits_even_for_a_replaced_handler(struct kunit *test)
{
	struct probe *other = new_probe(test, give_up), *probe = full_cache(test, linger);

	enter_handler(probe, allocate_in_worker);
	sgipool_cache_set_oom_handler(probe->cache, &other->handler);
	KUNIT_EXPECT_FALSE_MSG(test, READ_ONCE(left), "setting a handler waited");
	sgipool_cache_remove_oom_handler(probe->cache);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(left));
	flush_work(&worker);
	KUNIT_EXPECT_NULL(test, sgipool_cache_alloc(probe->cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, probe->calls + other->calls, 1);
}

/* An allocation that waits at the limit, for room that comes an object at a time. */
static struct {
	void *victims[2], *got[2];
	size_t wanted, left;
	struct delayed_work late_free;
} queue;

static void insist_in_worker(struct work_struct *work)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOFAIL;

	if (queue.wanted == 1)
		queue.got[0] = sgipool_cache_alloc(lingering->cache, gfp);
	else if (!sgipool_cache_alloc_bulk(lingering->cache, gfp, queue.wanted, queue.got))
		memset(queue.got, 0, sizeof(queue.got));
}

static void make_room(struct work_struct *work)
{
	sgipool_cache_free(lingering->cache, queue.victims[--queue.left]);
	if (queue.left)
		schedule_delayed_work(&queue.late_free, HZ / 4);
}

static void check_destroy_waits_for(struct kunit *test, size_t n)
{
	/* Of slab memory, which can be freed after its cache is gone. */
	struct sgipool_cache *cache =
		must(test, sgipool_cache_create(SUBJECT, 1000, ON_SLAB(.limit = n)));

	KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, n, queue.victims));
	queue.wanted = n;
	queue.left = n;
	lingering = new_probe(test, linger);
	lingering->cache = cache;
	start_worker(insist_in_worker);
	/* The handler comes when the allocation has begun. */
	msleep(50);
	sgipool_cache_set_oom_handler(cache, &lingering->handler);
	wait_for_completion(&entered);
	/* Removal waits for the handler alone, or it would never return. */
	sgipool_cache_remove_oom_handler(cache);

	INIT_DELAYED_WORK(&queue.late_free, make_room);
	schedule_delayed_work(&queue.late_free, HZ / 4);
	EXPECT_REPORT(test, sgipool_cache_destroy(cache), "leak", SUBJECT);
	KUNIT_EXPECT_EQ_MSG(test, READ_ONCE(queue.left), 0, "destroyed under an allocation");
	cancel_delayed_work_sync(&queue.late_free);
	flush_work(&worker);
	while (n--)
		sgipool_free(must(test, queue.got[n]));
}

static void destroy_waits_for_the_handlers_caller(struct kunit *test)
{
	check_destroy_waits_for(test, 1);
	check_destroy_waits_for(test, 2);
}

static bool unwound;

/* A failed bulk call restores the objects that it had zeroed. */
static void restore_slowly(void *obj)
{
	if (READ_ONCE(left)) {
		msleep(100);
		WRITE_ONCE(unwound, true);
	}
}

static void allocate_two_in_worker(struct work_struct *work)
{
	void *objs[2];

	set_shortage(true);
	if (sgipool_cache_alloc_bulk(lingering->cache, GFP_KERNEL | __GFP_ZERO | __GFP_NORETRY, 2,
				     objs))
		lingering->got = objs[0];
	set_shortage(false);
}

static void destroy_waits_for_a_bulk_call_to_unwind(struct kunit *test)
{
	struct probe *probe = new_probe(test, linger);

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	left = false;
	/* The reserve has the first object, and nothing has the second. */
	probe->cache = sgipool_cache_create(SUBJECT, 48,
					    ON_SLAB(.reserve = 1, .init_once = restore_slowly));
	sgipool_cache_set_oom_handler(must(test, probe->cache), &probe->handler);
	enter_handler(probe, allocate_two_in_worker);
	sgipool_cache_destroy(probe->cache);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(unwound));
	flush_work(&worker);
	KUNIT_EXPECT_NULL(test, probe->got);
}

static bool end_shortage(struct probe *probe)
{
	set_shortage(false);
	return true;
}

static void called_when_memory_is_short(struct kunit *test)
{
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	for (size_t size = 500; size <= 5000; size *= 10) {
		struct probe *probe = new_probe(test, end_shortage);
		struct sgipool_cache *cache = subject(test, size, NULL);
		void *objs[3];

		sgipool_cache_set_oom_handler(cache, &probe->handler);
		set_shortage(true);
		objs[0] = sgipool_cache_alloc(cache, GFP_KERNEL);
		sgipool_cache_free(cache, must(test, objs[0]));
		sgipool_cache_shrink(cache);
		set_shortage(true);
		KUNIT_ASSERT_TRUE(test, sgipool_cache_alloc_bulk(cache, GFP_KERNEL, 3, objs));
		KUNIT_EXPECT_EQ(test, probe->calls, 2);
		free_many(cache, objs, 3);
	}
}

static bool end_shortage_and_give_up(struct probe *probe)
{
	set_shortage(false);
	return false;
}

static void a_last_attempt_follows_giving_up(struct kunit *test)
{
	struct probe *probe = new_probe(test, end_shortage_and_give_up);
	struct sgipool_cache *cache = subject(test, 100, NULL);

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	sgipool_cache_set_oom_handler(cache, &probe->handler);
	set_shortage(true);
	sgipool_cache_free(cache, must(test, sgipool_cache_alloc(cache, GFP_KERNEL)));
	KUNIT_EXPECT_EQ(test, probe->calls, 1);
}

static void remove_front_end_handler(void *unused)
{
	sgipool_remove_oom_handler();
}

static struct probe *front_end_probe(struct kunit *test, bool (*act)(struct probe *probe))
{
	struct probe *probe = new_probe(test, act);

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, remove_front_end_handler, NULL), 0);
	KUNIT_ASSERT_EQ(test, sgipool_set_oom_handler(&probe->handler), 0);
	return probe;
}

static void front_end_covers_classes_kmalloc_and_realloc(struct kunit *test)
{
	struct probe *probe = front_end_probe(test, end_shortage);
	void **objs = zeroed(test, SZ_64K, sizeof(*objs)), *p;
	size_t n = 0;

	prepare_shortage(test, NO_PAGES | NO_SLAB);
	set_shortage(true);
	while (n < SZ_64K && !probe->calls)
		objs[n++] = sgipool_alloc(120, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, probe->size, 120);
	p = must(test, objs[--n]);
	while (n--)
		sgipool_free(objs[n]);

	/* From a class to kmalloc(), then within it. */
	for (size_t size = 1000; size <= 5000; size *= 5) {
		set_shortage(true);
		p = must(test, sgipool_realloc(p, size, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, probe->size, size);
	}
	sgipool_free(p);

	set_shortage(true);
	sgipool_free(must(test, sgipool_alloc(300, GFP_KERNEL)));
	KUNIT_EXPECT_EQ(test, probe->calls, 4);
}

static void front_end_takes_one_module_at_a_time(struct kunit *test)
{
	struct module *stranger = zeroed(test, 1, sizeof(*stranger));
	struct probe *probe = front_end_probe(test, give_up);

	KUNIT_EXPECT_EQ(test, __sgipool_set_oom_handler(&probe->handler, stranger), -EBUSY);
	__sgipool_remove_oom_handler(stranger);
	KUNIT_EXPECT_EQ(test, sgipool_set_oom_handler(NULL), 0);
	KUNIT_EXPECT_EQ(test, __sgipool_set_oom_handler(&probe->handler, stranger), -EBUSY);

	sgipool_remove_oom_handler();
	KUNIT_EXPECT_EQ(test, __sgipool_set_oom_handler(&probe->handler, stranger), 0);
	KUNIT_EXPECT_EQ(test, sgipool_set_oom_handler(&probe->handler), -EBUSY);
	__sgipool_remove_oom_handler(stranger);
}

static void injected_failures_skip_it(struct kunit *test)
{
	struct probe *probe = front_end_probe(test, give_up);

	sgipool_fail_nth(NULL, 1);
	KUNIT_EXPECT_NULL(test, sgipool_alloc(8, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, probe->calls, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(giving_up_fails_the_allocation),
	KUNIT_CASE(retried_while_it_reports_progress),
	KUNIT_CASE(atomic_retries_are_bounded),
	KUNIT_CASE(runs_under_the_callers_reclaim_flags),
	KUNIT_CASE(does_not_recurse),
	KUNIT_CASE(an_interrupt_is_no_recursion),
	KUNIT_CASE(may_replace_itself),
	KUNIT_CASE(removal_waits_even_for_a_replaced_handler),
	KUNIT_CASE(destroy_waits_for_the_handlers_caller),
	KUNIT_CASE(destroy_waits_for_a_bulk_call_to_unwind),
	KUNIT_CASE(called_when_memory_is_short),
	KUNIT_CASE(a_last_attempt_follows_giving_up),
	KUNIT_CASE(front_end_covers_classes_kmalloc_and_realloc),
	KUNIT_CASE(front_end_takes_one_module_at_a_time),
	KUNIT_CASE(injected_failures_skip_it),
	{}
};

SUITE("handler", cases);
