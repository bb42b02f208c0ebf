// SPDX-License-Identifier: GPL-2.0
/* The client's commands for exhausting memory, and for seeing what comes of it. */
#include <linux/fs.h>
#include <linux/llist.h>
#include <linux/oom.h>
#include <linux/swap.h>

#include "tests/compat.h"
#include "client.h"

/* All that GFP_ATOMIC can get. */
#define GFP_HOARD	(GFP_ATOMIC | __GFP_NOWARN)

static struct task_struct *hoarder;
static bool hoarding;
static LLIST_HEAD(pages);
static LLIST_HEAD(blocks);

static unsigned long handler_helps, handler_calls, killer_calls;

/* Called before each allocation, since reclaim keeps finding a little. */
void shortage_renew(void)
{
	struct llist_node *node;

	if (!hoarding)
		return;
	while ((node = (void *)__get_free_page(GFP_HOARD)))
		llist_add(node, &pages);
	while ((node = kmalloc(max(object_size, sizeof(*node)), GFP_HOARD)))
		llist_add(node, &blocks);
}

static void release(void)
{
	struct llist_node *node, *next;

	hoarding = false;
	llist_for_each_safe(node, next, llist_del_all(&pages))
		free_page((unsigned long)node);
	llist_for_each_safe(node, next, llist_del_all(&blocks))
		kfree(node);
}

/* The OOM killer asks here first. Other tasks are told to try again, and so wait. */
static int before_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	if (current == hoarder) {
		killer_calls++;
		release();
	}
	++*(unsigned long *)freed;
	return NOTIFY_OK;
}

static struct notifier_block killer_notifier = { .notifier_call = before_kill };

/* Lasts to the end of the line, or until the handler or the OOM killer ends it. */
static int exhaust(unsigned long unused)
{
	if (hoarder)
		return -EBUSY;
	hoarder = current;
	hoarding = true;
	handler_calls = 0;
	killer_calls = 0;
	return register_oom_notifier(&killer_notifier);
}

void shortage_end(void)
{
	if (!hoarder)
		return;
	release();
	unregister_oom_notifier(&killer_notifier);
	hoarder = NULL;
}

static bool handle(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	bool progress = handler_helps && hoarding;

	handler_calls++;
	if (progress)
		release();
	return progress;
}

static int set_handler(unsigned long helps)
{
	static struct sgipool_oom_handler handler = { .call = handle };

	handler_helps = helps;
	if (!client.pool)
		return sgipool_set_oom_handler(&handler);
	sgipool_cache_set_oom_handler(client.pool, &handler);
	return 0;
}

static int remove_handler(unsigned long unused)
{
	if (client.pool)
		sgipool_cache_remove_oom_handler(client.pool);
	else
		sgipool_remove_oom_handler();
	return 0;
}

/* Answers whether the handler was called, and whether the OOM killer was. */
static int tell_calls(unsigned long unused)
{
	answer(!!handler_calls);
	answer(!!killer_calls);
	return 0;
}

/* Runs the shrinkers as reclaim does, and answers the pages credited to it. */
int reclaim(unsigned long unused)
{
	struct file *file = filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
	struct reclaim_state state = {};
	loff_t pos = 0;
	ssize_t written;

	if (IS_ERR(file))
		return PTR_ERR(file);
	current->reclaim_state = &state;
	written = kernel_write(file, "2", 1, &pos);
	current->reclaim_state = NULL;
	filp_close(file, NULL);
	answer(reclaim_credit(&state));
	return written < 0 ? written : 0;
}

const struct command shortage_commands[] = {
	{ "exhaust", exhaust },
	{ "handler", set_handler },
	{ "no_handler", remove_handler },
	{ "calls", tell_calls },
	{ "drop_caches", reclaim },
	{}
};
