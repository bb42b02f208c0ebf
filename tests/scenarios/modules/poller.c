// SPDX-License-Identifier: GPL-2.0
/* The client's commands for a thread that never sleeps, and keeps using the parked caches. */
#include <linux/kthread.h>

#include "client.h"

/* So that a guest which waits for the poller's CPU ends in a failure, not in a hang. */
#define LONGEST_POLL	(60 * HZ)

static struct task_struct *poller;
static DECLARE_COMPLETION(started);
static unsigned long fifo;

/* Returns how often it was preempted. */
static int poll_caches(void *unused)
{
	unsigned long before = current->nivcsw, end = jiffies + LONGEST_POLL;

	complete(&started);
	while (!kthread_should_stop()) {
		if (time_after(jiffies, end))
			return -ETIME;
		use_parked(0);
		cond_resched();
	}
	return current->nivcsw - before;
}

bool is_polling(void)
{
	return poller;
}

static int start_polling(unsigned long cpu)
{
	struct task_struct *task;

	if (poller || cpu >= nr_cpu_ids)
		return -EINVAL;
	task = kthread_create(poll_caches, NULL, "poller");
	if (IS_ERR(task))
		return PTR_ERR(task);
	poller = get_task_struct(task);
	kthread_bind(poller, cpu);
	if (fifo)
		sched_set_fifo_low(poller);
	wake_up_process(poller);
	wait_for_completion(&started);
	return 0;
}

/* Answers how often the poller was preempted. */
int stop_polling(unsigned long unused)
{
	int result;

	if (!poller)
		return -ENOENT;
	result = kthread_stop(poller);
	put_task_struct(poller);
	poller = NULL;
	answer(result);
	return min(result, 0);
}

const struct command poller_commands[] = {
	{ "fifo", .setting = &fifo },
	{ "poll", start_polling },
	{ "stop_polling", stop_polling },
	{}
};
