// SPDX-License-Identifier: GPL-2.0
/* A debug build's check of a whole heap, which nobody may allocate from or free to meanwhile. */
#include <linux/xarray.h>

#include "heap.h"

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

/* Returns whether it is safe to follow @obj's link. A @node of NULL means any of the heap's. */
static bool validate_object(struct walk *walk, struct sgipool_node *node, void *obj)
{
	const struct sgipool_layout *layout = &walk->heap->layout;
	unsigned long index = (unsigned long)obj / __SGIPOOL_GRAIN;

	walk->objects++;
	/* With memory short, an object that is free twice can slip by. */
	return validate(walk, sgipool_identify(obj) == SGIPOOL_POOL &&
			(node ? sgipool_node_of(obj) == node : sgipool_heap_of(obj) == walk->heap),
			"a list leads to a page of another owner") &&
	       validate(walk, offset_in_page(obj) % layout->stride == 0 &&
			offset_in_page(obj) / layout->stride < layout->per_page,
			"a list leads to an address that is no object") &&
	       validate(walk, xa_insert(&walk->seen, index, xa_mk_value(0),
					GFP_NOWAIT | __GFP_NOWARN) != -EBUSY,
			"an object is free twice");
}

static void validate_batch(struct walk *walk, struct sgipool_node *node, void *obj,
			   unsigned long length)
{
	for (; !__sgipool_is_end(obj) && length && validate_object(walk, node, obj); length--)
		obj = sgipool_next(walk->heap, obj);
	validate(walk, obj == walk->heap->end && !length, "a list is not as long as its count");
}

static unsigned int validate_page(struct walk *walk, struct sgipool_node *node, struct page *page,
				  enum sgipool_fill fill)
{
	unsigned int per_page = walk->heap->layout.per_page;
	struct sgipool_batch list = sgipool_page_list(page);
	void *obj = list.head, *last = list.tail;

	for (unsigned int i = 0; i < list.length && validate_object(walk, node, obj); i++) {
		validate(walk, __sgipool_page(obj) == page, "a page's list leaves the page");
		last = obj;
		obj = sgipool_next(walk->heap, obj);
	}
	validate(walk, last == list.tail, "a page's list does not end at its tail");
	validate(walk, (fill == SGIPOOL_FULL) == !list.length &&
		 (fill == SGIPOOL_EMPTY) == (list.length == per_page),
		 "a page is filed under the wrong fill");
	validate(walk, page_private(page) ==
		 sgipool_owner_word(fill == SGIPOOL_EVACUATING ? &node->evacuator : &node->owner),
		 "a page has the wrong owner");
	return list.length;
}

static void validate_node(struct walk *walk, struct sgipool_node *node)
{
	unsigned long count = 0, empty = 0, free = 0, evacuating = 0;
	struct sgipool_depot *depot = &node->depot;
	struct page *page;

	for (unsigned int i = depot->oldest; i != depot->oldest + depot->length; i++)
		validate_batch(walk, node, depot->ring[i % SGIPOOL_DEPOT_SLOTS].starts[0],
			       walk->heap->batch);
	validate_batch(walk, node, node->pages.inbox, node->pages.inbox_length);
	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
		list_for_each_entry(page, &node->pages.lists[fill], lru) {
			free += validate_page(walk, node, page, fill);
			empty += fill == SGIPOOL_EMPTY;
			evacuating += fill == SGIPOOL_EVACUATING;
			count++;
			cond_resched();
		}
	}
	validate(walk, count == node->pages.count && empty == node->pages.empty &&
		 free == node->pages.free && evacuating == node->pages.evacuating,
		 "a node's counts disagree with its pages");
}

/* Returns NULL, or what is wrong. */
const char *sgipool_heap_validate(struct sgipool_heap *heap)
{
	struct sgipool_quarantine *q = heap->quarantine;
	struct walk walk = { .heap = heap };
	int id;

	xa_init(&walk.seen);
	sgipool_heap_pause(heap);
	for_each_possible_cpu(id) {
		struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
		unsigned int spare = cpu->spare ? heap->batch : 0;
		struct sgipool_node *owner = (void *)(cpu->list.gate & ~__SGIPOOL_OPEN);

		validate(&walk, !__sgipool_is_shut(&cpu->list), "a gate was left shut");
		validate_batch(&walk, owner, cpu->list.head, sgipool_cpu_length(heap, id) - spare);
		validate_batch(&walk, owner, cpu->spare ?: heap->end, spare);
	}
	for_each_node(id)
		validate_node(&walk, heap->nodes[id]);
	for (unsigned int i = 0; i < sgipool_quarantine_length(heap); i++)
		validate_object(&walk, NULL, q->objects[(q->left + i) % SGIPOOL_QUARANTINE]);
	scoped_guard(raw_spinlock, &heap->drain_lock)
		validate(&walk, walk.objects == sgipool_heap_count(heap).free,
			 "the free count is wrong");
	for (unsigned long i = 0; i < heap->reserve->length; i++)
		if (sgipool_heap_of(heap->reserve->objects[i]) == heap)
			validate_object(&walk, NULL, heap->reserve->objects[i]);
	sgipool_heap_resume(heap, false);
	xa_destroy(&walk.seen);
	return walk.fault;
}
