// SPDX-License-Identifier: GPL-2.0
/*
 * Every way in which idle memory goes back: ageing, the shrinker, an explicit shrink,
 * a CPU going away, and the end of the heap. Each moves objects to the inboxes, sorts
 * them into their pages, and releases the pages that this empties. Several may do so at
 * once: each step is short, and none sleeps while it has a lock.
 */
#include <linux/cpuhotplug.h>

#include "heap.h"

/* The shrinker counts in these, so that a heap weighs as much as other caches of its size. */
#define UNIT		64

/* How long kswapd leaves a heap's CPUs alone after draining them gave it no page. */
#define IPI_BACKOFF	HZ

static int hotplug_state;
static struct shrinker *reclaim_shrinker;

static bool reclaim_batch(struct sgipool_node *node, bool only_unused)
{
	bool evicted = false;

	scoped_guard(raw_spinlock, &node->heap->drain_lock)
		evicted = sgipool_depot_evict(node, only_unused);
	return evicted;
}

static void reclaim_inbox(struct sgipool_node *node)
{
	long left = READ_ONCE(node->pages.inbox_length);
	unsigned int sorted;

	/* Do not chase objects that other CPUs keep adding. */
	while (left > 0 && (sorted = sgipool_pages_sort(node, NULL, SGIPOOL_SORT_BUDGET))) {
		left -= sorted;
		cond_resched();
	}
}

/* Empties the inbox, and releases all empty pages. Returns how many. */
static unsigned long reclaim_node(struct sgipool_node *node)
{
	reclaim_inbox(node);
	return sgipool_pages_release(node, ULONG_MAX);
}

/* Drains the quarantine and the depots, and returns how many pages went back. */
static unsigned long reclaim_shared_lists(struct sgipool_heap *heap, bool only_unused)
{
	unsigned long pages = 0;
	int nid;

	sgipool_quarantine_drain(heap, only_unused);
	for_each_node(nid) {
		struct sgipool_node *node = heap->nodes[nid];

		for (unsigned int i = 0; i <= heap->depot_batches; i++)
			if (!reclaim_batch(node, only_unused))
				break;
		pages += reclaim_node(node);
		sgipool_depot_trim(node);
	}
	return pages;
}

static unsigned long reclaim_reserve(struct sgipool_heap *heap)
{
	unsigned long pages = 0;
	int nid;

	sgipool_reserve_repack(heap);
	for_each_node(nid)
		pages += reclaim_node(heap->nodes[nid]);
	return pages;
}

/* How many of @node's objects an IPI may fetch from a CPU. An isolated one gets none. */
static unsigned int reclaim_cpu_length(struct sgipool_node *node, int cpu)
{
	return sgipool_cpu_is_isolated(cpu) ? 0 : sgipool_cpu_length(node->heap, cpu, node->nid);
}

/* Returns whether the heap has nothing left that a later call would find. */
static bool reclaim_age(struct sgipool_heap *heap)
{
	bool more = false;
	int id;

	for_each_possible_cpu(id) {
		struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
		struct sgipool_node *node = heap->nodes[sgipool_peek(cpu->nid)];

		more |= sgipool_cpu_age(heap, id);
		/* A list in use may never get to its last objects, each of which can pin a page. */
		if (reclaim_cpu_length(node, id) > 2 * SGIPOOL_FIRST_REFILL &&
		    sgipool_pages_are_fragmented(node))
			sgipool_cpu_drain_by_ipi(heap, id, NUMA_NO_NODE);
	}
	reclaim_shared_lists(heap, true);
	for_each_node(id) {
		/* Evacuation would slow each call of a mass free that is under way. */
		if (jiffies - READ_ONCE(heap->nodes[id]->pages.shed_at) <= 1) {
			more = true;
			continue;
		}
		more |= READ_ONCE(heap->nodes[id]->depot.length);
		for (long left = READ_ONCE(heap->nodes[id]->pages.count); left > 0 &&
		     sgipool_pages_evacuate(heap->nodes[id], SGIPOOL_EVACUATE_PAGES);
		     left -= SGIPOOL_EVACUATE_PAGES)
			cond_resched();
	}
	if (more || sgipool_quarantine_length(heap))
		return false;
	reclaim_reserve(heap);

	/* Pairs with smp_mb() in sgipool_age_later(). What came before this is looked for again. */
	smp_store_mb(heap->touched, false);
	for_each_possible_cpu(id) {
		struct __sgipool_list *list = &per_cpu_ptr(heap->cpus, id)->list;
		unsigned long gate = READ_ONCE(list->gate);

		more |= (gate & __SGIPOOL_OPEN) || gate == (unsigned long)list;
	}
	for_each_node(id)
		more |= READ_ONCE(heap->nodes[id]->pages.empty) ||
			READ_ONCE(heap->nodes[id]->pages.inbox_length);
	return !more && !sgipool_quarantine_length(heap);
}

