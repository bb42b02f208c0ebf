// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom tier: a node's blocks of pages, each with its own free list.
 *
 * A CPU hands out next what was freed last, so a block with one live object can stay
 * in use for ever. To compact such blocks, we evacuate them: they get the node's second
 * owner, which is in no gate. Their frees then miss the inline path and come back
 * here, until the block is empty or a refill needs it.
 */
#include "block.h"

/* Blocks released between two chances for an interrupt. */
#define RELEASE_AT_ONCE	16

/* The most blocks that one refill takes objects from. */
#define TAKE_BLOCKS	SGIPOOL_STEPS(20)

/* A node with fewer pages is not worth compacting. */
#define COMPACT_FROM	32

/* While nothing is allocated, only one block in this many is evacuated. */
#define PROBE_SHARE	32

static struct list_head *pages_list_for(struct sgipool_node *node, unsigned int free,
					unsigned int objects)
{
	enum sgipool_fill fill = free < objects / 2 ? SGIPOOL_DENSE : SGIPOOL_SPARSE;

	sgipool_assert(free <= objects);
	return &node->pages.lists[!free ? SGIPOOL_FULL : free == objects ? SGIPOOL_EMPTY : fill];
}

/*
 * Changes the node's counts of pages. In /proc/meminfo they show as slab, and as
 * reclaimable if they are empty or their heap is reclaimable.
 */
static void pages_account(struct sgipool_node *node, long count, long empty)
{
	long reclaimable = node->heap->layout.reclaimable ? count : empty;

	WRITE_ONCE(node->pages.count, node->pages.count + count);
	WRITE_ONCE(node->pages.empty, node->pages.empty + empty);
	if (reclaimable)
		mod_node_page_state(NODE_DATA(node->nid), NR_SLAB_RECLAIMABLE_B,
				    reclaimable * (long)PAGE_SIZE);
	if (count != reclaimable)
		mod_node_page_state(NODE_DATA(node->nid), NR_SLAB_UNRECLAIMABLE_B,
				    (count - reclaimable) * (long)PAGE_SIZE);
}

/* Files a block under its new number of @free objects, which ends any evacuation. */
static noinline void pages_refile(struct sgipool_node *node, struct page *block, unsigned int free,
				  unsigned int objects)
{
	if (unlikely(page_private(block) != sgipool_owner_word(&node->owner))) {
		block_set_owner(block, &node->owner);
		WRITE_ONCE(node->pages.evacuating, node->pages.evacuating - 1);
	}
	list_move(&block->lru, pages_list_for(node, free, objects));
}

/*
 * Appends up to @want of a block's objects to @batch, and returns how many stay. A @fresh
 * block's list is in address order, and so needs no walk.
 */
static __always_inline unsigned int pages_take_block(struct sgipool_heap *heap, struct page *block,
						     bool fresh, unsigned int want,
						     struct sgipool_batch *batch)
{
	struct sgipool_batch list = block_list(&heap->layout, block);

	sgipool_assert(list.length && want);
	if (batch->length)
		sgipool_set_next(heap, batch->tail, list.head);
	else
		batch->head = list.head;

	if (want >= list.length) {
		batch->tail = list.tail;
		batch->length += list.length;
		block_set_word(block, block_order(block));
		return 0;
	}
	batch->tail = fresh ? list.head + (want - 1) * heap->layout.stride :
			      sgipool_skip(heap, list.head, want - 1);
	batch->length += want;
	list.head = sgipool_next(heap, batch->tail);
	list.length -= want;
	block_set_list(&heap->layout, block, list);
	return list.length;
}

/* The fullest blocks go first, so that the emptier ones get the chance to drain. */
static struct page *pages_fullest(struct sgipool_pages *pages)
{
	for (int fill = 0; fill < SGIPOOL_FULL; fill++)
		if (!list_empty(&pages->lists[fill]))
			return list_first_entry(&pages->lists[fill], struct page, lru);
	return NULL;
}

