// SPDX-License-Identifier: GPL-2.0
/* Calls from the odd places where the kernel allows them. */
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/tracepoint.h>

#include "slabs.h"

static DEFINE_RAW_SPINLOCK(objects_lock);

/* The event's own arguments follow, and differ between kernels. */
static void free_at_switch(void *plainly)
{
	guard(raw_spinlock)(&objects_lock);
	if (live && plainly)
		side->free(cache, objs[--live]);
	else if (live)
		side->free_rcu(objs[--live]);
}

static void find_switch(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		*(struct tracepoint **)found = tracepoint;
}

/*
 * free_in_scheduler [1]: frees all objects under a run queue's lock, by RCU or with 1 plainly.
 * Answers how many are left after a while.
 */
static long free_in_scheduler(unsigned long plainly)
{
	struct tracepoint *tracepoint = NULL;

	for_each_kernel_tracepoint(find_switch, &tracepoint);
	if (!tracepoint || tracepoint_probe_register(tracepoint, free_at_switch, (void *)plainly))
		return -ENOENT;
	for (int i = 0; i < 5000 && READ_ONCE(live); i++)
		usleep_range(100, 200);
	tracepoint_probe_unregister(tracepoint, free_at_switch, (void *)plainly);
	tracepoint_synchronize_unregister();
	return live;
}

static DECLARE_COMPLETION(waiter_served);

static int wait_for_room(void *unused)
{
	side->free(cache, side->alloc(cache, GFP_KERNEL | __GFP_NOFAIL));
	kthread_complete_and_exit(&waiter_served, 0);
}

/* Such a free must serve a task of this CPU that waits at the limit. Answers whether it did not. */
static long serve_in_scheduler(unsigned long unused)
{
	if (IS_ERR(kthread_run_on_cpu(wait_for_room, NULL, 0, "waiter/%u")))
		return -ENOMEM;
	if (wait_for_completion_timeout(&waiter_served, HZ / 10))
		return -EINVAL;
	return free_in_scheduler(true) || !wait_for_completion_timeout(&waiter_served, 10 * HZ);
}

static int create_at_online(unsigned int cpu)
{
	if (!cache)
		cache = side->create("slabs", object_size, 0, NULL);
	return cache ? 0 : -ENOMEM;
}

/* Creates the cache in a CPU's online callback. */
static long create_in_hotplug(unsigned long unused)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "slabs:online", create_at_online,
					  NULL);

	if (state < 0)
		return state;
	cpuhp_remove_state_nocalls(state);
	return 0;
}

/* The same in a CPU that comes online later, when the hotplug lock is held for writing. */
static long create_at_next_online(unsigned long on)
{
	static int state;

	if (!on) {
		cpuhp_remove_state_nocalls(state);
		return !cache;
	}
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "slabs:online", create_at_online,
					  NULL);
	return min(state, 0);
}

/* The kernel need not have a barrier of its own, but the header always does. */
void __sgipool_kvfree_rcu_barrier(void);

static long barrier_for_rcu(unsigned long unused)
{
	__sgipool_kvfree_rcu_barrier();
	return 0;
}

const struct verb context_verbs[] = {
	{ "free_in_scheduler", free_in_scheduler },
	{ "serve_in_scheduler", serve_in_scheduler },
	{ "create_in_hotplug", create_in_hotplug },
	{ "create_at_next_online", create_at_next_online },
	{ "barrier", barrier_for_rcu },
	{}
};
