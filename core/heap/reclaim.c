// SPDX-License-Identifier: GPL-2.0
/*
 * A heap as a store: how its idle memory goes back. Each way moves objects to the inboxes,
 * sorts them into their pages, and releases the pages that this empties.
 */
#include "heap.h"

/* Pages that are released between two offers of the CPU. */
#define RELEASE_PAGES	64

static bool reclaim_batch(struct sgipool_node *node, bool only_unused)
{
	bool evicted = false;

	scoped_guard(raw_spinlock, &node->heap->store.drain_lock)
		evicted = sgipool_depot_evict(node, only_unused);
	cond_resched();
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
	unsigned long released = 0, now = 1, empty;

	reclaim_inbox(node);
	empty = READ_ONCE(node->pages.empty);
	while (now && released < empty) {
		now = sgipool_pages_release(node, RELEASE_PAGES);
		released += now;
		cond_resched();
	}
	return released;
}

/* The same for each node. */
unsigned long sgipool_heap_release(struct sgipool_heap *heap)
{
	unsigned long pages = 0;
	int nid;

	for_each_node(nid)
		pages += reclaim_node(heap->nodes[nid]);
	return pages;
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

/* Lets the heap's user trade the idle objects that it holds for ones from fuller pages. */
static unsigned long reclaim_tidy(struct sgipool_heap *heap)
{
	/* Pairs with the release of whoever sets it. */
	void (*tidy)(struct sgipool_heap *heap) = smp_load_acquire(&heap->tidy);

	if (tidy)
		tidy(heap);
	return sgipool_heap_release(heap);
}

static bool reclaim_age(struct sgipool_store *store, bool more)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	int id;

	sgipool_for_each_cpu(id, store) {
		int nid = sgipool_peek(per_cpu_ptr(heap->cpus, id)->nid);

		/* A list in use may never get to its last objects, each of which can pin a page. */
		if (sgipool_drainable(store, id, nid) > 2 * SGIPOOL_FIRST_REFILL &&
		    sgipool_pages_are_fragmented(heap->nodes[nid]))
			sgipool_drain_by_ipi(store, id, NUMA_NO_NODE);
		cond_resched();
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
		     sgipool_pages_evacuate(heap->nodes[id], SGIPOOL_EVACUATE_PAGES, LONG_MAX);
		     left -= SGIPOOL_EVACUATE_PAGES)
			cond_resched();
	}
	if (more || sgipool_quarantine_length(heap))
		return true;
	reclaim_tidy(heap);
	return false;
}

static bool reclaim_is_idle(struct sgipool_store *store)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	int nid;

	for_each_node(nid)
		if (READ_ONCE(heap->nodes[nid]->pages.empty) ||
		    READ_ONCE(heap->nodes[nid]->pages.inbox_length) ||
		    READ_ONCE(heap->nodes[nid]->depot.length))
			return false;
	return !sgipool_quarantine_length(heap);
}

/* Each object on a list may be all that pins its block. */
static unsigned long reclaim_count(struct sgipool_store *store, int nid)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	struct sgipool_node *node = heap->nodes[nid];
	unsigned long listed, pages, objects = READ_ONCE(node->pages.objects);
	int cpu;

	if (!objects)
		return 0;
	listed = READ_ONCE(node->depot.length) * heap->batch + READ_ONCE(node->pages.inbox_length) +
		 sgipool_quarantine_length(heap);
	sgipool_for_each_cpu(cpu, store)
		listed += sgipool_drainable(store, cpu, nid);
	pages = div64_ul((u64)(listed + READ_ONCE(node->pages.free)) * READ_ONCE(node->pages.count),
			 objects);
	pages = min(pages, (listed << heap->layout.order) + READ_ONCE(node->pages.empty));
	return pages * PAGE_SIZE;
}

/* Tells the task that is reclaiming about @pages, and returns their bytes. */
static unsigned long reclaim_credit(unsigned long pages)
{
	if (in_task())
		sgipool_credit_reclaim(pages);
	return pages * PAGE_SIZE;
}

/* As reclaim_batch(), for a caller that may have interrupted the lock's holder. */
static void reclaim_try_batch(struct sgipool_node *node)
{
	if (!raw_spin_trylock(&node->heap->store.drain_lock))
		return;
	sgipool_depot_evict(node, false);
	raw_spin_unlock(&node->heap->store.drain_lock);
}

/* Takes empty pages, or else a batch's worth of the inbox or the depot. */
static struct sgipool_yield reclaim_trim(struct sgipool_store *store, int nid, unsigned long bytes)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	struct sgipool_node *node = heap->nodes[nid];
	unsigned long sorted = 0, pages;

	if (!READ_ONCE(node->pages.empty) && !READ_ONCE(node->pages.inbox_length) &&
	    READ_ONCE(node->depot.length))
		reclaim_try_batch(node);
	while (sorted < heap->batch && READ_ONCE(node->pages.inbox_length))
		sorted += max(sgipool_pages_sort(node, NULL, SGIPOOL_SORT_BUDGET), 1U);

	pages = sgipool_pages_release(node, max(DIV_ROUND_UP(bytes, PAGE_SIZE),
						sorted << heap->layout.order));
	return (struct sgipool_yield){
		.scanned = max(sorted * heap->layout.pitch, pages * PAGE_SIZE),
		.freed = reclaim_credit(pages),
	};
}

static unsigned long reclaim_flush(struct sgipool_store *store, int nid)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);

	sgipool_quarantine_drain(heap, false);
	return reclaim_credit(reclaim_node(heap->nodes[nid]));
}

static unsigned long reclaim_shrink(struct sgipool_store *store)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	unsigned long pages = reclaim_shared_lists(heap, false);

	return (pages + reclaim_tidy(heap)) * PAGE_SIZE;
}

static unsigned int reclaim_length(struct sgipool_store *store, int cpu, int nid)
{
	return sgipool_cpu_length(sgipool_heap_from(store), cpu, nid);
}

const struct sgipool_store_ops sgipool_heap_ops = {
	.length = reclaim_length,
	.detach = sgipool_cpu_detach,
	.defer = sgipool_cpu_defer,
	.rehome = sgipool_cpu_rehome,
	.age = reclaim_age,
	.is_idle = reclaim_is_idle,
	.count = reclaim_count,
	.trim = reclaim_trim,
	.flush = reclaim_flush,
	.shrink = reclaim_shrink,
};

/* Returns each free object of a paused and unused heap to its block, and releases no page. */
void sgipool_heap_gather(struct sgipool_heap *heap)
{
	int id;

	sgipool_for_each_cpu(id, &heap->store)
		if (sgipool_cpu_length(heap, id, NUMA_NO_NODE))
			sgipool_drain_unused(&heap->store, id);
	sgipool_quarantine_drain(heap, false);
	for_each_node(id) {
		while (reclaim_batch(heap->nodes[id], false))
			;
		reclaim_inbox(heap->nodes[id]);
	}
}