static void pages_take_inbox(struct sgipool_node *node, unsigned int want,
			     struct sgipool_batch *batch)
{
	struct sgipool_pages *pages = &node->pages;
	void *tail;

	want = min_t(unsigned long, want, pages->inbox_length);
	tail = sgipool_skip(node->heap, pages->inbox, want - 1);
	*batch = (struct sgipool_batch){ .head = pages->inbox, .tail = tail, .length = want };
	WRITE_ONCE(pages->inbox, sgipool_next(node->heap, tail));
	WRITE_ONCE(pages->inbox_length, pages->inbox_length - want);
}

static void pages_take_sorted(struct sgipool_node *node, unsigned int want,
			      struct sgipool_batch *batch)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	struct page *block;
	long was_empty = 0;

	batch->length = 0;
	for (int i = 0; i < TAKE_BLOCKS && (block = pages_fullest(&node->pages)); i++) {
		unsigned int length = block_word(block) >> block_length_shift(layout);
		unsigned int objects = block_objects(layout, block);

		/* Splitting a block's list means walking it, so only the first may be split. */
		if (batch->length && batch->length + length > want)
			break;
		if (length == objects)
			was_empty += BIT(block_order(block));
		length = pages_take_block(node->heap, block, false, want, batch);
		pages_refile(node, block, length, objects);
	}
	WRITE_ONCE(node->pages.free, node->pages.free - batch->length);
	if (was_empty)
		pages_account(node, 0, -was_empty);
}

/* Makes a batch of 1 to @want objects from the node's inbox or pages, if they have any. */
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	if (!READ_ONCE(node->pages.free) && !READ_ONCE(node->pages.inbox_length))
		return false;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		/* The inbox's objects are scattered, and using them would undo an evacuation. */
		if (node->pages.inbox_length && !(node->pages.evacuating && node->pages.free))
			pages_take_inbox(node, want, batch);
		else
			pages_take_sorted(node, want, batch);
	}
	if (batch->length)
		sgipool_set_next(node->heap, batch->tail, node->heap->end);
	return batch->length;
}

/* Makes a batch of 1 to @want objects from a new @block, and from more if they are at hand. */
void sgipool_pages_grow(struct sgipool_node *node, struct page *block, gfp_t gfp, unsigned int want,
			struct sgipool_batch *batch)
{
	struct sgipool_heap *heap = node->heap;
	unsigned int pages = 0, left;
	LIST_HEAD(fresh);

	gfp = sgipool_gfp_nowait(gfp) | __GFP_THISNODE;
	/* Objects are left over only if there is a single block. */
	batch->length = 0;
	do {
		sgipool_block_format(node, block);
		left = pages_take_block(heap, block, true, want, batch);
		list_add(&block->lru, &fresh);
		pages += BIT(block_order(block));
	} while (batch->length + sgipool_per_block(&heap->layout) <= want &&
		 (block = sgipool_block_alloc(heap, gfp, node->nid)));
	sgipool_set_next(heap, batch->tail, heap->end);

	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		list_splice(&fresh, pages_list_for(node, left, batch->length + left));
		WRITE_ONCE(node->pages.free, node->pages.free + left);
		WRITE_ONCE(node->pages.objects, node->pages.objects + batch->length + left);
		pages_account(node, pages, 0);
	}
}

