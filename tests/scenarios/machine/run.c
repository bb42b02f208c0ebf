// SPDX-License-Identifier: GPL-2.0
/* Running a plan, and measuring it. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/prandom.h>
#include <linux/sched/signal.h>
#include <linux/tick.h>
#include <linux/vmalloc.h>

#include "load.h"

static struct outcome *outcome;
static struct rnd_state dice;
static struct cache *caches;
static void **standing, **burst;
static int nr_standing;			/* of each cache */
static long free_before, threads_before;

/* The turn that is being taken. */
static int turn_cache, turn_round;
static DECLARE_COMPLETION(turn_ended);

static unsigned int roll(unsigned int sides)
{
	return reciprocal_scale(prandom_u32_state(&dice), sides);
}

static void shuffle(void **objs, int count)
{
	while (count > 1) {
		int other = roll(count--);

		swap(objs[count], objs[other]);
	}
}

static long count_threads(void)
{
	struct task_struct *task;
	long count = 0;

	guard(rcu)();
	for_each_process(task)
		count++;
	return count;
}

static unsigned long used_kib(void)
{
	return max(free_before - hog_free_kib(), 0L);
}

/* Under --icount, an instruction takes a nanosecond. */
static u64 busy_ns(void)
{
	u64 now_us, idle_us = get_cpu_idle_time_us(0, &now_us);

	return (now_us - idle_us) * NSEC_PER_USEC;
}

static void *get(struct cache *cache, enum context context)
{
	static const gfp_t flags[] = { GFP_KERNEL, GFP_NOWAIT, GFP_ATOMIC, GFP_ATOMIC };
	int nid = plan.node;
	void *obj;

	if (nid == RANDOM_NODE)
		nid = roll(nr_online_nodes);
	obj = side_alloc(cache, flags[context] | __GFP_NOWARN, nid);
	outcome->failures += !obj;
	return obj;
}

static void breathe(int i)
{
	if (i % 64 != 63)
		return;
	if (plan.nap_us && plan.context <= NOWAIT)
		fsleep(plan.nap_us);
	/* With one CPU, kswapd would else wait for the end of our time slice. */
	if (plan.context == NOWAIT)
		yield();
	if (plan.context == TASK)
		cond_resched();
}

static void take_turn(void)
{
	void **own = standing + turn_cache * plan.standing;
	struct cache *cache = &caches[turn_cache];

	for (int i = 0; i < plan.burst; i++) {
		burst[i] = get(cache, plan.context);
		breathe(i);
	}
	if (plan.burst > 1)
		outcome->peak_kib = max(outcome->peak_kib, used_kib());
	if (plan.shuffled)
		shuffle(burst, plan.burst);
	for (int i = 0; i < plan.burst; i++) {
		side_free(cache, burst[i], plan.by_rcu);
		breathe(i);
	}
	for (int i = 0; i < plan.replace; i++) {
		int victim = (turn_round * plan.replace + i) % nr_standing;

		if (!plan.in_turn)
			victim = roll(nr_standing);
		side_free(cache, own[victim], plan.by_rcu);
		own[victim] = get(cache, plan.context);
		breathe(i);
	}
}

static void take_turn_in_softirq(struct tasklet_struct *unused)
{
	take_turn();
	complete(&turn_ended);
}

static DECLARE_TASKLET(turn_tasklet, take_turn_in_softirq);

static void take_turn_in_context(void)
{
	unsigned long sleeps = current->nvcsw;

	if (plan.context == SOFTIRQ) {
		tasklet_schedule(&turn_tasklet);
		wait_for_completion(&turn_ended);
	} else if (plan.context == IRQS_OFF) {
		local_irq_disable();
		take_turn();
		local_irq_enable();
	} else {
		take_turn();
		outcome->sleeps += current->nvcsw - sleeps;
	}
	cond_resched();
}

/* Frees a cache's standing objects from number @first on. */
static void fell(int cache, int first)
{
	void **own = standing + cache * plan.standing;

	for (int i = first; i < plan.standing; i++) {
		side_free(&caches[cache], own[i], false);
		own[i] = NULL;
		cond_resched();
	}
}

static int read_slowly(void *started)
{
	scoped_guard(rcu) {
		complete(started);
		mdelay(plan.reader_ms);
	}
	while (!kthread_should_stop())
		schedule_timeout_interruptible(HZ);
	return 0;
}

static void run_rounds(void)
{
	u64 start = busy_ns();

	for (turn_round = 0; turn_round < plan.rounds; turn_round++) {
		if (plan.pause_ms)
			fsleep(plan.pause_ms * USEC_PER_MSEC);
		for (turn_cache = 0; turn_cache < plan.caches; turn_cache++)
			take_turn_in_context();
		outcome->peak_kib = max(outcome->peak_kib, used_kib());
	}
	outcome->held_kib = used_kib();
	for (int i = 0; plan.whole && i < plan.caches; i++)
		fell(i, 0);
	msleep(plan.settle_ms);
	outcome->instructions += busy_ns() - start;
	/* The kernel keeps an idle worker for five minutes. */
	outcome->threads = max(count_threads() - threads_before, 0L);
	tasklet_kill(&turn_tasklet);
}

static int run_beside_reader(void)
{
	DECLARE_COMPLETION_ONSTACK(started);
	struct task_struct *reader;

	if (!plan.reader_ms) {
		run_rounds();
		return 0;
	}
	reader = kthread_run_on_cpu(read_slowly, &started, num_online_cpus() - 1, "reader/%u");
	if (IS_ERR(reader))
		return PTR_ERR(reader);
	wait_for_completion(&started);
	run_rounds();
	return kthread_stop(reader);
}

/* A cache with a reserve is filled without waiting, so that it may come to use that. */
static int plant(int cache)
{
	void **own = standing + cache * plan.standing;
	int err = side_create(&caches[cache]);
	u64 start = busy_ns();

	if (err)
		return err;
	for (int i = 0; i < plan.standing; i++)
		own[i] = get(&caches[cache], plan.reserve ? NOWAIT : TASK);
	outcome->peak_kib = max(outcome->peak_kib, used_kib());
	if (plan.keep) {
		shuffle(own, plan.standing);
		fell(cache, plan.keep);
	}
	if (plan.whole)
		outcome->instructions += busy_ns() - start;
	return 0;
}

static int run_with_arrays(void)
{
	int err = 0;

	free_before = hog_free_kib();
	threads_before = count_threads();
	for (int i = 0; i < plan.caches && !err; i++)
		err = plant(i);
	if (!err)
		err = run_beside_reader();
	for (int i = 0; i < plan.caches; i++)
		fell(i, 0);
	side_await_rcu();
	for (int i = 0; i < plan.caches; i++)
		side_destroy(&caches[i]);
	rcu_barrier();
	return err;
}

int run_plan(struct outcome *result)
{
	int err = -ENOMEM;

	outcome = result;
	prandom_seed_state(&dice, plan.seed);
	nr_standing = plan.keep ?: plan.standing;
	caches = vcalloc(plan.caches, sizeof(*caches));
	standing = vcalloc(plan.caches * plan.standing + 1, sizeof(*standing));
	burst = vcalloc(plan.burst + 1, sizeof(*burst));
	set_cpus_allowed_ptr(current, cpumask_of(0));
	if (caches && standing && burst)
		err = run_with_arrays();
	set_cpus_allowed_ptr(current, cpu_possible_mask);
	vfree(burst);
	vfree(standing);
	vfree(caches);
	return err;
}
