// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom tier: a node's blocks of pages, each with its own free list.
 *
 * A CPU hands out next what was freed last, so a block with one live object can stay
 * in use for ever. To compact such blocks, we evacuate them: they get the node's second
 * owner, which is in no gate. Their frees then miss the inline path and come back
 * here, until the block is empty or a refill needs it.
 *
 * A heap keeps no empty block. A free that empties one releases it as soon as it holds no lock,
 * and the page allocator's per-CPU lists then offer it to every cache and to everybody else.
 * Background work does the same before it ends.
 */
#include "block.h"

/* Blocks released between two chances for an interrupt. */
#define RELEASE_AT_ONCE	16

/* The most blocks that one refill takes objects from. */
#define TAKE_BLOCKS	SGIPOOL_STEPS(20)

/* A refill adds blocks while it stays within these. Shuffling an object takes 19 instructions. */
#define GROW_OBJECTS	SGIPOOL_STEPS(160U)
#define GROW_BLOCKS	4

/* A node with fewer pages is not worth compacting. */
#define COMPACT_FROM	32

/* While nothing is allocated, only one block in this many is evacuated. */
#define PROBE_SHARE	32

/* An allocation in the middle of a mass free slows no more frees than this. */
#define EVACUATE_PER_ALLOC	128L

static struct list_head *pages_list_for(struct sgipool_node *node, unsigned int free,
					unsigned int objects)
{
	struct list_head *lists = node->pages.lists;

	sgipool_assert(free <= objects);
	if (!free)
		return &lists[SGIPOOL_FULL];
	if (free == objects)
		return &lists[SGIPOOL_EMPTY];
	if (free < objects / 2)
		return &lists[SGIPOOL_DENSE];
	return &lists[SGIPOOL_SPARSE];
}

static void footprint_add(struct sgipool_footprint *footprint, long count)
{
	long pages = atomic_long_add_return_relaxed(count, &footprint->pages);
	long peak = atomic_long_read(&footprint->peak);

	while (pages > peak && !atomic_long_try_cmpxchg_relaxed(&footprint->peak, &peak, pages))
		;
}

/* Changes the node's counts of pages. In /proc/meminfo they show as slab. */
static void pages_account(struct sgipool_node *node, long count, long empty)
{
	enum node_stat_item item = NR_SLAB_UNRECLAIMABLE_B;

	lockdep_assert_held(&node->pages.lock);
	WRITE_ONCE(node->pages.count, node->pages.count + count);
	WRITE_ONCE(node->pages.empty, node->pages.empty + empty);
	if (!count)
		return;
	if (node->heap->layout.reclaimable)
		item = NR_SLAB_RECLAIMABLE_B;
	mod_node_page_state(NODE_DATA(node->nid), item, count * (long)PAGE_SIZE);
	footprint_add(node->heap->footprint, count);
}

/* Files a block under its new number of @free objects, which ends any evacuation. */
static noinline void pages_refile(struct sgipool_node *node, struct page *block, unsigned int free,
				  unsigned int objects)
{
	lockdep_assert_held(&node->pages.lock);
	if (unlikely(page_private(block) != sgipool_owner_word(&node->owner))) {
		block_set_owner(block, sgipool_owner_word(&node->owner));
		WRITE_ONCE(node->pages.evacuating, node->pages.evacuating - 1);
	}
	list_move(&block->lru, pages_list_for(node, free, objects));
}

