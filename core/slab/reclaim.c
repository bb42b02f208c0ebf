// SPDX-License-Identifier: GPL-2.0
/*
 * A rack as a store: how its idle objects go back. The slab allocator tells reclaim of the
 * pages that this frees, so here they are only counted as the bytes of the objects.
 */
#include "slab.h"

/* Those that await RCU included. Exact while that CPU leaves the rack alone. */
unsigned int sgipool_rack_cpu_length(struct sgipool_rack *rack, int id)
{
	struct sgipool_rack_cpu *cpu = per_cpu_ptr(rack->cpus, id);

	return sgipool_peek(cpu->length) + sgipool_peek(cpu->unloaded);
}

unsigned int sgipool_rack_depot_length(struct sgipool_rack *rack, int nid)
{
	if (!rack->capacity)
		return 0;
	return READ_ONCE(rack->nodes[nid].objects);
}

/* The objects in all of a rack's magazines. */
unsigned long sgipool_rack_length(struct sgipool_rack *rack)
{
	unsigned long length = 0;
	int id;

	for_each_possible_cpu(id)
		length += sgipool_rack_cpu_length(rack, id);
	for_each_node(id)
		length += sgipool_rack_depot_length(rack, id);
	return length;
}

static unsigned int reclaim_length(struct sgipool_store *store, int cpu, int nid)
{
	struct sgipool_rack *rack = sgipool_rack_from(store);

	if (nid != NUMA_NO_NODE && nid != sgipool_peek(per_cpu_ptr(rack->cpus, cpu)->nid))
		return 0;
	return sgipool_rack_cpu_length(rack, cpu);
}

static unsigned long reclaim_rehome(struct sgipool_store *store, int cpu)
{
	int nid = sgipool_home(cpu_to_node(cpu));

	WRITE_ONCE(per_cpu_ptr(sgipool_rack_from(store)->cpus, cpu)->nid, nid);
	return sgipool_rack_gate(nid) & ~__SGIPOOL_OPEN;
}

/* Empties a depot, but does not chase what other CPUs keep adding. Returns the bytes. */
static unsigned long reclaim_depot(struct sgipool_rack_node *node, bool only_unused)
{
	unsigned long bytes = 0;

	for (int left = READ_ONCE(node->length); left >= 0; left--) {
		unsigned long more = sgipool_rack_depot_evict(node, only_unused);

		if (!more)
			break;
		bytes += more;
		cond_resched();
	}
	sgipool_rack_depot_free_empty(node);
	return bytes;
}

static bool reclaim_is_idle(struct sgipool_store *store)
{
	struct sgipool_rack *rack = sgipool_rack_from(store);
	int nid;

	for_each_node(nid)
		if (READ_ONCE(rack->nodes[nid].length) ||
		    !data_race(list_empty(&rack->nodes[nid].empty))) /* see sgipool_age_later() */
			return false;
	return true;
}

/* sgipool_racks_barrier() looks for objects that await RCU only in active racks. */
static bool reclaim_may_wait(struct sgipool_store *store, int cpu)
{
	return !sgipool_peek(per_cpu_ptr(sgipool_rack_from(store)->cpus, cpu)->deferred);
}

static bool reclaim_age(struct sgipool_store *store, bool more)
{
	struct sgipool_rack *rack = sgipool_rack_from(store);
	int nid;

	for_each_node(nid) {
		struct sgipool_rack_node *node = &rack->nodes[nid];

		reclaim_depot(node, !READ_ONCE(node->shedding));
		WRITE_ONCE(node->demand, max(READ_ONCE(node->demand) - 1, 0));
	}
	return more || !reclaim_is_idle(store);
}

static unsigned long reclaim_count(struct sgipool_store *store, int nid)
{
	struct sgipool_rack *rack = sgipool_rack_from(store);
	unsigned long objects = sgipool_rack_depot_length(rack, nid);
	int cpu;

	sgipool_for_each_cpu(cpu, store)
		objects += sgipool_drainable(store, cpu, nid);
	return objects * rack->pitch;
}

static struct sgipool_yield reclaim_trim(struct sgipool_store *store, int nid, unsigned long bytes)
{
	struct sgipool_rack_node *node = &sgipool_rack_from(store)->nodes[nid];
	unsigned long freed = sgipool_rack_depot_evict(node, false);

	sgipool_rack_depot_free_empty(node);
	return (struct sgipool_yield){ .scanned = freed, .freed = freed };
}

static unsigned long reclaim_flush(struct sgipool_store *store, int nid)
{
	return reclaim_depot(&sgipool_rack_from(store)->nodes[nid], false);
}

static unsigned long reclaim_shrink(struct sgipool_store *store)
{
	unsigned long bytes = 0;
	int nid;

	for_each_node(nid)
		bytes += reclaim_flush(store, nid);
	return bytes;
}

const struct sgipool_store_ops sgipool_rack_ops = {
	.length = reclaim_length,
	.detach = sgipool_rack_detach,
	.defer = sgipool_rack_leave,
	.rehome = reclaim_rehome,
	.age = reclaim_age,
	.is_idle = reclaim_is_idle,
	.may_wait = reclaim_may_wait,
	.count = reclaim_count,
	.trim = reclaim_trim,
	.flush = reclaim_flush,
	.shrink = reclaim_shrink,
};

/* Gives every free object back to the slab allocator. */
void sgipool_rack_shrink(struct sgipool_rack *rack)
{
	if (rack->capacity)
		sgipool_store_shrink(&rack->store);
}

/* Empties every active rack that has had a kfree_rcu(). */
static void reclaim_racks_with_rcu(void)
{
	struct sgipool_store *store;
	int cpu;

	sgipool_for_each_active(store) {
		if (store->ops != &sgipool_rack_ops ||
		    !READ_ONCE(sgipool_rack_from(store)->used_rcu))
			continue;
		sgipool_for_each_cpu(cpu, store)
			while (!sgipool_drain_by_ipi(store, cpu, NUMA_NO_NODE))
				cond_resched();
		reclaim_shrink(store);
	}
}

/* On return, all that racks were asked to free after RCU is back with the slab allocator. */
void sgipool_racks_barrier(void)
{
	if (!READ_ONCE(sgipool_racks_used_rcu))
		return;
	/* This starts the grace periods. Whoever else was starting one had preemption off. */
	reclaim_racks_with_rcu();
	synchronize_rcu();
	rcu_barrier();
	reclaim_racks_with_rcu();
}