static void reclaim_ageing_work(struct work_struct *work)
{
	static unsigned long parked_at;
	struct sgipool_heap *heap = NULL;
	bool idle = false;

	/* See cpu.c. On a machine that does anything else, the grace period is long over. */
	cond_synchronize_rcu(parked_at);
	while ((heap = sgipool_active_next(heap, idle))) {
		idle = reclaim_age(heap);
		cond_resched();
	}
	parked_at = get_state_synchronize_rcu();
	sgipool_ageing_rearm();
}

/* Returns every page that it can, and how many. This interrupts even isolated CPUs. */
unsigned long sgipool_heap_shrink(struct sgipool_heap *heap)
{
	unsigned long pages;
	int cpu;

	for_each_online_cpu(cpu)
		sgipool_cpu_drain_by_ipi(heap, cpu, NUMA_NO_NODE);
	pages = reclaim_shared_lists(heap, false);
	return pages + reclaim_reserve(heap);
}

unsigned long sgipool_reclaim_all(void)
{
	struct sgipool_heap *heap;
	unsigned long pages = 0;

	sgipool_for_each_active(heap)
		pages += sgipool_heap_shrink(heap);
	return pages;
}

/* The most that draining could return. Each object on a list may be all that pins its block. */
static unsigned long reclaim_count_node(struct sgipool_node *node)
{
	struct sgipool_heap *heap = node->heap;
	unsigned long listed, pages, objects = READ_ONCE(node->pages.objects);
	int cpu;

	if (!objects)
		return 0;
	listed = READ_ONCE(node->depot.length) * heap->batch + READ_ONCE(node->pages.inbox_length) +
		 sgipool_quarantine_length(heap);
	for_each_online_cpu(cpu)
		listed += reclaim_cpu_length(node, cpu);
	pages = div64_ul((u64)(listed + READ_ONCE(node->pages.free)) * READ_ONCE(node->pages.count),
			 objects);
	pages = min(pages, (listed << heap->layout.order) + READ_ONCE(node->pages.empty));
	return pages * (PAGE_SIZE / UNIT);
}

static unsigned long reclaim_count(struct shrinker *shrinker, struct shrink_control *control)
{
	struct sgipool_heap *heap;
	unsigned long count = 0;

	sgipool_for_each_active(heap)
		count += reclaim_count_node(heap->nodes[control->nid]);
	return count;
}

/*
 * Takes what costs least to lose: empty pages, else a batch of the depot, else the CPUs'
 * lists. Adds the pages that went back to *@pages, and returns the work done, in units.
 */
