// SPDX-License-Identifier: GPL-2.0
/* A heap as a whole: its life and its figures. */
#include "heap.h"

static_assert(offsetof(struct sgipool_node, owner) == 0);

static void heap_free(struct sgipool_heap *heap)
{
	int nid;

	for_each_node(nid) {
		if (heap->nodes[nid])
			kfree(heap->nodes[nid]->depot.ring);
		kfree(heap->nodes[nid]);
	}
	free_percpu(heap->remotes);
	free_percpu(heap->meters);
	free_percpu(heap->cpus);
	kfree(heap);
}

static struct sgipool_node *heap_create_node(struct sgipool_heap *heap, int nid)
{
	struct sgipool_node *node = kzalloc_node(sizeof(*node), GFP_KERNEL, sgipool_home(nid));

	if (!node)
		return NULL;
	node->owner = (struct sgipool_owner){ .base.identity = __sgipool_identity, .node = node };
	node->evacuator = node->owner;
	node->heap = heap;
	node->pages.inbox = __SGIPOOL_END;
	node->nid = nid;
	node->stand_in = nid;
	raw_spin_lock_init(&node->depot.lock);
	raw_spin_lock_init(&node->pages.lock);
	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++)
		INIT_LIST_HEAD(&node->pages.lists[fill]);
	return node;
}

/* Before the first allocation, the caller sets @footprint, and the list of each node's owners. */
struct sgipool_heap *sgipool_heap_create(const struct sgipool_layout *layout, const char *name,
					 struct sgipool_quarantine *quarantine)
{
	struct sgipool_heap *heap = kzalloc(struct_size(heap, nodes, nr_node_ids), GFP_KERNEL);
	int id;

	if (!heap)
		return NULL;
	heap->layout = *layout;
	heap->name = name;
	heap->quarantine = quarantine;
	sgipool_links_choose_secret(heap);
	heap->batch = clamp(SGIPOOL_BATCH_BYTES / layout->pitch, SGIPOOL_FIRST_REFILL,
			    SGIPOOL_BATCH_OBJECTS);
	heap->depot_batches = min(SGIPOOL_DEPOT_BATCHES,
				  SGIPOOL_DEPOT_BYTES / (heap->batch * layout->pitch));
	heap->cpus = alloc_percpu(struct sgipool_cpu);
	heap->meters = alloc_percpu(struct sgipool_meter);
	if (sgipool_remote_lists())
		heap->remotes = __alloc_percpu(sgipool_remote_lists() * sizeof(*heap->remotes),
					       __alignof__(*heap->remotes));
	if (!heap->cpus || !heap->meters || (sgipool_remote_lists() && !heap->remotes))
		goto free;
	for_each_node(id) {
		heap->nodes[id] = heap_create_node(heap, id);
		if (!heap->nodes[id])
			goto free;
	}
	for_each_possible_cpu(id)
		sgipool_cpu_init(heap, id);
	if (!sgipool_store_init(&heap->store, &sgipool_heap_ops, &heap->cpus->list.gate))
		return heap;
free:
	heap_free(heap);
	return NULL;
}

/* Whether a gathered heap has lost objects, and no live one. */
static bool heap_has_only_lost(struct sgipool_heap *heap)
{
	unsigned long missing = 0;
	int nid;

	for_each_node(nid)
		missing += heap->nodes[nid]->pages.objects - heap->nodes[nid]->pages.free;
	return missing && missing == atomic_long_read(&heap->lost);
}

void sgipool_heap_destroy(struct sgipool_heap *heap)
{
	int nid;

	sgipool_store_close(&heap->store);
	sgipool_heap_gather(heap);
	if (heap_has_only_lost(heap))
		sgipool_sweep_free(heap, 0);
	sgipool_heap_release(heap);
	sgipool_store_exit(&heap->store);
	for_each_node(nid)
		sgipool_pages_abandon(heap->nodes[nid]);
	if (sgipool_is_inspecting())
		synchronize_rcu();
	heap_free(heap);
}

/* Follows no link. The figures are exact while nobody allocates or frees. */
struct sgipool_heap_stats sgipool_heap_count(struct sgipool_heap *heap)
{
	struct sgipool_heap_stats stats = { .free = sgipool_quarantine_length(heap) };
	int id;

	lockdep_assert_held(&heap->store.drain_lock);
	sgipool_for_each_cpu(id, &heap->store)
		stats.free += sgipool_cpu_length(heap, id, NUMA_NO_NODE);
	for_each_node(id) {
		struct sgipool_node *node = heap->nodes[id];

		if (!READ_ONCE(node->pages.count))
			continue;
		stats.free += READ_ONCE(node->depot.length) * heap->batch;
		scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
			stats.pages += node->pages.count;
			stats.empty += node->pages.empty;
			stats.objects += node->pages.objects;
			stats.free += node->pages.free + node->pages.inbox_length;
		}
	}
	stats.objects -= atomic_long_read(&heap->lost);
	return stats;
}

u64 sgipool_heap_allocs(struct sgipool_heap *heap)
{
	u64 allocs = 0;
	int id;

	for_each_possible_cpu(id)
		allocs += sgipool_peek(per_cpu_ptr(heap->cpus, id)->list.allocs);
	for_each_node(id)
		allocs += atomic64_read(&heap->nodes[id]->allocs);
	return allocs;
}
