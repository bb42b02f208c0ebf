// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that allocate and free. Each keeps a timer going, whose interrupt
 * and tasklet use the target that the thread is busy with, on the same CPU.
 * PREEMPT_RT runs such a timer in a softirq, where sgipool may be called.
 */
#include <linux/interrupt.h>
#include <linux/kthread.h>

#include "tests/compat.h"
#include "torture.h"

/* Steps that a thread spends on one target. */
#define BURST		64

/* A target fills up for this long, then drains for as long. */
#define TIDE		(HZ / 4)

#define TIMER_NS	(200 * NSEC_PER_USEC)

struct actor {
	struct task_struct *thread;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	struct target *target;
	struct rnd_state thread_dice, timer_dice, tasklet_dice;
};

static struct actor *actors;
static unsigned int nr_actors;

static void step(struct target *target, struct rnd_state *dice, bool may_sleep)
{
	struct crate *crate = &target->crates[roll(dice, CRATES)];
	bool rising = (jiffies / TIDE + (target - targets)) % 2;

	if (one_in(dice, 4))
		shared_step(dice, may_sleep);
	if (!crate_try_take(crate))
		return;
	if (!target->size && one_in(dice, 8))
		crate_resize(crate, dice, may_sleep);
	crate_empty(target, crate, dice);
	crate_fill(target, crate, dice, may_sleep);
	if (rising == one_in(dice, 16))
		crate_empty(target, crate, dice);
	crate_release(crate);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct actor *actor = container_of(timer, struct actor, timer);

	step(READ_ONCE(actor->target), &actor->timer_dice, false);
	if (one_in(&actor->timer_dice, 2))
		tasklet_schedule(&actor->tasklet);
	return HRTIMER_NORESTART;
}

static void tasklet_ran(struct tasklet_struct *tasklet)
{
	struct actor *actor = container_of(tasklet, struct actor, tasklet);

	step(READ_ONCE(actor->target), &actor->tasklet_dice, false);
}

/* The caller is a task that may sleep. */
void traffic_step(struct target *target, struct rnd_state *dice)
{
	if (one_in(dice, 16)) {
		local_bh_disable();
		step(target, dice, false);
		local_bh_enable();
	} else if (!IS_ENABLED(CONFIG_PREEMPT_RT) && one_in(dice, 16)) {
		local_irq_disable();
		step(target, dice, false);
		local_irq_enable();
	} else {
		step(target, dice, true);
	}
}

/* Moves to some CPU if it is on line and not isolated, but does not stay bound to it. */
void visit_a_cpu(struct rnd_state *dice)
{
	unsigned int cpu = roll(dice, nr_cpu_ids);

	if (cpumask_test_cpu(cpu, &shared_cpus))
		set_cpus_allowed_ptr(current, cpumask_of(cpu));
	set_cpus_allowed_ptr(current, &shared_cpus);
}

static int act(void *data)
{
	struct actor *actor = data;
	struct rnd_state *dice = &actor->thread_dice;
	int i;

	set_user_nice(current, MAX_NICE / 2);
	while (!kthread_should_stop()) {
		WRITE_ONCE(actor->target, random_target(dice));
		for (i = 0; i < BURST; i++) {
			u32 delay = roll(dice, TIMER_NS);

			/* Only a thread that gets to run arms it, so it cannot take over. */
			if (!hrtimer_active(&actor->timer))
				hrtimer_start(&actor->timer, delay, HRTIMER_MODE_REL_PINNED);
			traffic_step(actor->target, dice);
			cond_resched();
		}
		if (one_in(dice, 16))
			visit_a_cpu(dice);
	}
	hrtimer_cancel(&actor->timer);
	tasklet_kill(&actor->tasklet);
	return 0;
}

int traffic_init(unsigned int threads)
{
	struct actor *actor;

	actors = kvcalloc(threads, sizeof(*actors), GFP_KERNEL);
	if (!actors)
		return -ENOMEM;
	nr_actors = threads;
	for (actor = actors; actor < actors + nr_actors; actor++) {
		hrtimer_setup(&actor->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
		tasklet_setup(&actor->tasklet, tasklet_ran);
		seed_dice(&actor->thread_dice);
		seed_dice(&actor->timer_dice);
		seed_dice(&actor->tasklet_dice);
	}
	return 0;
}

int traffic_start(void)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < nr_actors && !err; i++)
		err = thread_launch(&actors[i].thread, act, &actors[i], "traffic");
	return err;
}

void traffic_stop(void)
{
	unsigned int i;

	for (i = 0; i < nr_actors; i++)
		thread_end(&actors[i].thread);
}

void traffic_exit(void)
{
	kvfree(actors);
}