/* Appends up to @want of a block's objects to @batch, and returns how many stay. */
static __always_inline unsigned int pages_take_block(struct sgipool_heap *heap, struct page *block,
						     unsigned int want, struct sgipool_batch *batch)
{
	struct sgipool_batch list = block_list(&heap->layout, block), taken = list;

	sgipool_assert(list.length && want);
	if (want >= list.length) {
		list.length = 0;
	} else if (!sgipool_batch_split(heap, &list, want, &taken)) {
		block_set_list(&heap->layout, block, list);
		return 0;
	}
	block_set_list(&heap->layout, block, list);

	if (batch->length)
		sgipool_set_next(heap, batch->tail, taken.head);
	else
		batch->head = taken.head;
	batch->tail = taken.tail;
	batch->length += taken.length;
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

static struct sgipool_batch pages_inbox(struct sgipool_pages *pages)
{
	return (struct sgipool_batch){ .head = pages->inbox, .length = pages->inbox_length };
}

static void pages_set_inbox(struct sgipool_pages *pages, struct sgipool_batch inbox)
{
	lockdep_assert_held(&pages->lock);
	WRITE_ONCE(pages->inbox, inbox.head);
	WRITE_ONCE(pages->inbox_length, inbox.length);
}

static void pages_take_inbox(struct sgipool_node *node, unsigned int want,
			     struct sgipool_batch *batch)
{
	struct sgipool_batch inbox = pages_inbox(&node->pages);

	sgipool_batch_split(node->heap, &inbox, min(want, inbox.length), batch);
	pages_set_inbox(&node->pages, inbox);
}

static void pages_take_sorted(struct sgipool_node *node, unsigned int want,
			      struct sgipool_batch *batch)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	struct page *block;
	long was_empty = 0, gone = 0;

	for (int i = 0; i < TAKE_BLOCKS && (block = pages_fullest(&node->pages)); i++) {
		unsigned int length = block_length(layout, block);
		unsigned int objects = block_objects(layout, block), left;

		/* Splitting a block's list means walking it, so only the first may be split. */
		if (batch->length && batch->length + length > want)
			break;
		if (length == objects)
			was_empty += BIT(block_order(block));
		left = pages_take_block(node->heap, block, want, batch);
		pages_refile(node, block, left, objects);
		gone += length - left;
	}
	WRITE_ONCE(node->pages.free, node->pages.free - gone);
	if (was_empty)
		pages_account(node, 0, -was_empty);
}

/* Makes a batch of 1 to @want objects from the node's inbox or pages, if they have any. */
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch)
{
	batch->length = 0;
	if (!READ_ONCE(node->pages.free) && !READ_ONCE(node->pages.inbox_length))
		return false;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		/* The inbox's objects are scattered, and using them would undo an evacuation. */
		if (node->pages.inbox_length && !(node->pages.evacuating && node->pages.free))
			pages_take_inbox(node, want, batch);
		else
			pages_take_sorted(node, want, batch);
	}
	sgipool_report_damage(node->heap);
	if (batch->length)
		sgipool_set_next(node->heap, batch->tail, __SGIPOOL_END);
	return batch->length;
}

/* Makes a batch of up to @want objects from a new @block, and from more if they are at hand. */
void sgipool_pages_grow(struct sgipool_node *node, struct page *block, gfp_t gfp, unsigned int want,
			struct sgipool_batch *batch)
{
	struct sgipool_heap *heap = node->heap;
	unsigned int order = block_order(block), each = block_objects(&heap->layout, block);
	unsigned int blocks = 0, objects = 0, left;
	LIST_HEAD(fresh);

	/* The first block has woken kswapd, if that was due. */
	gfp = (sgipool_gfp_nowait(gfp) & ~__GFP_KSWAPD_RECLAIM) | __GFP_THISNODE;
	/* Objects are left over only if there is a single block. */
	batch->length = 0;
	do {
		sgipool_block_format(node, block);
		left = pages_take_block(heap, block, want, batch);
		list_add(&block->lru, &fresh);
		objects += each;
	} while (++blocks < GROW_BLOCKS && objects + each <= min(want, GROW_OBJECTS) &&
		 (block = sgipool_block_alloc(heap, gfp, node->nid, order)));
	if (batch->length)
		sgipool_set_next(heap, batch->tail, __SGIPOOL_END);

	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		list_splice(&fresh, pages_list_for(node, left, objects));
		WRITE_ONCE(node->pages.free, node->pages.free + left);
		WRITE_ONCE(node->pages.objects, node->pages.objects + objects);
		pages_account(node, blocks << order, 0);
	}
	sgipool_age_later(&heap->store);
}

