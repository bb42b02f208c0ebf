// SPDX-License-Identifier: GPL-2.0
/*
 * When idle memory goes back by itself: after some seconds, when the kernel is short of it, and
 * when an allocation of ours fails. All may work on a store at once: each step is short, and none
 * sleeps with a lock.
 */
#include "store.h"

/* A CPU of a quiet store has no more objects than a small refill brings. */
#define QUIET_OBJECTS	32

/* How long reclaim leaves a store's CPUs alone after draining them. kswapd waits for longer. */
#define IPI_PAUSE	(HZ / 10)
#define IPI_BACKOFF	HZ

/* An allocation that has failed looks at so many stores, and takes so many steps in each. */
#define HERE_STORES	32U
#define HERE_STEPS	4

static struct shrinker *reclaim_shrinker;

/* Only a store that has been needed again after going idle is worth its few objects. */
static bool reclaim_is_quiet(struct sgipool_store *store)
{
	int cpu;

	if (!READ_ONCE(store->was_idle))
		return false;
	sgipool_for_each_cpu(cpu, store) {
		if (store->ops->length(store, cpu, NUMA_NO_NODE) > QUIET_OBJECTS)
			return false;
		if (store->ops->may_wait && !store->ops->may_wait(store, cpu))
			return false;
	}
	return true;
}

/* Takes one step of ageing, and returns what the store is to be unless it is touched meanwhile. */
static enum sgipool_activity reclaim_age(struct sgipool_store *store)
{
	bool more = false;
	int cpu;

	sgipool_for_each_cpu(cpu, store) {
		more |= sgipool_gate_age(store, cpu);
		cond_resched();
	}
	more = store->ops->age(store, more);

	/* Pairs with smp_mb() in sgipool_age_later() and sgipool_gate_unpark(). Now look again. */
	smp_store_mb(store->touched, false);
	if (!store->ops->is_idle(store))
		return SGIPOOL_ACTIVE;
	if (!more && data_race(cpumask_empty(store->cpus))) /* ordered by that barrier */
		return SGIPOOL_IDLE;
	if (reclaim_is_quiet(store))
		return SGIPOOL_QUIET;
	return SGIPOOL_ACTIVE;
}

static void reclaim_ageing_work(struct work_struct *work)
{
	static unsigned long parked_at;
	struct sgipool_store *store = NULL;
	enum sgipool_activity activity = SGIPOOL_ACTIVE;

	/* See gate.c. On a machine that does anything else, the grace period is long over. */
	cond_synchronize_rcu(parked_at);
	while ((store = sgipool_active_next(store, activity))) {
		activity = reclaim_age(store);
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

	sgipool_activate_quiet(UINT_MAX);
	sgipool_for_each_active(store)
		bytes += sgipool_store_shrink(store);
	return bytes;
}

static bool reclaim_store_here(struct sgipool_store *store)
{
	bool found = false;
	int nid;

	sgipool_drain_here(store);
	for_each_online_node(nid)
		for (int i = 0; i < HERE_STEPS && store->ops->trim(store, nid, SZ_32K).scanned; i++)
			found = true;
	return found;
}

/*
 * For an allocation that has found no page, and may not be able to wait for reclaim. Gives back
 * some of what the next store has in its depots, or on this CPU. Returns whether it found any.
 */
bool sgipool_reclaim_here(void)
{
	struct sgipool_store *store;
	bool found = false;
	unsigned int left;

	sgipool_activate_quiet(1);
	left = min(sgipool_count_stores(SGIPOOL_ACTIVE), HERE_STORES);
	while (!found && left-- && (store = sgipool_active_rotate())) {
		found = reclaim_store_here(store);
		sgipool_store_put(store);
	}
	return found;
}

static unsigned long reclaim_count(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long count = sgipool_count_stores(SGIPOOL_QUIET) * (PAGE_SIZE / SGIPOOL_UNIT);
	struct sgipool_store *store;

	sgipool_for_each_active(store) {
		count += DIV_ROUND_UP(store->ops->count(store, control->nid), SGIPOOL_UNIT);
		cond_resched();
	}
	return count;
}

/* Whether the shrinker runs for a write to drop_caches, and not for want of memory. */
static bool reclaim_is_forced(void)
{
	return !(current->flags & PF_MEMALLOC);
}

/* Of all the tasks that are reclaiming, one drains a store's CPUs, and then none for a while. */
static bool reclaim_may_interrupt(struct sgipool_store *store)
{
	unsigned long last = READ_ONCE(store->drained_at), pause = IPI_PAUSE;

	if (reclaim_is_forced())
		return true;
	if (current_is_kswapd() && READ_ONCE(store->drained_in_vain))
		pause = IPI_BACKOFF;
	return jiffies - last >= pause && cmpxchg(&store->drained_at, last, jiffies) == last;
}

/* Takes what costs least to lose: what the node has, and only then its CPUs' lists. */
static struct sgipool_yield reclaim_node(struct sgipool_store *store, int nid, unsigned long bytes)
{
	struct sgipool_yield yield = store->ops->trim(store, nid, bytes);
	int cpu;

	if (yield.scanned || !store->ops->count(store, nid) || !reclaim_may_interrupt(store))
		return yield;

	sgipool_for_each_cpu(cpu, store) {
		if (sgipool_drainable(store, cpu, nid))
			sgipool_drain_by_ipi(store, cpu, nid);
		cond_resched();
	}
	yield.freed = store->ops->flush(store, nid);
	yield.scanned = max(yield.freed, PAGE_SIZE);
	WRITE_ONCE(store->drained_in_vain, !yield.freed);
	return yield;
}

static unsigned long reclaim_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long wanted = control->nr_to_scan * SGIPOOL_UNIT, scanned = 0, freed = 0;
	struct sgipool_store *store;
	unsigned int fruitless = 0;

	/* A scan that finds nothing is the last, and drop_caches must not miss a store. */
	if (reclaim_is_forced())
		sgipool_activate_quiet(UINT_MAX);
	else
		sgipool_activate_quiet(DIV_ROUND_UP(wanted, PAGE_SIZE));
	while (scanned < wanted && fruitless < sgipool_count_stores(SGIPOOL_ACTIVE) &&
	       (store = sgipool_active_rotate())) {
		struct sgipool_yield yield = reclaim_node(store, control->nid, wanted - scanned);

		sgipool_store_put(store);
		scanned += yield.scanned;
		freed += yield.freed;
		if (yield.scanned)
			fruitless = 0;
		else
			fruitless++;
		cond_resched();
	}
	control->nr_scanned = DIV_ROUND_UP(scanned, SGIPOOL_UNIT);
	if (!scanned)
		return SHRINK_STOP;
	return freed / SGIPOOL_UNIT;
}

int sgipool_reclaim_start(void)
{
	INIT_DELAYED_WORK(&sgipool_ageing, reclaim_ageing_work);
	/* Unbound, so that isolated CPUs run none of it, and a busy one cannot hold it up. */
	sgipool_reclaim_wq = sgipool_workqueue("sgipool", WQ_MEM_RECLAIM);
	reclaim_shrinker = sgipool_shrinker_create(reclaim_count, reclaim_scan);
	if (!sgipool_reclaim_wq || !reclaim_shrinker || sgipool_budgets_start())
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
	sgipool_budgets_stop();
}
