// SPDX-License-Identifier: GPL-2.0
/*
 * Going through all the blocks of a heap. It must be paused and gathered, and have no other
 * user. Its lists of blocks are then ours, and a lock is needed only for what others count.
 */
#include "block.h"

/* So many of a block's entries are told apart at a time. With 4 KiB pages that is all. */
#define WINDOW	512

/* Sets a bit in @free for each listed entry from number @from on. Returns if it saw them all. */
static bool sweep_find_free(struct sgipool_heap *heap, struct page *block, unsigned int from,
			    unsigned long *free)
{
	struct sgipool_batch list = block_list(&heap->layout, block);
	void *first = page_address(block), *entry = list.head, *next;

	for (; list.length && !__sgipool_is_end(entry); entry = next) {
		unsigned int i = (unsigned int)(entry - first) / heap->layout.stride - from;

		if (i < WINDOW)
			__set_bit(i, free);
		if (!--list.length)
			break;
		next = sgipool_next(heap, entry);
		/* The sweep will make a new list, so nothing is lost. */
		if (!next) {
			sgipool_give_up(heap, entry, 0);
			sgipool_report_damage(heap);
			break;
		}
	}
	return !list.length;
}

static void sweep_block(struct sgipool_heap *heap, struct page *block, sgipool_visitor_t visit,
			void *data)
{
	unsigned int objects = block_objects(&heap->layout, block);

	for (unsigned int from = 0; from < objects; from += WINDOW) {
		DECLARE_BITMAP(free, WINDOW) = {};
		bool all_listed = sweep_find_free(heap, block, from, free) &&
				  !atomic_long_read(&heap->lost);

		for (unsigned int i = from; i < min(objects, from + WINDOW); i++) {
			void *entry = page_address(block) + i * heap->layout.stride;

			/* A free entry that no list leads to still has its link. */
			if (!test_bit(i - from, free) && (all_listed || !sgipool_next(heap, entry)))
				visit(heap, entry, data);
		}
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

/*
 * Frees every entry, and returns how many were live. Blocks for @keep entries stay, empty, and the
 * others are released.
 */
unsigned long sgipool_sweep_free(struct sgipool_heap *heap, long keep)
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
				if (keep > 0) {
					keep -= block_objects(&heap->layout, block);
					freed += sgipool_pages_empty(node, block);
				} else {
					freed += sgipool_pages_drop(node, block);
				}
				cond_resched();
			}
		}
	}
	return freed - atomic_long_xchg(&heap->lost, 0);
}
