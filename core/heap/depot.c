// SPDX-License-Identifier: GPL-2.0
/*
 * The middle tier: a bounded stack of full batches for each node. A batch comes
 * and goes as one pointer. What the depot cannot hold or supply, the pages do.
 *
 * A list is slow to follow through lines that another CPU wrote last, since each
 * cache miss must end before the next can start. So while batches are seen to change
 * CPU, the sender notes where each eighth of a batch begins, and the receiver
 * prefetches those segments in parallel.
 */
#include "heap.h"

static void depot_mark_segments(const struct sgipool_heap *heap, struct sgipool_slot *slot)
{
	void *obj = slot->starts[0];

	for (int i = 1; i < SGIPOOL_SEGMENTS; i++) {
		for (unsigned int step = heap->batch / SGIPOOL_SEGMENTS; step; step--)
			obj = sgipool_next(heap, obj);
		slot->starts[i] = obj;
	}
}

static void depot_prefetch_segments(const struct sgipool_heap *heap, struct sgipool_slot *slot)
{
	for (unsigned int step = heap->batch / SGIPOOL_SEGMENTS; step > 1; step--) {
		for (int i = 0; i < SGIPOOL_SEGMENTS; i++) {
			slot->starts[i] = sgipool_next(heap, slot->starts[i]);
			sgipool_prefetchw(slot->starts[i] + heap->layout.link_offset);
		}
	}
}

static bool depot_push(struct sgipool_node *node, void *head)
{
	struct sgipool_slot slot = { .starts = { head } };
	struct sgipool_depot *depot = &node->depot;

	if (READ_ONCE(depot->length) == node->heap->depot_batches)
		return false;
	if (READ_ONCE(depot->cross_cpu))
		depot_mark_segments(node->heap, &slot);

	scoped_guard(raw_spinlock_irqsave, &depot->lock) {
		if (depot->length == node->heap->depot_batches)
			return false;
		depot->stack[depot->length] = slot;
		WRITE_ONCE(depot->length, depot->length + 1);
		depot->sender = smp_processor_id();
	}
	return true;
}

static bool depot_pop(struct sgipool_node *node, struct sgipool_batch *batch)
{
	struct sgipool_depot *depot = &node->depot;
	struct sgipool_slot slot = {};
	unsigned long flags;
	bool cross_cpu;

	if (READ_ONCE(depot->refused))
		WRITE_ONCE(depot->refused, 0);
	if (!READ_ONCE(depot->length))
		return false;

	raw_spin_lock_irqsave(&depot->lock, flags);
	if (depot->length) {
		WRITE_ONCE(depot->length, depot->length - 1);
		slot = depot->stack[depot->length];
	}
	depot->unused = min(depot->unused, depot->length);
	cross_cpu = depot->sender != smp_processor_id();
	WRITE_ONCE(depot->cross_cpu, cross_cpu);
	raw_spin_unlock_irqrestore(&depot->lock, flags);

	batch->head = slot.starts[0];
	batch->length = node->heap->batch;
	if (cross_cpu && slot.starts[1])
		depot_prefetch_segments(node->heap, &slot);
	return batch->head;
}

/*
 * Returns the oldest batch to its pages, if there is one. With @only_unused it must be
 * untouched since the last ageing, and if none is, the rest start to count as unused.
 */
bool sgipool_depot_evict(struct sgipool_node *node, bool only_unused)
{
	struct sgipool_depot *depot = &node->depot;
	unsigned long flags;
	void *head = NULL;

	if (!READ_ONCE(depot->length))
		return false;
	raw_spin_lock_irqsave(&depot->lock, flags);
	sgipool_assert(depot->unused <= depot->length);
	if (only_unused ? depot->unused : depot->length) {
		head = depot->stack[0].starts[0];
		WRITE_ONCE(depot->length, depot->length - 1);
		memmove(depot->stack, depot->stack + 1, depot->length * sizeof(*depot->stack));
		depot->unused -= !!depot->unused;
	} else {
		depot->unused = depot->length;
	}
	raw_spin_unlock_irqrestore(&depot->lock, flags);

	if (head)
		sgipool_pages_put(node, head);
	return head;
}

/*
 * A depot that has refused as many batches as it holds is seeing a mass free, not a
 * burst. Each of its objects might then pin a page, so it empties itself too.
 */
void sgipool_depot_put(struct sgipool_node *node, void *head)
{
	unsigned int refused = READ_ONCE(node->depot.refused);

	if (refused >= node->heap->depot_batches) {
		sgipool_depot_evict(node, false);
		sgipool_pages_put(node, head);
	} else if (depot_push(node, head)) {
		sgipool_age_later(node->heap);
	} else {
		WRITE_ONCE(node->depot.refused, refused + 1);
		sgipool_pages_put(node, head);
	}
}

static bool node_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	/* Whoever wants a single object would only have to take a full batch apart. */
	if (want == 1)
		return sgipool_pages_take(node, want, batch) || depot_pop(node, batch);
	return depot_pop(node, batch) || sgipool_pages_take(node, want, batch);
}

/*
 * Finds a batch, as near to @nid as memory allows, and returns the node that it
 * belongs to. One from the depot is full, however little was wanted.
 */
struct sgipool_node *sgipool_get_batch(struct sgipool_heap *heap, gfp_t gfp, int nid,
				       unsigned int want, struct sgipool_batch *batch)
{
	struct sgipool_node *node = heap->nodes[nid];
	int other;

	if (node_take(node, want, batch))
		return node;

	gfp &= __SGIPOOL_GFP_REFILL;
	if (nr_online_nodes > 1) {
		node = sgipool_pages_grow(heap, sgipool_gfp_nowait(gfp) | __GFP_THISNODE, nid, want,
					  batch);
		if (node)
			return node;
		/* The next page may well be remote. First use up those that already are. */
		for_each_online_node(other)
			if (node_take(heap->nodes[other], want, batch))
				return heap->nodes[other];
	}
	return sgipool_pages_grow(heap, gfp, nid, want, batch);
}
