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

/* The slab allocator's boot options of these names. */
int sgipool_slab_max_order = IS_ENABLED(CONFIG_SLUB_TINY) ? 1 : PAGE_ALLOC_COSTLY_ORDER;
int sgipool_slab_min_objects;

/* How many objects the slab allocator wants in a slab. More CPUs contend more for its locks. */
static unsigned int slab_objects(void)
{
	unsigned int cpus = num_present_cpus();

	if (sgipool_slab_min_objects > 0)
		return sgipool_slab_min_objects;
	if (cpus == 1)
		cpus = nr_cpu_ids;
	return 4 * (fls(cpus) + 1);
}

/*
 * The order that the slab allocator gives objects of @size on this machine: the first that holds
 * enough of them and wastes a sixteenth at most, or failing that, an eighth, and so on.
 */
static unsigned int slab_order(unsigned int size)
{
	int last = clamp(sgipool_slab_max_order, 0, SGIPOOL_MAX_ORDER);
	int first = min(get_order(size_mul(slab_objects(), size)), last);

	for (unsigned int part = 16; part > 1; part /= 2)
		for (int order = first; order <= last; order++)
			if ((PAGE_SIZE << order) % size <= (PAGE_SIZE << order) / part)
				return order;
	return get_order(size);
}

/*
 * Fills in the orders and the numbers of objects for a plain heap with @layout's stride. A larger
 * block than a slab would be harder to come by, and each live object would keep more memory.
 */
void sgipool_layout_choose_order(struct sgipool_layout *layout)
{
	unsigned int order, largest = 0, best = 0, slab = slab_order(layout->stride);

	layout->min_order = get_order(layout->stride);
	for (order = 0; order <= slab; order++) {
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

/* The block will serve every caller, so it never comes from the emergency reserves. */
struct page *sgipool_block_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid, unsigned int order)
{
	struct page *block;

	gfp |= __GFP_COMP | __GFP_NOMEMALLOC | __GFP_NOWARN;
	if (heap->layout.reclaimable)
		gfp |= __GFP_RECLAIMABLE;
	sgipool_check_preemptible();
	/* Only the first of these follows the task's memory policy. */
	if (nid == NUMA_NO_NODE)
		block = alloc_pages(gfp, order);
	else
		block = alloc_pages_node(nid, gfp, order);
	if (block)
		block_set_word(block, order);
	return block;
}

/*
 * A block of the heap's order, or else of its smallest, for which nobody has to wait. As with a
 * slab, the first try wakes kswapd only for a caller that could not reclaim for the second.
 */
struct page *sgipool_block_at_hand(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	const struct sgipool_layout *layout = &heap->layout;
	gfp_t first = sgipool_gfp_nowait(gfp);
	struct page *block = NULL;

	if (gfpflags_allow_blocking(gfp))
		first &= ~__GFP_KSWAPD_RECLAIM;
	/* A caller that has named another node would rather have a small block there. */
	if (nid != NUMA_NO_NODE && nid != sgipool_home(NUMA_NO_NODE))
		first |= __GFP_THISNODE;
	if (layout->order > layout->min_order)
		block = sgipool_block_alloc(heap, first, nid, layout->order);
	if (!block)
		block = sgipool_block_alloc(heap, sgipool_gfp_nowait(gfp), nid, layout->min_order);
	return block;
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

static void block_construct(void *first, unsigned int count, size_t stride, void (*ctor)(void *obj))
{
	for (void *obj = first, *end = first + count * stride; obj != end; obj += stride)
		ctor(obj);
}

void sgipool_block_format(struct sgipool_node *node, struct page *block)
{
	const struct sgipool_layout *layout = &node->heap->layout;
	unsigned int objects = block_objects(layout, block);
	void *first = page_address(block);

	if (layout->ctor)
		block_construct(first, objects, layout->stride, layout->ctor);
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
