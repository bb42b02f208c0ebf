// SPDX-License-Identifier: GPL-2.0
/*
 * The middle tier: a stack of full batches for each node, within that node's budget. A batch
 * comes and goes as one pointer. What the depot cannot hold or supply, the pages do.
 *
 * A list is slow to follow through lines that another CPU wrote last, since each
 * cache miss must end before the next can start. So while batches are seen to change
 * CPU, the sender notes where each eighth of a batch begins, and the receiver
 * prefetches those segments in parallel.
 */
#include "block.h"

#define TYPESAFE_BATCHES	2

/* The segments are only a hint, so a damaged link is left for the batch's user to report. */
static bool depot_step(const struct sgipool_heap *heap, void **obj)
{
	*obj = sgipool_next(heap, *obj);
	return *obj && !__sgipool_is_end(*obj);
}

static void depot_mark_segments(const struct sgipool_heap *heap, struct sgipool_slot *slot)
{
	void *obj = slot->starts[0];

	for (int i = 1; i < SGIPOOL_SEGMENTS; i++) {
		for (unsigned int step = heap->batch / SGIPOOL_SEGMENTS; step; step--)
			if (!depot_step(heap, &obj))
				return;
		slot->starts[i] = obj;
	}
}

static void depot_prefetch_segments(const struct sgipool_heap *heap, struct sgipool_slot *slot)
{
	for (unsigned int step = heap->batch / SGIPOOL_SEGMENTS; step > 1; step--) {
		for (int i = 0; i < SGIPOOL_SEGMENTS; i++) {
			if (!depot_step(heap, &slot->starts[i]))
				return;
			sgipool_prefetchw(slot->starts[i] + heap->layout.link_offset);
		}
	}
}

/* The slot of the batch that is @index from the bottom of the stack. */
static struct sgipool_slot *depot_slot(struct sgipool_depot *depot, unsigned int index)
{
	lockdep_assert_held(&depot->lock);
	return &depot->ring[(depot->oldest + index) % SGIPOOL_DEPOT_SLOTS];
}

/* Makes the stack @change batches higher. */
static void depot_count(struct sgipool_node *node, int change)
{
	long bytes = node->heap->batch * node->heap->layout.pitch;

	lockdep_assert_held(&node->depot.lock);
	WRITE_ONCE(node->depot.length, node->depot.length + change);
	sgipool_budget_spend(node->nid, change * bytes);
}

/*
 * A depot that has refused as many objects as it holds is seeing a mass free, not a
 * burst. Each of its objects might then pin a page, so it takes no more, and the caller
 * should empty it. Adds @objects to the count, and returns whether that is so.
 */
bool sgipool_depot_refused(struct sgipool_node *node, unsigned int objects)
{
	unsigned int refused = READ_ONCE(node->depot.refused);

	if (refused >= max(READ_ONCE(node->depot.length), 1U) * node->heap->batch)
		return true;
	if (objects)
		WRITE_ONCE(node->depot.refused, refused + objects);
	return false;
}

/*
 * A type-safe block is of no use to anybody for a grace period after its release. So such a depot
 * can always keep about as much as the slab allocator would.
 */
static bool depot_may_grow(struct sgipool_node *node)
{
	if (node->heap->layout.typesafe && READ_ONCE(node->depot.length) < TYPESAFE_BATCHES)
		return true;
	return sgipool_budget_has_room(node->nid);
}

/* Returns whether the depot took the full batch. */
bool sgipool_depot_push(struct sgipool_node *node, void *head)
{
	struct sgipool_depot *depot = &node->depot;
	struct sgipool_slot slot;

	if (READ_ONCE(depot->length) == node->heap->depot_batches || !READ_ONCE(depot->ring) ||
	    sgipool_depot_refused(node, 0) || !depot_may_grow(node))
		return false;
	slot = (struct sgipool_slot){ .starts = { head } };
	if (READ_ONCE(depot->cross_cpu))
		depot_mark_segments(node->heap, &slot);

	scoped_guard(raw_spinlock_irqsave, &depot->lock) {
		if (!depot->ring || depot->length == node->heap->depot_batches)
			return false;
		*depot_slot(depot, depot->length) = slot;
		depot_count(node, 1);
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
		depot_count(node, -1);
		slot = *depot_slot(depot, depot->length);
	}
	depot->unused = min(depot->unused, depot->length);
	cross_cpu = depot->sender != smp_processor_id();
	WRITE_ONCE(depot->cross_cpu, cross_cpu);
	raw_spin_unlock_irqrestore(&depot->lock, flags);

	batch->head = slot.starts[0];
	batch->length = node->heap->batch;
	if (cross_cpu && slot.starts[SGIPOOL_SEGMENTS - 1])
		depot_prefetch_segments(node->heap, &slot);
	return batch->head;
}

