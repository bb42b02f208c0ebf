// SPDX-License-Identifier: GPL-2.0
/* The client's commands for making the kernel reclaim, short of exhausting all memory. */
#include <linux/llist.h>

#include "client.h"

static LLIST_HEAD(taken);

/*
 * Unlike MemFree, this includes the page allocator's per-CPU lists, which hold megabytes,
 * and leaves out highmem and movable memory, which hold no objects.
 */
unsigned long free_kib(void)
{
	unsigned long pages = 0;
	int nid, i, cpu;

	for_each_online_node(nid) {
		for (i = 0; i <= ZONE_NORMAL; i++) {
			struct zone *zone = &NODE_DATA(nid)->node_zones[i];

			if (!populated_zone(zone))
				continue;
			pages += zone_page_state_snapshot(zone, NR_FREE_PAGES);
			for_each_online_cpu(cpu)
				pages += READ_ONCE(per_cpu_ptr(zone->per_cpu_pageset, cpu)->count);
		}
	}
	return pages * (PAGE_SIZE / SZ_1K);
}

static int tell_free(unsigned long unused)
{
	answer(free_kib());
	return 0;
}

static bool take_page(int nid, gfp_t gfp)
{
	struct page *page = alloc_pages_node(nid, GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN |
					     gfp, 0);

	if (page)
		llist_add(page_address(page), &taken);
	return page;
}

/* Takes all that reclaim can find on one node, until the end of the line. */
static int press_node(unsigned long nid)
{
	if (nid >= nr_node_ids || !node_online(nid))
		return -EINVAL;
	while (take_page(nid, __GFP_THISNODE))
		cond_resched();
	return 0;
}

/*
 * Takes all free memory but @kib, until the end of the line. Half of that is left in large
 * blocks: with only scattered pages free, starting any thread would start the OOM killer.
 */
static int leave(unsigned long kib)
{
	const unsigned int order = PAGE_ALLOC_COSTLY_ORDER + 1;
	struct page *block, *next;
	unsigned long aside = 0;
	LIST_HEAD(blocks);

	while (aside < kib / 2 && (block = alloc_pages(GFP_KERNEL | __GFP_NOWARN, order))) {
		list_add(&block->lru, &blocks);
		aside += (PAGE_SIZE << order) / SZ_1K;
	}
	while (free_kib() + aside > kib && take_page(NUMA_NO_NODE, 0))
		cond_resched();
	list_for_each_entry_safe(block, next, &blocks, lru)
		__free_pages(block, order);
	return 0;
}

void pressure_end(void)
{
	struct llist_node *node, *next;

	llist_for_each_safe(node, next, llist_del_all(&taken))
		free_page((unsigned long)node);
}

const struct command pressure_commands[] = {
	{ "free_kib", tell_free },
	{ "press_node", press_node },
	{ "leave", leave },
	{}
};