/* @single is a constant: each block is one page. Returns the number of objects moved. */
static __always_inline int pages_sort(struct sgipool_node *node, void **head, int most,
				      unsigned int *emptied, bool single)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	const unsigned long mask = block_offset_mask(layout), shift = block_length_shift(layout);
	const unsigned long secret = node->heap->secret, offset = layout->link_offset;
	unsigned long objects = layout->objects[0];
	void *obj = *head;
	int count;

	for (count = 0; !__sgipool_is_end(obj) && count < most; count++) {
		union __sgipool_object *link = __sgipool_link(obj, offset);
		struct page *block = single ? __sgipool_page(obj) : block_of(obj);
		unsigned long word = block_word(block) + BIT(shift), length = word >> shift;
		/* The bits in which the old head and the new differ. */
		unsigned long change = (word ^ (unsigned long)obj) & mask;
		void *here = obj;

		sgipool_assert(sgipool_node_of(obj) == node);
		obj = (void *)(link->link ^ secret);
		link->link = (unsigned long)here ^ change ^ secret;
		block_set_word(block, word ^ change);
		if (!single) {
			objects = layout->objects[word & BLOCK_ORDER_MASK];
			most--;
		}
		if (likely(length != 1 && length != objects / 2 && length != objects))
			continue;
		if (length == 1)
			block_set_list(layout, block, (struct sgipool_batch){ here, here, 1 });
		pages_refile(node, block, length, objects);
		most -= SGIPOOL_COST_OF_REFILING;
		if (length == objects) {
			*emptied += single ? 1 : BIT(block_order(block));
			most -= SGIPOOL_COST_OF_RELEASING << (single ? 0 : block_order(block));
		}
	}
	WRITE_ONCE(*head, obj);
	return count;
}

/*
 * Moves objects from the front of the list at *@head to their blocks, and returns how
 * many. That is @most, or fewer if blocks change lists. A @head of NULL means the inbox.
 */
unsigned int sgipool_pages_sort(struct sgipool_node *node, void **head, int most)
{
	struct sgipool_pages *pages = &node->pages;
	unsigned int count, emptied = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&pages->lock, flags);
	if (node->heap->layout.order)
		count = pages_sort(node, head ?: &pages->inbox, most, &emptied, false);
	else
		count = pages_sort(node, head ?: &pages->inbox, most, &emptied, true);
	WRITE_ONCE(pages->inbox_length, pages->inbox_length - (head ? 0 : count));
	WRITE_ONCE(pages->free, pages->free + count);
	if (emptied)
		pages_account(node, 0, emptied);
	raw_spin_unlock_irqrestore(&pages->lock, flags);

	if (emptied)
		sgipool_age_later(&node->heap->store);
	return count;
}

void sgipool_pages_put_one(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);

	sgipool_set_next(node->heap, obj, node->heap->end);
	sgipool_pages_sort(node, &obj, 1);
}

/* Leaves a batch, which may be empty, in the inbox. Refills, spills and ageing empty that. */
void sgipool_pages_defer(struct sgipool_node *node, void *head)
{
	const unsigned int offset = node->heap->layout.link_offset;
	const unsigned long secret = node->heap->secret;
	unsigned int length = 0;
	void *tail = NULL;

	for (void *obj = head; !__sgipool_is_end(obj); length++) {
		tail = obj;
		obj = (void *)(__sgipool_link(obj, offset)->link ^ secret);
	}
	if (!tail)
		return;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		sgipool_set_next(node->heap, tail, node->pages.inbox);
		WRITE_ONCE(node->pages.inbox, head);
		WRITE_ONCE(node->pages.inbox_length, node->pages.inbox_length + length);
	}
	sgipool_age_later(&node->heap->store);
}

/* Whether over a quarter of the objects in the node's blocks in use are free. */
bool sgipool_pages_are_fragmented(struct sgipool_node *node)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	long empty = READ_ONCE(node->pages.empty);
	long idle = empty * sgipool_per_block(layout) >> layout->order;

	return (long)READ_ONCE(node->pages.count) - empty >= COMPACT_FROM &&
	       (long)READ_ONCE(node->pages.free) - idle >
	       ((long)READ_ONCE(node->pages.objects) - idle) / 4;
}

/* The first sparse block stays: refills use it, and may need several visits to fill it. */
static bool pages_can_evacuate(struct list_head *sparse)
{
	return sgipool_peek(sparse->next) != sgipool_peek(sparse->prev);
}

