// SPDX-License-Identifier: GPL-2.0

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "errand.h"

struct errand {
	struct kunit *test;
	struct task_struct *thread;
	void (*fn)(void *data);
	void *data;
	struct completion begun, ended;
};

static int run_errand(void *data)
{
	struct errand *errand = data;

	allow_signal(SIGKILL);
	complete(&errand->begun);
	errand->fn(errand->data);
	complete_all(&errand->ended);
	return 0;
}

static void join_errand(void *data)
{
	struct errand *errand = data;

	if (!errand_ends(errand))
		KUNIT_FAIL(errand->test, "%ps is stuck\n", errand->fn);
	kthread_stop_put(errand->thread);
}

struct errand *start_errand(struct kunit *test, void (*fn)(void *data), void *data)
{
	struct errand *errand = zeroed(test, 1, sizeof(*errand));

	*errand = (struct errand){ .test = test, .fn = fn, .data = data };
	init_completion(&errand->begun);
	init_completion(&errand->ended);
	errand->thread = must(test, kthread_create(run_errand, errand, "errand"));
	wake_up_process(get_task_struct(errand->thread));
	wait_for_completion(&errand->begun);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, join_errand, errand), 0);
	return errand;
}

bool errand_ends(struct errand *errand)
{
	return wait_for_completion_timeout(&errand->ended, PATIENCE);
}

bool errand_blocks(struct errand *errand)
{
	unsigned long deadline = jiffies + PATIENCE;
	int asleep = 0;

	while (asleep < 2 && !completion_done(&errand->ended) && time_before(jiffies, deadline)) {
		msleep(20);
		asleep = task_is_running(errand->thread) ? 0 : asleep + 1;
	}
	return asleep == 2 && !completion_done(&errand->ended);
}

unsigned long errand_switches(struct errand *errand)
{
	return READ_ONCE(errand->thread->nvcsw) + READ_ONCE(errand->thread->nivcsw);
}

void kill_errand(struct errand *errand)
{
	send_sig(SIGKILL, errand->thread, 1);
}
