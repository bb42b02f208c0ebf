/* SPDX-License-Identifier: GPL-2.0 */
/* A task that waits for a free, at a limit or for a reserve. */
#ifndef _SGIPOOL_PATH_WAKE_H
#define _SGIPOOL_PATH_WAKE_H

#include <linux/list.h>

struct sgipool_waiter {
	struct list_head link;		/* these and @granted: its queue's lock */
	struct task_struct *task;	/* NULL until it joins the queue */
	unsigned long count;
	bool granted;
	struct list_head due;		/* wake.c's lock */
};

#define SGIPOOL_WAITER(name, n) \
	struct sgipool_waiter name = { .due = LIST_HEAD_INIT(name.due), .count = (n) }

void sgipool_wake_later(struct sgipool_waiter *waiter);
void sgipool_wake_due(void);
void sgipool_wake_cancel(struct sgipool_waiter *waiter);
void sgipool_wake_stop(void);

#endif /* _SGIPOOL_PATH_WAKE_H */
