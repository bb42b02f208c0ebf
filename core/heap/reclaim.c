// SPDX-License-Identifier: GPL-2.0
/*
 * Every way in which idle memory goes back: ageing, the shrinker, an explicit
 * shrink, a CPU going away, and the end of the heap. Each moves objects down
 * to their pages and then releases the empty ones, holding heap->drain_lock.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "heap.h"

static int hotplug_state;

static void reclaim_release_and_unlock(struct sgipool_heap *heap)
{
	int nid;

	for_each_node(nid)
		sgipool_pages_release(heap->nodes[nid], ULONG_MAX);
	mutex_unlock(&heap->drain_lock);
}

/* Drains the quarantine and the depots. Returns whether they keep anything. */
static bool reclaim_shared_lists(struct sgipool_heap *heap, bool only_unused)
{
	bool more = false;
	int nid;

	mutex_lock(&heap->drain_lock);
	sgipool_quarantine_drain(heap, only_unused);
	for_each_node(nid) {
		for (unsigned int i = 0; i <= heap->depot_batches &&
		     sgipool_depot_evict(heap->nodes[nid], only_unused); i++)
			cond_resched();
		more |= READ_ONCE(heap->nodes[nid]->depot.length);
	}
	if (!only_unused)
		sgipool_reserve_repack(heap);
	reclaim_release_and_unlock(heap);
	return more || sgipool_quarantine_length(heap);
}

static void reclaim_ageing_work(struct work_struct *work)
{
	struct sgipool_heap *heap = container_of(work, struct sgipool_heap, ageing.work);

	if (reclaim_shared_lists(heap, true))
		sgipool_age_later(heap);
}

static void reclaim_cpu(struct sgipool_heap *heap, int cpu)
{
	mutex_lock(&heap->drain_lock);
	sgipool_cpu_drain(heap, cpu);
	reclaim_release_and_unlock(heap);
}

/* If its CPU has gone offline, this runs on another one, and harmlessly drains that. */
static void reclaim_cpu_work(struct work_struct *work)
{
	reclaim_cpu(container_of(work, struct sgipool_cpu, drain)->heap, SGIPOOL_THIS_CPU);
}

/* Only a CPU itself may touch its lists. One that has no objects is not disturbed. */
static void reclaim_cpus_later(struct sgipool_heap *heap)
{
	int id;

	for_each_online_cpu(id)
		if (sgipool_cpu_length(heap, id))
			queue_work_on(id, sgipool_reclaim_wq, &per_cpu_ptr(heap->cpus, id)->drain);
}

void sgipool_heap_shrink(struct sgipool_heap *heap)
{
	int cpu;

	cpus_read_lock();
	reclaim_cpus_later(heap);
	for_each_online_cpu(cpu)
		flush_work(&per_cpu_ptr(heap->cpus, cpu)->drain);
	cpus_read_unlock();
	reclaim_shared_lists(heap, false);
}

/* Counts in objects. Those on a page with a live one are beyond reach, and left out. */
static unsigned long reclaim_count(struct shrinker *shrinker, struct shrink_control *control)
{
	struct sgipool_heap *heap = sgipool_shrinker_data(shrinker);
	struct sgipool_node *node = heap->nodes[control->nid];
	unsigned long count;
	int cpu;

	if (!READ_ONCE(node->pages.count))
		return 0;
	count = READ_ONCE(node->pages.empty) * heap->layout.per_page +
		READ_ONCE(node->depot.length) * heap->batch + sgipool_quarantine_length(heap);
	for_each_online_cpu(cpu)
		if (READ_ONCE(per_cpu_ptr(heap->cpus, cpu)->list.gate) == (unsigned long)node)
			count += sgipool_cpu_length(heap, cpu);
	return count;
}

/* Takes what costs least to lose: empty pages, then the depot, and last the CPUs' lists. */
static unsigned long reclaim_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	struct sgipool_heap *heap = sgipool_shrinker_data(shrinker);
	struct sgipool_node *node = heap->nodes[control->nid];
	unsigned long per_page = heap->layout.per_page, pages, scanned;

	mutex_lock(&heap->drain_lock);
	pages = sgipool_pages_release(node, DIV_ROUND_UP(control->nr_to_scan, per_page));
	scanned = pages * per_page;
	if (scanned < control->nr_to_scan) {
		while (scanned < control->nr_to_scan && sgipool_depot_evict(node, false))
			scanned += heap->batch;
		if (scanned < control->nr_to_scan) {
			sgipool_quarantine_drain(heap, false);
			reclaim_cpus_later(heap);
		}
		pages += sgipool_pages_release(node, ULONG_MAX);
	}
	mutex_unlock(&heap->drain_lock);

	sgipool_credit_reclaim(pages);
	control->nr_scanned = max(scanned, control->nr_to_scan);
	return pages || scanned ? pages * per_page : SHRINK_STOP;
}

static int reclaim_cpu_prepare(unsigned int cpu, struct hlist_node *instance)
{
	sgipool_cpu_init(container_of(instance, struct sgipool_heap, hotplug), cpu);
	return 0;
}

static int reclaim_cpu_dead(unsigned int cpu, struct hlist_node *instance)
{
	reclaim_cpu(container_of(instance, struct sgipool_heap, hotplug), cpu);
	return 0;
}

/* Even if this fails, sgipool_reclaim_remove() must follow. */
int sgipool_reclaim_add(struct sgipool_heap *heap)
{
	int cpu;

	mutex_init(&heap->drain_lock);
	INIT_DELAYED_WORK(&heap->ageing, reclaim_ageing_work);
	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu_ptr(heap->cpus, cpu)->drain, reclaim_cpu_work);
	heap->shrinker = sgipool_shrinker_create(reclaim_count, reclaim_scan, heap);
	if (!heap->shrinker)
		return -ENOMEM;
	return cpuhp_state_add_instance_nocalls(hotplug_state, &heap->hotplug);
}

/* Releases all that an unused heap can. In this order, no step restarts an earlier one. */
void sgipool_reclaim_remove(struct sgipool_heap *heap)
{
	int cpu;

	sgipool_shrinker_free(heap->shrinker);
	if (!hlist_unhashed(&heap->hotplug))
		cpuhp_state_remove_instance_nocalls(hotplug_state, &heap->hotplug);
	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(heap->cpus, cpu)->drain);
	for_each_possible_cpu(cpu)
		if (sgipool_cpu_length(heap, cpu))
			reclaim_cpu(heap, cpu);
	reclaim_shared_lists(heap, false);
	cancel_delayed_work_sync(&heap->ageing);
}

int sgipool_reclaim_start(void)
{
	sgipool_reclaim_wq = alloc_workqueue("sgipool", SGIPOOL_WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	if (!sgipool_reclaim_wq)
		return -ENOMEM;
	hotplug_state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "sgipool:lists",
						reclaim_cpu_prepare, reclaim_cpu_dead);
	return min(hotplug_state, 0);
}

void sgipool_reclaim_stop(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_multi_state(hotplug_state);
	if (sgipool_reclaim_wq)
		destroy_workqueue(sgipool_reclaim_wq);
}
