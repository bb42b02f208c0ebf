// SPDX-License-Identifier: GPL-2.0
/* A debug build's check of a whole heap, which nobody may allocate from or free to meanwhile. */
#include <linux/xarray.h>

#include "block.h"

struct walk {
	struct sgipool_heap *heap;
	struct xarray seen;
	const char *fault;		/* the first */
	unsigned long objects;
};

static bool validate(struct walk *walk, bool holds, const char *fault)
{
	if (!holds && !walk->fault)
		walk->fault = fault;
	return !walk->fault;
}

static bool validate_is_entry(const struct sgipool_layout *layout, void *obj)
{
	unsigned long offset = obj - page_address(block_of(obj));

	return offset % layout->stride == 0 &&
	       offset / layout->stride < block_objects(layout, block_of(obj));
}

/* Returns whether it is safe to follow @obj's link. A @node of NULL means any of the heap's. */
static bool validate_object(struct walk *walk, struct sgipool_node *node, void *obj)
{
	unsigned long index = (unsigned long)obj / __SGIPOOL_GRAIN;

	walk->objects++;
	/* With memory short, an object that is free twice can slip by. */
	return validate(walk, sgipool_identify(obj) == SGIPOOL_IN_POOL &&
			sgipool_heap_of(obj) == walk->heap &&
			(!node || sgipool_node_of(obj) == node),
			"a list leads to a page of another owner") &&
	       validate(walk, validate_is_entry(&walk->heap->layout, obj),
			"a list leads to an address that is no object") &&
	       validate(walk, xa_insert(&walk->seen, index, xa_mk_value(0),
					GFP_NOWAIT | __GFP_NOWARN) != -EBUSY,
			"an object is free twice");
}

static void validate_batch(struct walk *walk, struct sgipool_node *node, void *obj,
			   unsigned long length)
{
	for (; !__sgipool_is_end(obj) && length && validate_object(walk, node, obj); length--)
		obj = sgipool_read_link(walk->heap, obj);
	validate(walk, obj == __SGIPOOL_END && !length, "a list is not as long as its count");
}

static unsigned int validate_block(struct walk *walk, struct sgipool_node *node, struct page *block,
				   enum sgipool_fill fill)
{
	struct sgipool_owner *owner = fill == SGIPOOL_EVACUATING ? &node->evacuator : &node->owner;
	struct sgipool_batch list = block_list(&walk->heap->layout, block);
	unsigned int objects = block_objects(&walk->heap->layout, block);
	void *obj = list.head, *last = list.tail;

	for (unsigned int i = 0; i < list.length && validate_object(walk, node, obj); i++) {
		validate(walk, block_of(obj) == block, "a block's list leaves the block");
		last = obj;
		obj = sgipool_read_link(walk->heap, obj);
	}
	validate(walk, last == list.tail, "a block's list does not end at its tail");
	validate(walk, (fill == SGIPOOL_FULL) == !list.length &&
		 (fill == SGIPOOL_EMPTY) == (list.length == objects),
		 "a block is filed under the wrong fill");
	block_for_each_page(page, block)
		validate(walk, page_private(page) == sgipool_owner_word(owner) &&
			 compound_head(page) == block, "a page has the wrong owner or head");
	return list.length;
}

static void validate_node(struct walk *walk, struct sgipool_node *node)
{
	unsigned long count = 0, empty = 0, objects = 0, free = 0, evacuating = 0;
	struct sgipool_depot *depot = &node->depot;
	struct page *block;

	for (unsigned int i = depot->oldest; i != depot->oldest + depot->length; i++)
		validate_batch(walk, node, depot->ring[i % SGIPOOL_DEPOT_SLOTS].starts[0],
			       walk->heap->batch);
	validate_batch(walk, node, node->pages.inbox, node->pages.inbox_length);
	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
		list_for_each_entry(block, &node->pages.lists[fill], lru) {
			free += validate_block(walk, node, block, fill);
			objects += block_objects(&walk->heap->layout, block);
			if (fill == SGIPOOL_EMPTY)
				empty += BIT(block_order(block));
			evacuating += fill == SGIPOOL_EVACUATING;
			count += BIT(block_order(block));
			cond_resched();
		}
	}
	validate(walk, count == node->pages.count && empty == node->pages.empty &&
		 objects == node->pages.objects && free == node->pages.free &&
		 evacuating == node->pages.evacuating,
		 "a node's counts disagree with its pages");
}

/* Returns NULL, or what is wrong. The caller has @held free objects of any kind, or NULLs. */
const char *sgipool_heap_validate(struct sgipool_heap *heap, void **held, size_t n)
{
	struct sgipool_quarantine *q = heap->quarantine;
	struct walk walk = { .heap = heap };
	int id;

	xa_init(&walk.seen);
	sgipool_store_pause(&heap->store);
	for_each_possible_cpu(id) {
		struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
		struct sgipool_node *owner = (void *)(cpu->list.gate & ~__SGIPOOL_OPEN);

		validate(&walk, !__sgipool_is_shut(&cpu->list.gate), "a gate was left shut");
		validate_batch(&walk, owner, cpu->list.head, heap->batch - cpu->list.room);
		if (cpu->spare)
			validate_batch(&walk, owner, cpu->spare, heap->batch);
		for (unsigned int i = 0; i < sgipool_remote_lists(); i++) {
			struct sgipool_remote *list = per_cpu_ptr(heap->remotes, id) + i;

			if (list->length)
				validate_batch(&walk, heap->nodes[list->nid], list->head,
					       list->length);
		}
	}
	for_each_node(id)
		validate_node(&walk, heap->nodes[id]);
	for (unsigned int i = 0; i < sgipool_quarantine_length(heap); i++)
		validate_object(&walk, NULL, q->objects[(q->left + i) % SGIPOOL_QUARANTINE]);
	scoped_guard(raw_spinlock, &heap->store.drain_lock)
		validate(&walk, walk.objects == sgipool_heap_count(heap).free,
			 "the free count is wrong");
	for (size_t i = 0; i < n; i++)
		if (held[i] && sgipool_is_marked(held[i]) && sgipool_heap_of(held[i]) == heap)
			validate_object(&walk, NULL, held[i]);
	sgipool_store_resume(&heap->store);
	xa_destroy(&walk.seen);
	return walk.fault;
}