static unsigned long reclaim_scan_node(struct sgipool_node *node, unsigned long units,
				       unsigned long *pages)
{
	unsigned long released = sgipool_pages_release(node, DIV_ROUND_UP(units * UNIT, PAGE_SIZE));
	struct sgipool_heap *heap = node->heap;
	unsigned long work = 0;
	int cpu;

	if (!released && reclaim_batch(node, false)) {
		released = reclaim_node(node);
		work = heap->batch * heap->layout.pitch / UNIT;
	} else if (!released && reclaim_count_node(node) &&
		   !(current_is_kswapd() && time_before(jiffies, READ_ONCE(heap->next_ipi)))) {
		sgipool_quarantine_drain(heap, false);
		for_each_online_cpu(cpu)
			if (reclaim_cpu_length(node, cpu))
				sgipool_cpu_drain_by_ipi(heap, cpu, node->nid);
		released = reclaim_node(node);
		if (!released)
			WRITE_ONCE(heap->next_ipi, jiffies + IPI_BACKOFF);
		work = PAGE_SIZE / UNIT;
	}
	*pages += released;
	return max(work, released * (PAGE_SIZE / UNIT));
}

static unsigned long reclaim_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long pages = 0, scanned = 0, work;
	struct sgipool_heap *heap;
	unsigned int fruitless = 0;

	while (scanned < control->nr_to_scan && fruitless < sgipool_active_count() &&
	       (heap = sgipool_active_rotate())) {
		work = reclaim_scan_node(heap->nodes[control->nid], control->nr_to_scan - scanned,
					 &pages);
		sgipool_heap_put(heap);
		scanned += work;
		fruitless = work ? 0 : fruitless + 1;
	}
	sgipool_credit_reclaim(pages);
	control->nr_scanned = scanned;
	return scanned ? pages * (PAGE_SIZE / UNIT) : SHRINK_STOP;
}

/* Also runs before a CPU comes online, which may be when its node first becomes known. */
static int reclaim_offline_cpu(unsigned int cpu, struct hlist_node *instance)
{
	struct sgipool_heap *heap = container_of(instance, struct sgipool_heap, hotplug);

	if (sgipool_heap_get(heap)) {
		sgipool_cpu_drain_unused(heap, cpu);
		sgipool_heap_put(heap);
	}
	return 0;
}

int sgipool_reclaim_add(struct sgipool_heap *heap)
{
	return cpuhp_state_add_instance_nocalls(hotplug_state, &heap->hotplug);
}

/* Returns each free object of a paused and unused heap to its block, and releases no page. */
void sgipool_heap_gather(struct sgipool_heap *heap)
{
	int id;

	for_each_possible_cpu(id)
		if (sgipool_cpu_length(heap, id, NUMA_NO_NODE))
			sgipool_cpu_drain_unused(heap, id);
	sgipool_quarantine_drain(heap, false);
	for_each_node(id) {
		while (reclaim_batch(heap->nodes[id], false))
			cond_resched();
		reclaim_inbox(heap->nodes[id]);
	}
}

/* Releases all that an unused heap can. */
void sgipool_reclaim_remove(struct sgipool_heap *heap)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &heap->hotplug);
	sgipool_heap_pause(heap);
	sgipool_heap_gather(heap);
	reclaim_shared_lists(heap, false);
	sgipool_heap_resume(heap, true);
}

int sgipool_reclaim_start(void)
{
	sgipool_update_linear_size();
	INIT_DELAYED_WORK(&sgipool_ageing, reclaim_ageing_work);
	/* Unbound, so that isolated CPUs run none of it, and a busy one cannot hold it up. */
	sgipool_reclaim_wq = sgipool_workqueue("sgipool", WQ_MEM_RECLAIM);
	reclaim_shrinker = sgipool_shrinker_create(reclaim_count, reclaim_scan);
	if (!sgipool_reclaim_wq || !reclaim_shrinker)
		return -ENOMEM;
	hotplug_state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, SGIPOOL_COPY ":lists",
						reclaim_offline_cpu, reclaim_offline_cpu);
	return min(hotplug_state, 0);
}

void sgipool_reclaim_stop(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_multi_state(hotplug_state);
	sgipool_shrinker_free(reclaim_shrinker);
	cancel_delayed_work_sync(&sgipool_ageing);
	if (sgipool_reclaim_wq)
		destroy_workqueue(sgipool_reclaim_wq);
	/* For the blocks of type-safe heaps. */
	rcu_barrier();
}