/* Files a block that has just got @obj as its number @length. Returns what that has cost. */
static noinline int pages_reach(struct sgipool_node *node, struct page *block, void *obj,
				unsigned int length, unsigned int *emptied)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	unsigned int objects = block_objects(layout, block);

	if (length == 1)
		block_set_list(layout, block, (struct sgipool_batch){ obj, obj, 1 });
	pages_refile(node, block, length, objects);
	if (length < objects)
		return SGIPOOL_COST_OF_REFILING;
	*emptied += BIT(block_order(block));
	return SGIPOOL_COST_OF_REFILING + SGIPOOL_COST_OF_RELEASING(block_order(block));
}

/* @single is a constant: each block is one page. Returns the number of objects moved. */
static __always_inline int pages_sort(struct sgipool_node *node, struct sgipool_batch *list,
				      int most, unsigned int *emptied, bool single)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	const unsigned long mask = block_offset_mask(layout), shift = block_length_shift(layout);
	const unsigned long encoder = node->heap->encoder, decoder = node->heap->decoder;
	const unsigned long offset = layout->link_offset;
	unsigned long objects = layout->objects[0];
	void *obj = list->head;
	int left = most;

	/* An object counts against @left, and any other work against @most too. */
	while (!__sgipool_is_end(obj) && left > 0) {
		union __sgipool_object *link = __sgipool_link(obj, offset);
		void *next = __sgipool_decode(obj, link->link, decoder);
		struct page *block = single ? __sgipool_page(obj) : block_of(obj);
		unsigned long word, change, length;

		sgipool_assert(sgipool_node_of(obj) == node);
		if (unlikely(!__sgipool_may_follow(obj, next))) {
			sgipool_give_up(node->heap, obj, list->length - (most - left));
			*list = SGIPOOL_NO_BATCH;
			return most - left;
		}
		word = block_word(block) + BIT(shift);
		/* The bits in which the old head and the new differ. */
		change = (word ^ (unsigned long)obj) & mask;
		block_set_word(block, word ^ change);
		link->link = __sgipool_encode(obj, (void *)((unsigned long)obj ^ change), encoder);
		length = word >> shift;
		left--;
		if (!single) {
			objects = layout->objects[word & BLOCK_ORDER_MASK];
			left--;
			most--;
		}
		if (unlikely(length == 1 || length == objects / 2 || length == objects)) {
			int cost = pages_reach(node, block, obj, length, emptied);

			left -= cost;
			most -= cost;
		}
		obj = next;
	}
	list->head = obj;
	list->length -= most - left;
	/* Only a double free can make the links and the count disagree. */
	if (__sgipool_is_end(obj) || !list->length)
		*list = SGIPOOL_NO_BATCH;
	return most - left;
}

/*
 * Moves objects from the front of @list to their blocks, and returns how many. That is @most, or
 * fewer if blocks change lists. A @list of NULL means the inbox.
 */
unsigned int sgipool_pages_sort(struct sgipool_node *node, struct sgipool_batch *list, int most)
{
	struct sgipool_pages *pages = &node->pages;
	unsigned int count, emptied = 0;
	struct sgipool_batch from;
	unsigned long flags;

	raw_spin_lock_irqsave(&pages->lock, flags);
	from = list ? *list : pages_inbox(pages);
	if (node->heap->layout.order)
		count = pages_sort(node, &from, most, &emptied, false);
	else
		count = pages_sort(node, &from, most, &emptied, true);
	if (list)
		*list = from;
	else
		pages_set_inbox(pages, from);
	WRITE_ONCE(pages->free, pages->free + count);
	if (emptied)
		pages_account(node, 0, emptied);
	raw_spin_unlock_irqrestore(&pages->lock, flags);

	sgipool_report_damage(node->heap);
	if (emptied)
		sgipool_age_later(&node->heap->store);
	return count;
}

void sgipool_pages_put_one(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);
	struct sgipool_batch one = { .head = obj, .length = 1 };

	sgipool_set_next(node->heap, obj, __SGIPOOL_END);
	sgipool_pages_sort(node, &one, 1);
}

/* An empty inbox takes a list as it is. */
static bool pages_adopt(struct sgipool_pages *pages, struct sgipool_batch list)
{
	scoped_guard(raw_spinlock_irqsave, &pages->lock) {
		if (pages->inbox_length)
			return false;
		pages_set_inbox(pages, list);
	}
	return true;
}

