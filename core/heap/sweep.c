// SPDX-License-Identifier: GPL-2.0
/*
 * Going through all the blocks of a heap. It must be paused and gathered, and have no other
 * user. Its lists of blocks are then ours, and a lock is needed only for what others count.
 */
#include "block.h"

/* So many of a block's entries are told apart at a time. With 4 KiB pages that is all. */
#define WINDOW	512

static void sweep_block(struct sgipool_heap *heap, struct page *block, sgipool_visitor_t visit,
			void *data)
{
	const struct sgipool_layout *layout = &heap->layout;
	unsigned int objects = block_objects(layout, block), i;
	struct sgipool_batch list = block_list(layout, block);
	void *first = page_address(block);

	for (unsigned int from = 0; from < objects; from += WINDOW) {
		DECLARE_BITMAP(free, WINDOW) = {};
		void *entry = list.head;

		for (unsigned int n = list.length; n; n--, entry = sgipool_next(heap, entry)) {
			i = (unsigned int)(entry - first) / layout->stride - from;
			if (i < WINDOW)
				__set_bit(i, free);
		}
		for (i = from; i < min(objects, from + WINDOW); i++)
			if (!list.length || !test_bit(i - from, free))
				visit(heap, first + i * layout->stride, data);
	}
}

/* Calls @visit, which may sleep, for each entry that is not free. */
void sgipool_sweep_live(struct sgipool_heap *heap, sgipool_visitor_t visit, void *data)
{
	struct page *block;
	int nid;

	for_each_node(nid) {
		for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
			if (fill == SGIPOOL_EMPTY)
				continue;
			list_for_each_entry(block, &heap->nodes[nid]->pages.lists[fill], lru) {
				sweep_block(heap, block, visit, data);
				cond_resched();
			}
		}
	}
}

/* Makes every block empty, and releases none. Returns how many entries were not free. */
unsigned long sgipool_sweep_free(struct sgipool_heap *heap)
{
	struct page *block, *next;
	unsigned long freed = 0;
	int nid;

	for_each_node(nid) {
		struct sgipool_node *node = heap->nodes[nid];

		for (int fill = 0; fill < SGIPOOL_NR_FILLS; fill++) {
			if (fill == SGIPOOL_EMPTY)
				continue;
			list_for_each_entry_safe(block, next, &node->pages.lists[fill], lru) {
				freed += sgipool_pages_empty(node, block);
				cond_resched();
			}
		}
	}
	return freed;
}

/*
 * Releases the empty pages that a node does not keep after a free. A guarded heap leaves all of
 * them to ageing, so that their records can name a late free meanwhile.
 */
void sgipool_sweep_trim(struct sgipool_heap *heap)
{
	int nid;

	for_each_node(nid) {
		struct sgipool_node *node = heap->nodes[nid];

		while (!heap->guard && node->pages.empty > SGIPOOL_EMPTY_PAGES) {
			sgipool_pages_release(node, min(node->pages.empty - SGIPOOL_EMPTY_PAGES,
							(unsigned long)SGIPOOL_EMPTY_PAGES));
			cond_resched();
		}
	}
}
