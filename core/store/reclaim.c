// SPDX-License-Identifier: GPL-2.0
/*
 * When idle memory goes back by itself: after some seconds, and when the kernel is short of
 * it. Both may work on a store at once: each step is short, and none sleeps with a lock.
 */
#include "store.h"

/* The shrinker counts in these, so that a store weighs as much as other caches of its size. */
#define UNIT		64

/* How long kswapd leaves a store's CPUs alone after draining them gave it nothing. */
#define IPI_BACKOFF	HZ

static struct shrinker *reclaim_shrinker;

/* Returns whether the store has nothing left that a later call would find. */
static bool reclaim_age(struct sgipool_store *store)
{
	bool more = false;
	int cpu;

	for_each_possible_cpu(cpu)
		more |= sgipool_gate_age(store, cpu);
	if (store->ops->age(store, more))
		return false;

	/* Pairs with smp_mb() in sgipool_age_later(). What came before this is looked for again. */
	smp_store_mb(store->touched, false);
	for_each_possible_cpu(cpu)
		if (!sgipool_gate_is_parked(store, cpu))
			return false;
	return store->ops->is_idle(store);
}

static void reclaim_ageing_work(struct work_struct *work)
{
	static unsigned long parked_at;
	struct sgipool_store *store = NULL;
	bool idle = false;

	/* See gate.c. On a machine that does anything else, the grace period is long over. */
	cond_synchronize_rcu(parked_at);
	while ((store = sgipool_active_next(store, idle))) {
		idle = reclaim_age(store);
		cond_resched();
	}
	parked_at = get_state_synchronize_rcu();
	sgipool_ageing_arm();
}

/* Shrinks every store, and returns the bytes. */
unsigned long sgipool_reclaim_all(void)
{
	struct sgipool_store *store;
	unsigned long bytes = 0;

	sgipool_for_each_active(store)
		bytes += sgipool_store_shrink(store);
	return bytes;
}

static unsigned long reclaim_count(struct shrinker *shrinker, struct shrink_control *control)
{
	struct sgipool_store *store;
	unsigned long count = 0;

	sgipool_for_each_active(store)
		count += DIV_ROUND_UP(store->ops->count(store, control->nid), UNIT);
	return count;
}

/* Takes what costs least to lose: what the node has, and only then its CPUs' lists. */
static struct sgipool_yield reclaim_node(struct sgipool_store *store, int nid, unsigned long bytes)
{
	struct sgipool_yield yield = store->ops->trim(store, nid, bytes);
	int cpu;

	if (yield.scanned || !store->ops->count(store, nid))
		return yield;
	if (current_is_kswapd() && time_before(jiffies, READ_ONCE(store->next_ipi)))
		return yield;

	for_each_online_cpu(cpu)
		if (sgipool_drainable(store, cpu, nid))
			sgipool_drain_by_ipi(store, cpu, nid);
	yield.freed = store->ops->flush(store, nid);
	yield.scanned = max(yield.freed, PAGE_SIZE);
	if (!yield.freed)
		WRITE_ONCE(store->next_ipi, jiffies + IPI_BACKOFF);
	return yield;
}

static unsigned long reclaim_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long wanted = control->nr_to_scan * UNIT, scanned = 0, freed = 0;
	struct sgipool_store *store;
	unsigned int fruitless = 0;

	while (scanned < wanted && fruitless < sgipool_active_count() &&
	       (store = sgipool_active_rotate())) {
		struct sgipool_yield yield = reclaim_node(store, control->nid, wanted - scanned);

		sgipool_store_put(store);
		scanned += yield.scanned;
		freed += yield.freed;
		if (yield.scanned)
			fruitless = 0;
		else
			fruitless++;
	}
	control->nr_scanned = DIV_ROUND_UP(scanned, UNIT);
	if (!scanned)
		return SHRINK_STOP;
	return freed / UNIT;
}

int sgipool_reclaim_start(void)
{
	INIT_DELAYED_WORK(&sgipool_ageing, reclaim_ageing_work);
	/* Unbound, so that isolated CPUs run none of it, and a busy one cannot hold it up. */
	sgipool_reclaim_wq = sgipool_workqueue("sgipool", WQ_MEM_RECLAIM);
	reclaim_shrinker = sgipool_shrinker_create(reclaim_count, reclaim_scan);
	if (!sgipool_reclaim_wq || !reclaim_shrinker)
		return -ENOMEM;
	return sgipool_hotplug_start();
}

void sgipool_reclaim_stop(void)
{
	sgipool_hotplug_stop();
	sgipool_shrinker_free(reclaim_shrinker);
	sgipool_ageing_stop();
	if (sgipool_reclaim_wq)
		destroy_workqueue(sgipool_reclaim_wq);
	/* For racks, and for the blocks of type-safe heaps. */
	rcu_barrier();
}