/* To put a list in front of another takes a walk to its tail. */
static void pages_prepend(struct sgipool_node *node, struct sgipool_batch list)
{
	struct sgipool_batch whole;

	if (!sgipool_batch_split(node->heap, &list, list.length, &whole)) {
		sgipool_report_damage(node->heap);
		return;
	}
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		sgipool_set_next(node->heap, whole.tail, node->pages.inbox);
		whole.length += node->pages.inbox_length;
		pages_set_inbox(&node->pages, whole);
	}
}

/* Leaves a list, which may be empty, in the inbox. Refills, spills and ageing empty that. */
void sgipool_pages_defer(struct sgipool_node *node, void *head, unsigned int length)
{
	struct sgipool_batch list = { .head = head, .length = length };

	if (!length)
		return;
	if (READ_ONCE(node->pages.inbox_length) || !pages_adopt(&node->pages, list))
		pages_prepend(node, list);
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
 * Evacuates sparse blocks of a fragmented node, until that makes so many @pages or @objects that
 * are not free. Returns whether it found any.
 */
bool sgipool_pages_evacuate(struct sgipool_node *node, int pages, long objects)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	struct list_head *sparse = &node->pages.lists[SGIPOOL_SPARSE];

	if (!sgipool_pages_are_fragmented(node) || !pages_can_evacuate(sparse))
		return false;
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		while (pages > 0 && objects > 0 && pages_can_evacuate(sparse)) {
			struct page *block = list_last_entry(sparse, struct page, lru);

			pages -= BIT(block_order(block));
			objects -= block_objects(layout, block) - block_length(layout, block);
			block_set_owner(block, sgipool_owner_word(&node->evacuator));
			list_move_tail(&block->lru, &node->pages.lists[SGIPOOL_EVACUATING]);
			WRITE_ONCE(node->pages.evacuating, node->pages.evacuating + 1);
		}
	}
	return true;
}

/*
 * For a free that has come to the pages, after so many @allocs on its CPU.
 *
 * Evacuation moves no object. It pays only while freed objects are being replaced, and in a mass
 * free it would just slow every call. So without allocations only a few blocks are evacuated, as
 * probes: their frees come back here, and show when allocation resumes.
 */
void sgipool_pages_compact(struct sgipool_node *node, unsigned int allocs)
{
	unsigned int order = node->heap->layout.order;

	if (!allocs) {
		if ((unsigned long)READ_ONCE(node->pages.evacuating) << order <
		    READ_ONCE(node->pages.count) / PROBE_SHARE)
			sgipool_pages_evacuate(node, 2 << order, LONG_MAX);
		return;
	}
	if (sgipool_pages_evacuate(node, SGIPOOL_EVACUATE_PAGES, allocs * EVACUATE_PER_ALLOC))
		return;
	/* Refills leave the inbox alone now, and each object in it may keep a block. */
	if (READ_ONCE(node->pages.inbox_length))
		sgipool_pages_sort(node, NULL, SGIPOOL_SORT_BUDGET);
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

	block_set_list(layout, block, sgipool_link_all(node->heap, page_address(block), objects));
	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		pages_refile(node, block, objects, objects);
		WRITE_ONCE(node->pages.free, node->pages.free + live);
		pages_account(node, 0, BIT(block_order(block)));
	}
	return live;
}

/* The same, but it releases the block, and so need not link its objects. */
unsigned int sgipool_pages_drop(struct sgipool_node *node, struct page *block)
{
	unsigned int objects = block_objects(&node->heap->layout, block);
	unsigned int free = block_length(&node->heap->layout, block);

	scoped_guard(raw_spinlock_irqsave, &node->pages.lock) {
		pages_refile(node, block, objects, objects);
		list_del(&block->lru);
		WRITE_ONCE(node->pages.free, node->pages.free - free);
		WRITE_ONCE(node->pages.objects, node->pages.objects - objects);
		pages_account(node, -BIT(block_order(block)), 0);
	}
	sgipool_block_release(node->heap, block);
	return objects - free;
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