/*
 * Evacuates up to @n sparse blocks of a fragmented node. Returns whether it found any.
 *
 * Evacuation moves no object. It pays only while freed objects are being replaced, and
 * in a mass free it would just slow every call. So with an @n of 0 only a few blocks are
 * evacuated, as probes: their frees come back here, and show when allocation resumes.
 */
bool sgipool_pages_evacuate(struct sgipool_node *node, unsigned int n)
{
	struct sgipool_pages *pages = &node->pages;
	struct list_head *sparse = &pages->lists[SGIPOOL_SPARSE];

	if (!n && (unsigned long)READ_ONCE(pages->evacuating) << node->heap->layout.order <
		  (READ_ONCE(pages->count) - READ_ONCE(pages->empty)) / PROBE_SHARE)
		n = 2;
	if (!n || !sgipool_pages_are_fragmented(node) || !pages_can_evacuate(sparse))
		return false;

	scoped_guard(raw_spinlock_irqsave, &pages->lock) {
		for (; n && pages_can_evacuate(sparse); n--) {
			struct page *block = list_last_entry(sparse, struct page, lru);

			block_set_owner(block, &node->evacuator);
			list_move_tail(&block->lru, &pages->lists[SGIPOOL_EVACUATING]);
			WRITE_ONCE(pages->evacuating, pages->evacuating + 1);
		}
	}
	return true;
}

/* Moves the oldest empty blocks, about @count pages of them, to @doomed. Returns their pages. */
static long pages_take_empty(struct sgipool_node *node, long count, struct list_head *doomed)
{
	struct sgipool_pages *pages = &node->pages;
	struct list_head *empty = &pages->lists[SGIPOOL_EMPTY], *link = empty;
	long taken = 0, objects = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&pages->lock, flags);
	for (int i = 0; i < RELEASE_AT_ONCE && taken < count && link->prev != empty; i++) {
		link = link->prev;
		taken += BIT(block_order(list_entry(link, struct page, lru)));
		objects += block_objects(&node->heap->layout, list_entry(link, struct page, lru));
	}
	if (taken)
		list_bulk_move_tail(doomed, link, empty->prev);
	WRITE_ONCE(pages->free, pages->free - objects);
	WRITE_ONCE(pages->objects, pages->objects - objects);
	pages_account(node, -taken, -taken);
	raw_spin_unlock_irqrestore(&pages->lock, flags);
	return taken;
}

/* Releases empty blocks, oldest first, until @count pages have gone. Returns how many did. */
unsigned long sgipool_pages_release(struct sgipool_node *node, unsigned long count)
{
	unsigned long released, now = 1;
	struct page *block, *next;

	/* Do not chase pages that other CPUs keep emptying. */
	count = min(count, READ_ONCE(node->pages.empty));
	for (released = 0; now && released < count; released += now) {
		LIST_HEAD(doomed);

		now = pages_take_empty(node, count - released, &doomed);
		list_for_each_entry_safe(block, next, &doomed, lru)
			sgipool_block_release(node->heap, block);
	}
	return released;
}

/* Frees all objects of a block that is not empty, and that nobody else uses. Returns how many. */
unsigned int sgipool_pages_empty(struct sgipool_node *node, struct page *block)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	unsigned int objects = block_objects(layout, block);
	unsigned int live = objects - block_list(layout, block).length;

	sgipool_block_relink(node->heap, block);
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		pages_refile(node, block, objects, objects);
		WRITE_ONCE(node->pages.free, node->pages.free + live);
		pages_account(node, 0, BIT(block_order(block)));
	}
	return live;
}

void sgipool_pages_abandon(struct sgipool_node *node)
{
	struct page *block, *next;

	for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
		list_for_each_entry_safe(block, next, &node->pages.lists[fill], lru) {
			list_del(&block->lru);
			sgipool_block_abandon(node->heap, block);
			cond_resched();
		}
	}
}
