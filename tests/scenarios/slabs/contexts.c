// SPDX-License-Identifier: GPL-2.0
/* Calls from the odd places where the kernel allows them. */
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/tracepoint.h>

#include "slabs.h"

static DEFINE_RAW_SPINLOCK(objects_lock);

/* The event's own arguments follow, and differ between kernels. */
static void free_at_switch(void *unused)
{
	guard(raw_spinlock)(&objects_lock);
	if (live)
		side->free_rcu(objs[--live]);
}

static void find_switch(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		*(struct tracepoint **)found = tracepoint;
}

/* Frees all objects by RCU, under a run queue's lock. Answers how many are left after a while. */
static long free_in_scheduler(unsigned long unused)
{
	struct tracepoint *tracepoint = NULL;

	for_each_kernel_tracepoint(find_switch, &tracepoint);
	if (!tracepoint || tracepoint_probe_register(tracepoint, free_at_switch, NULL))
		return -ENOENT;
	for (int i = 0; i < 5000 && READ_ONCE(live); i++)
		usleep_range(100, 200);
	tracepoint_probe_unregister(tracepoint, free_at_switch, NULL);
	tracepoint_synchronize_unregister();
	return live;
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
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "slabs:online", create_at_online, NULL);

	if (state < 0)
		return state;
	cpuhp_remove_state_nocalls(state);
	return 0;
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
	{ "create_in_hotplug", create_in_hotplug },
	{ "barrier", barrier_for_rcu },
	{}
};