/*
 * Moves the oldest batch to the inbox, if there is one. With @only_unused it must be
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
	if (depot->unused || (depot->length && !only_unused)) {
		head = depot_slot(depot, 0)->starts[0];
		depot->oldest++;
		depot_count(node, -1);
		depot->unused -= !!depot->unused;
	} else {
		depot->unused = depot->length;
	}
	raw_spin_unlock_irqrestore(&depot->lock, flags);

	if (head)
		sgipool_pages_defer(node, head, node->heap->batch);
	return head;
}

/* Whether the node has so few objects that one CPU's lists could hold them all. */
static bool depot_is_needless(struct sgipool_node *node)
{
	return READ_ONCE(node->pages.objects) <= 2 * node->heap->batch;
}

/* Without a ring the depot is simply full, so this may fail. */
static void depot_add_ring(struct sgipool_node *node, gfp_t gfp)
{
	struct sgipool_slot *ring;

	if (likely(READ_ONCE(node->depot.ring)) || depot_is_needless(node))
		return;
	ring = kmalloc_node(SGIPOOL_DEPOT_SLOTS * sizeof(*ring),
			    sgipool_gfp_nowait(gfp) | __GFP_NOMEMALLOC, node->nid);
	if (ring && cmpxchg(&node->depot.ring, NULL, ring))
		kfree(ring);
}

void sgipool_depot_trim(struct sgipool_node *node)
{
	struct sgipool_slot *ring = NULL;

	if (!READ_ONCE(node->depot.ring) || !depot_is_needless(node))
		return;
	scoped_guard(raw_spinlock_irqsave, &node->depot.lock)
		if (!node->depot.length)
			ring = xchg(&node->depot.ring, NULL);
	kfree(ring);
}

static bool node_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	/* Whoever wants a single object would only have to take a full batch apart. */
	if (want == 1)
		return sgipool_pages_take(node, want, batch) || depot_pop(node, batch);
	return depot_pop(node, batch) || sgipool_pages_take(node, want, batch);
}

/* For when no page is to be had: any node will do that the caller may use. */
static struct sgipool_node *depot_find_anywhere(struct sgipool_heap *heap, unsigned int want,
						struct sgipool_batch *batch)
{
	int nid;

	for_each_online_node(nid)
		if (sgipool_task_may_use(nid) && node_take(heap->nodes[nid], want, batch))
			return heap->nodes[nid];
	return NULL;
}

/* A new block also says which node the policy, the cpuset and the distances lead to. */
static struct sgipool_node *depot_find_by_block(struct sgipool_heap *heap, struct page *block,
						gfp_t gfp, unsigned int want,
						struct sgipool_batch *batch)
{
	struct sgipool_node *node = heap->nodes[page_to_nid(block)];

	if (nr_online_nodes > 1 && node_take(node, want, batch))
		sgipool_block_discard(block);
	else
		sgipool_pages_grow(node, block, gfp, want, batch);
	if (!batch->length)
		return NULL;
	return node;
}

static struct sgipool_node *depot_find_batch(struct sgipool_heap *heap, gfp_t gfp, int nid,
					     unsigned int want, struct sgipool_batch *batch)
{
	struct sgipool_node *node;
	struct page *block;

	if (nid != NUMA_NO_NODE && node_take(heap->nodes[nid], want, batch))
		return heap->nodes[nid];

	block = sgipool_block_at_hand(heap, gfp, nid);
	if (block)
		return depot_find_by_block(heap, block, gfp, want, batch);
	/* Another node's objects come before reclaim. */
	node = depot_find_anywhere(heap, want, batch);
	if (node || !(gfp & (__GFP_DIRECT_RECLAIM | __SGIPOOL_GFP_URGENT)))
		return node;
	block = sgipool_block_alloc(heap, gfp, nid, heap->layout.min_order);
	if (block)
		return depot_find_by_block(heap, block, gfp, want, batch);
	/* Reclaim may have drained other CPUs' lists without emptying a block. */
	return depot_find_anywhere(heap, want, batch);
}

/*
 * Finds a batch as near to @nid as memory allows, or with NUMA_NO_NODE where the task's
 * policy says, and returns its node. One from the depot is full, however little was wanted.
 */
struct sgipool_node *sgipool_get_batch(struct sgipool_heap *heap, gfp_t gfp, int nid,
				       unsigned int want, struct sgipool_batch *batch)
{
	struct sgipool_node *node;

	gfp &= __SGIPOOL_GFP_REFILL;
	node = depot_find_batch(heap, gfp, nid, want, batch);
	if (node)
		depot_add_ring(node, gfp);
	return node;
}
