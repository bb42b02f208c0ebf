// SPDX-License-Identifier: GPL-2.0
/*
 * A store's life. One hotplug state walks all the stores, so that creating a store takes no
 * hotplug lock, and a CPU's own online callback may do it.
 */
#include <linux/cpu.h>

#include "store.h"

/* Protects the list. Comes before every other lock here, and after the kernel's hotplug lock. */
static DEFINE_MUTEX(stores_lock);
static HLIST_HEAD(stores);
static int hotplug_state;

/* The node that serves a request for @nid, which may be any number. */
int sgipool_home(int nid)
{
	if (nr_node_ids == 1)
		return 0;
	if ((unsigned int)nid >= nr_node_ids || !node_online(nid))
		nid = numa_node_id();
	return sgipool_nearest_memory(nid);
}

/* Each gate starts parked, so that its CPU's first call tells ageing about the store. */
int sgipool_store_init(struct sgipool_store *store, const struct sgipool_store_ops *ops,
		       unsigned long __percpu *gates)
{
	int cpu;

	memset(store, 0, sizeof(*store));
	if (!zalloc_cpumask_var(&store->cpus, GFP_KERNEL))
		return -ENOMEM;
	store->ops = ops;
	store->gates = gates;
	store->drained_at = jiffies - HZ;
	raw_spin_lock_init(&store->drain_lock);
	INIT_LIST_HEAD(&store->active);

	guard(mutex)(&stores_lock);
	for_each_possible_cpu(cpu) {
		unsigned long *gate = per_cpu_ptr(gates, cpu);

		*gate = ops->rehome(store, cpu);
	}
	hlist_add_head(&store->link, &stores);
	return 0;
}

/* Ends all background work on a store. The caller empties it, and then calls the next function. */
void sgipool_store_close(struct sgipool_store *store)
{
	scoped_guard(mutex, &stores_lock)
		hlist_del(&store->link);
	sgipool_store_pause(store);
}

void sgipool_store_exit(struct sgipool_store *store)
{
	sgipool_store_remove(store);
	free_cpumask_var(store->cpus);
}

/* Gives back all that it can, and returns the bytes. This interrupts even isolated CPUs. */
unsigned long sgipool_store_shrink(struct sgipool_store *store)
{
	int cpu;

	sgipool_for_each_cpu(cpu, store)
		sgipool_drain_by_ipi(store, cpu, NUMA_NO_NODE);
	return store->ops->shrink(store);
}

/* Also runs before a CPU comes online, which may be when its node first becomes known. */
static int store_offline_cpu(unsigned int cpu)
{
	struct sgipool_store *store;

	guard(mutex)(&stores_lock);
	hlist_for_each_entry(store, &stores, link) {
		if (!sgipool_store_get(store))
			continue;
		sgipool_drain_unused(store, cpu);
		sgipool_store_put(store);
	}
	return 0;
}

/* False if the caller may be a hotplug callback, which the hotplug lock would deadlock. */
bool sgipool_may_lock_hotplug(void)
{
	/* Each CPU has a thread for its callbacks. */
	if ((current->flags & PF_KTHREAD) && strstarts(current->comm, "cpuhp/"))
		return false;
	if (!cpus_read_trylock())
		return false;
	cpus_read_unlock();
	return true;
}

int sgipool_hotplug_start(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, SGIPOOL_COPY ":lists",
						  store_offline_cpu, store_offline_cpu);
	return min(hotplug_state, 0);
}

void sgipool_hotplug_stop(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
}
