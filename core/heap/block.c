// SPDX-License-Identifier: GPL-2.0
/*
 * A block's life, from the page allocator and back. Its pages are split apart, since the
 * tail of a compound page could hold neither an owner nor a bias.
 */
#include "block.h"

/* A larger block must give this many more objects in a thousand to be worth asking for. */
#define WORTHWHILE_GAIN	18

/* Fewer objects in a block would leave the page allocator too much of the work. */
#define MIN_OBJECTS	8

unsigned long __sgipool_linear_size __read_mostly;
EXPORT_SYMBOL_GPL(__sgipool_linear_size);

/* Memory hotplug may extend the linear map at any time. */
void sgipool_update_linear_size(void)
{
	unsigned long size = (unsigned long)READ_ONCE(high_memory) - PAGE_OFFSET;

	if (READ_ONCE(__sgipool_linear_size) != size)
		WRITE_ONCE(__sgipool_linear_size, size);
}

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

void sgipool_identity(void)
{
}

static __always_inline bool block_has_page(const void *p)
{
	return __sgipool_may_be_pooled(p) || (!ZERO_OR_NULL_PTR(p) && virt_addr_valid(p));
}

/* Whether any address is in an orphan or in any copy's pool page. It reads no owner. */
bool sgipool_is_biased(const void *p)
{
	return block_has_page(p) && sgipool_page_is_biased(virt_to_page(p));
}

/* Which allocator an address belongs to. If that is a pool, the page must not be leaving it. */
enum sgipool_memory sgipool_identify(const void *p)
{
	struct page *page;

	if (!block_has_page(p))
		return SGIPOOL_INVALID;
	page = virt_to_page(p);
	if (sgipool_page_is_marked(page))
		return sgipool_is_pool_page(page) ? SGIPOOL_POOL : SGIPOOL_FOREIGN;
	/* A large kmalloc() is a compound page without a slab. */
	if (PageSlab(compound_head(page)) || (PageHead(page) && !offset_in_page(p)))
		return SGIPOOL_SLAB;
	return sgipool_page_is_biased(page) ? SGIPOOL_ORPHAN : SGIPOOL_INVALID;
}

/* The client's object that starts at or before @p in a pool page, or NULL. */
void *sgipool_object_start(const void *p)
{
	const struct sgipool_layout *layout = &sgipool_heap_of(p)->layout;
	unsigned int order = block_order(__sgipool_page(p));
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
	gfp_t stay = nid != NUMA_NO_NODE && sgipool_task_may_use(nid) ? __GFP_THISNODE : 0;
	struct page *block = NULL;
	int order;

	gfp |= __GFP_NOMEMALLOC | __GFP_NOWARN | (layout->reclaimable ? __GFP_RECLAIMABLE : 0);
	sgipool_check_preemptible();
	for (order = layout->order; !block && order >= layout->min_order; order--) {
		gfp_t now = gfp;

		if (order > layout->min_order)
			now = (sgipool_gfp_nowait(gfp) & ~__GFP_RECLAIM) | stay;
		/* Only the first of these follows the task's memory policy. */
		block = nid == NUMA_NO_NODE ? alloc_pages(now, order) :
					      alloc_pages_node(nid, now, order);
	}
	if (block)
		block_set_word(block, order + 1);
	return block;
}

/* Returns a block that was never formatted. */
void sgipool_block_discard(struct page *block)
{
	__free_pages(block, block_order(block));
}

/* Links @count entries from @obj on in address order. The last one's link is never read. */
static __always_inline void block_link(const struct sgipool_heap *heap, void *obj,
				       unsigned int count, void (*ctor)(void *obj))
{
	const unsigned long secret = heap->secret, stride = heap->layout.stride;
	long offset = heap->layout.link_offset - stride;
	void *end = obj + count * stride;

	/* On i386 the compiler would undo the subtraction, and copy @obj for each entry. */
	OPTIMIZER_HIDE_VAR(offset);
	do {
		if (ctor)
			ctor(obj);
		obj += stride;
		__sgipool_link(obj, offset)->link = (unsigned long)obj ^ secret;
	} while (obj != end);
}

void sgipool_block_format(struct sgipool_node *node, struct page *block)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	unsigned int order = block_order(block), objects = layout->objects[order];
	void *first = page_address(block), *last = first + (objects - 1) * layout->stride;

	if (layout->ctor)
		block_link(node->heap, first, objects, layout->ctor);
	else
		block_link(node->heap, first, objects, NULL);

	sgipool_update_linear_size();
	if (order)
		split_page(block, order);
	for (unsigned int i = 0; i < BIT(order); i++) {
		block_set_word(block + i, order);
		page_ref_add(block + i, __SGIPOOL_PAGE_BIAS);
	}
	block_set_owner(block, &node->owner);
	block_set_list(layout, block, (struct sgipool_batch){ first, last, objects });
}

/* Puts all of a block's entries on its list, whatever they were. */
void sgipool_block_relink(struct sgipool_heap *heap, struct page *block)
{
	unsigned int objects = block_objects(&heap->layout, block);
	void *first = page_address(block), *last = first + (objects - 1) * heap->layout.stride;

	block_link(heap, first, objects, NULL);
	block_set_list(&heap->layout, block, (struct sgipool_batch){ first, last, objects });
}

/* Takes a block from its owner. With @leaked, each page keeps an orphan's bias. */
static void block_disown(struct sgipool_heap *heap, struct page *block, bool leaked)
{
	if (heap->layout.release)
		heap->layout.release(heap, page_address(block));
	for (struct page *page = block + BIT(block_order(block)); page-- != block;) {
		/* With a count this low, kfree() was given an object and took our reference. */
		bool orphan = leaked || page_ref_count(page) <= __SGIPOOL_PAGE_BIAS;

		page_ref_sub(page, __SGIPOOL_PAGE_BIAS - (orphan ? SGIPOOL_ORPHAN_BIAS : 0));
		set_page_private(page, 0);
	}
}

static void block_free(struct page *block)
{
	struct page *end = block + BIT(block_order(block));

	for (struct page *page = block; page < end; page++) {
		block_set_word(page, 0);
		if (likely(!sgipool_page_is_biased(page)))
			__free_page(page);
	}
}

static void block_free_rcu(struct rcu_head *head)
{
	block_free(container_of(head, struct page, rcu_head));
}

/* A type-safe block keeps its contents until the readers that may still look at it are done. */
void sgipool_block_release(struct sgipool_heap *heap, struct page *block)
{
	sgipool_assert(block_list(&heap->layout, block).length ==
		       block_objects(&heap->layout, block));
	block_disown(heap, block, false);
	sgipool_check_preemptible();
	if (heap->layout.typesafe)
		call_rcu(&block->rcu_head, block_free_rcu);
	else
		block_free(block);
}

/*
 * A block that a dying heap still has holds leaked objects, so it is never freed. A smaller
 * bias marks its pages, by which even a later sgipool.ko knows them as orphans. They go on
 * counting as unreclaimable slab.
 */
void sgipool_block_abandon(struct sgipool_heap *heap, struct page *block)
{
	long bytes = PAGE_SIZE << block_order(block);

	block_disown(heap, block, true);
	if (heap->layout.reclaimable) {
		mod_node_page_state(page_pgdat(block), NR_SLAB_RECLAIMABLE_B, -bytes);
		mod_node_page_state(page_pgdat(block), NR_SLAB_UNRECLAIMABLE_B, bytes);
	}
}
