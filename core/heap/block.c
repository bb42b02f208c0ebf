// SPDX-License-Identifier: GPL-2.0
/* A block's life, from the page allocator and back. */
#include "block.h"

/* A larger block must give this many more objects in a thousand to be worth asking for. */
#define WORTHWHILE_GAIN	18

/* Fewer objects in a block would leave the page allocator too much of the work. */
#define MIN_OBJECTS	8

/*
 * Added to a block's reference count. A negative count makes sendpage_ok() false, so the network
 * copies an object as it would a slab object. And a stray kfree() cannot free the block.
 */
#define BLOCK_BIAS	(INT_MIN / 2)

/* Fills in the orders and the numbers of objects for a plain heap with @layout's stride. */
void sgipool_layout_choose_order(struct sgipool_layout *layout)
{
	unsigned int order, largest = 0, best = 0;

	layout->min_order = get_order(layout->stride);
	for (order = 0; order <= SGIPOOL_MAX_ORDER; order++) {
		layout->objects[order] = (PAGE_SIZE << order) / layout->stride;
		layout->order = order;
		if (layout->objects[order] > ULONG_MAX >> block_length_shift(layout))
			break;
		best = layout->objects[order] << (SGIPOOL_MAX_ORDER - order);
		largest = order;
	}
	for (order = layout->min_order; order < largest; order++)
		if (layout->objects[order] >= MIN_OBJECTS &&
		    (layout->objects[order] << (SGIPOOL_MAX_ORDER - order)) *
		    (1000 + WORTHWHILE_GAIN) >= best * 1000)
			break;
	layout->order = order;
}

/* The client's object that starts at or before @p in a page of @heap, or NULL. */
void *sgipool_object_start(const struct sgipool_heap *heap, const void *p)
{
	const struct sgipool_layout *layout = &heap->layout;
	unsigned int order = block_order(block_of(p));
	unsigned int offset = ((unsigned long)p & ((PAGE_SIZE << order) - 1)) - layout->first;

	if (offset >= layout->objects[order] * layout->pitch)
		return NULL;
	return (void *)p - offset % layout->pitch;
}

/* Pages that a zone can give without trouble, since they are free or hold cached files. */
static long zone_spare_pages(struct zone *zone)
{
	long spare = zone_page_state(zone, NR_FREE_PAGES) - high_wmark_pages(zone) -
		     zone_page_state(zone, NR_FREE_CMA_PAGES) +
		     zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
		     zone_page_state(zone, NR_ZONE_INACTIVE_FILE);

	return max(spare, 0L);
}

/* MemAvailable in pages, but without highmem and movable memory, which can hold no object. */
unsigned long sgipool_pages_available(void)
{
	long pages = global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
		     global_node_page_state(NR_KERNEL_MISC_RECLAIMABLE);
	int nid;

	for_each_online_node(nid)
		for (int i = 0; i <= ZONE_NORMAL; i++)
			pages += zone_spare_pages(&NODE_DATA(nid)->node_zones[i]);
	return min(pages, si_mem_available());
}

/*
 * Only the smallest order may reclaim, use the atomic reserves, or leave node @nid. The block
 * will serve every caller, so it never comes from the emergency reserves.
 */
struct page *sgipool_block_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	const struct sgipool_layout *layout = &heap->layout;
	gfp_t stay = 0;
	struct page *block;

	gfp |= __GFP_COMP | __GFP_NOMEMALLOC | __GFP_NOWARN;
	if (layout->reclaimable)
		gfp |= __GFP_RECLAIMABLE;
	if (nid != NUMA_NO_NODE && sgipool_task_may_use(nid))
		stay = __GFP_THISNODE;
	sgipool_check_preemptible();
	for (int order = layout->order; order >= layout->min_order; order--) {
		gfp_t now = gfp;

		if (order > layout->min_order)
			now = (sgipool_gfp_nowait(gfp) & ~__GFP_RECLAIM) | stay;
		/* Only the first of these follows the task's memory policy. */
		if (nid == NUMA_NO_NODE)
			block = alloc_pages(now, order);
		else
			block = alloc_pages_node(nid, now, order);
		if (block) {
			block_set_word(block, order);
			return block;
		}
	}
	return NULL;
}

/* Returns a block that was never formatted. */
void sgipool_block_discard(struct page *block)
{
	__free_pages(block, block_order(block));
}

static void block_mark(struct page *block, unsigned int mark)
{
	/* Pairs with the first smp_rmb() in locate_in_pool(). */
	smp_wmb();
	block_for_each_page(page, block)
		WRITE_ONCE(page->page_type, mark);
}

void sgipool_block_format(struct sgipool_node *node, struct page *block)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	unsigned int objects = block_objects(layout, block);
	void *first = page_address(block);

	for (unsigned int i = 0; layout->ctor && i < objects; i++)
		layout->ctor(first + i * layout->stride);
	sgipool_cover_linear_map(first + (PAGE_SIZE << block_order(block)));
	block_set_list(layout, block, sgipool_link_all(node->heap, first, objects));
	page_ref_add(block, BLOCK_BIAS);
	block_set_owner(block, sgipool_owner_word(&node->owner));
	block_mark(block, SGIPOOL_POOL_MARK);
}

/* Takes a block from its heap. Returns false if it must stay, and makes it an orphan then. */
static bool block_unmark(struct sgipool_heap *heap, struct page *block, bool leaked)
{
	/* With a count this low, kfree() was given an object and took our reference. */
	bool orphan = leaked || page_ref_count(block) <= BLOCK_BIAS;

	if (heap->layout.release)
		heap->layout.release(heap, page_address(block));
	block_mark(block, orphan ? SGIPOOL_ORPHAN_MARK : UINT_MAX);
	/* Pairs with the second smp_rmb() in locate_in_pool(). */
	smp_wmb();
	if (orphan || !heap->quarantine)
		block_set_owner(block, 0);
	return !orphan;
}

static void block_free(struct page *block)
{
	unsigned int order = block_order(block);

	block_set_owner(block, 0);
	block_set_word(block, 0);
	page_ref_sub(block, BLOCK_BIAS);
	__free_pages(block, order);
}

static void block_free_rcu(struct rcu_head *head)
{
	block_free(container_of(head, struct page, rcu_head));
}

/*
 * A block keeps its contents for the RCU readers that may still look at it: a type-safe cache's,
 * an inspection, and the check of a late free. The last needs its owner too.
 */
void sgipool_block_release(struct sgipool_heap *heap, struct page *block)
{
	sgipool_assert(block_list(&heap->layout, block).length ==
		       block_objects(&heap->layout, block));
	if (!block_unmark(heap, block, false))
		return;
	sgipool_check_preemptible();
	if (heap->layout.typesafe || heap->quarantine || sgipool_is_inspecting())
		call_rcu(&block->rcu_head, block_free_rcu);
	else
		block_free(block);
}

/*
 * A block that a dying heap still has holds leaked objects, so it is never freed. Its pages get
 * the mark by which even a later sgipool.ko knows them as orphans. They go on counting as
 * unreclaimable slab.
 */
void sgipool_block_abandon(struct sgipool_heap *heap, struct page *block)
{
	long bytes = PAGE_SIZE << block_order(block);

	block_unmark(heap, block, true);
	if (heap->layout.reclaimable) {
		mod_node_page_state(page_pgdat(block), NR_SLAB_RECLAIMABLE_B, -bytes);
		mod_node_page_state(page_pgdat(block), NR_SLAB_UNRECLAIMABLE_B, bytes);
	}
}
