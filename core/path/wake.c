// SPDX-License-Identifier: GPL-2.0
/*
 * Waking the tasks that wait for a free. Like kfree(), that free may hold a run queue's lock. So
 * it can wake nobody itself, and no lock that it takes may ever be held across a wake-up.
 *
 * A waiter is therefore only listed as due under its queue's lock. It is woken after that: at
 * once if interrupts are on, and else by an irq_work.
 */
#include "../store/store.h"
#include "wake.h"

static DEFINE_RAW_SPINLOCK(due_lock);
static LIST_HEAD(due_waiters);

static struct task_struct *wake_next_task(void)
{
	struct task_struct *task = NULL;
	struct sgipool_waiter *waiter;

	scoped_guard(raw_spinlock_irqsave, &due_lock) {
		waiter = list_first_entry_or_null(&due_waiters, struct sgipool_waiter, due);
		if (waiter) {
			list_del_init(&waiter->due);
			task = waiter->task;
		}
	}
	return task;
}

static void wake_all_due(struct irq_work *unused)
{
	struct task_struct *task;

	/* A task that has stopped waiting meanwhile may exit, but is freed by RCU. */
	guard(rcu)();
	while ((task = wake_next_task()))
		wake_up_process(task);
}

static struct irq_work waker = IRQ_WORK_INIT_HARD(wake_all_due);

/* For a holder of the queue's lock. sgipool_wake_due() must follow, outside that. */
void sgipool_wake_later(struct sgipool_waiter *waiter)
{
	scoped_guard(raw_spinlock_irqsave, &due_lock)
		list_move_tail(&waiter->due, &due_waiters);
}

void sgipool_wake_due(void)
{
	/* Needs no lock to see what this CPU has added. */
	if (sgipool_peek(due_waiters.next) != &due_waiters)
		sgipool_run_unlocked(&waker);
}

/* For a waiter that has left its queue, and is about to go out of scope. */
void sgipool_wake_cancel(struct sgipool_waiter *waiter)
{
	scoped_guard(raw_spinlock_irqsave, &due_lock)
		list_del(&waiter->due);
}

void sgipool_wake_stop(void)
{
	irq_work_sync(&waker);
}
