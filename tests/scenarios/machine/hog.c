// SPDX-License-Identifier: GPL-2.0
/* Takes memory away for as long as it is loaded. */
#include <linux/module.h>
#include <linux/shrinker.h>
#include <linux/swap.h>

#include "load.h"

static unsigned long spare_kib;
module_param(spare_kib, ulong, 0);
MODULE_PARM_DESC(spare_kib, "What to leave free, above the zones' low watermarks");

static int node = NUMA_NO_NODE;
module_param(node, int, 0);
MODULE_PARM_DESC(node, "Take only from this node");

static bool singles;
module_param(singles, bool, 0);
MODULE_PARM_DESC(singles, "Leave only single pages free");

static bool yields;
module_param(yields, bool, 0);
MODULE_PARM_DESC(yields, "Give pages to reclaim, as the page cache would");

static DEFINE_SPINLOCK(lock);
static LIST_HEAD(taken);
static long nr_taken;

/* Sums @pages_of over the zones that can hold objects. */
static long sum_zones(long (*pages_of)(struct zone *zone))
{
	long pages = 0;
	int nid;

	for_each_online_node(nid)
		for (int i = 0; i <= ZONE_NORMAL; i++)
			if (populated_zone(&NODE_DATA(nid)->node_zones[i]))
				pages += pages_of(&NODE_DATA(nid)->node_zones[i]);
	return pages;
}

/* The page allocator's per-CPU lists can hold megabytes. */
static long free_in(struct zone *zone)
{
	long pages = zone_page_state_snapshot(zone, NR_FREE_PAGES);
	int cpu;

	for_each_online_cpu(cpu)
		pages += READ_ONCE(per_cpu_ptr(zone->per_cpu_pageset, cpu)->count);
	return pages;
}

/* What a zone gives before the page allocator turns to the next, or wakes kswapd. */
static long spare_in(struct zone *zone)
{
	if (node != NUMA_NO_NODE && zone_to_nid(zone) != node)
		return 0;
	return max_t(long, free_in(zone) - zone_page_state(zone, NR_FREE_CMA_PAGES) -
		     low_wmark_pages(zone) - zone->lowmem_reserve[ZONE_NORMAL], 0);
}

/* With the hog's own pages, so that what it yields does not hide another's use. */
long hog_free_kib(void)
{
	return (sum_zones(free_in) + READ_ONCE(nr_taken)) * (PAGE_SIZE / SZ_1K);
}
EXPORT_SYMBOL_GPL(hog_free_kib);

static bool hog_take(void)
{
	struct page *page;

	if (node == NUMA_NO_NODE)
		page = alloc_page(GFP_NOWAIT | __GFP_NOWARN);
	else
		page = alloc_pages_node(node, __GFP_THISNODE | __GFP_NOWARN, 0);
	if (!page)
		return false;
	guard(spinlock)(&lock);
	list_add(&page->lru, &taken);
	nr_taken++;
	return true;
}

static void hog_give(struct page *page)
{
	list_del(&page->lru);
	__free_page(page);
	nr_taken--;
}

static void hog_give_some(long count)
{
	guard(spinlock)(&lock);
	while (count-- && nr_taken)
		hog_give(list_first_entry(&taken, struct page, lru));
}

static bool hog_has_left(unsigned long kib)
{
	return sum_zones(spare_in) * (PAGE_SIZE / SZ_1K) > kib;
}

/* Takes all, and gives back pages that have no free neighbour. */
static void hog_fragment(void)
{
	unsigned long count = spare_kib / (PAGE_SIZE / SZ_1K);
	struct page *page, *next;

	while (hog_take())
		cond_resched();
	guard(spinlock)(&lock);
	list_for_each_entry_safe(page, next, &taken, lru) {
		if (page_to_pfn(page) % 2)
			continue;
		hog_give(page);
		if (!--count)
			break;
	}
}

static void hog_fill(void)
{
	if (singles) {
		hog_fragment();
		return;
	}
	while (hog_has_left(spare_kib) && hog_take())
		cond_resched();
}

static unsigned long hog_count(struct shrinker *shrinker, struct shrink_control *control)
{
	if (!yields)
		return 0;
	return READ_ONCE(nr_taken);
}

static unsigned long hog_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	hog_give_some(control->nr_to_scan);
	return control->nr_to_scan;
}

#ifdef SHRINKER_ALLOCATED
static struct shrinker *shrinker;

static int hog_start_shrinker(void)
{
	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = hog_count;
	shrinker->scan_objects = hog_scan;
	shrinker_register(shrinker);
	return 0;
}

#define hog_stop_shrinker()	shrinker_free(shrinker)
#else
static struct shrinker shrinker = {
	.count_objects = hog_count, .scan_objects = hog_scan, .seeks = DEFAULT_SEEKS
};

#define hog_start_shrinker()	register_shrinker(&shrinker, KBUILD_MODNAME)
#define hog_stop_shrinker()	unregister_shrinker(&shrinker)
#endif

static int __init hog_init(void)
{
	int err = hog_start_shrinker();

	if (!err && (spare_kib || node != NUMA_NO_NODE))
		hog_fill();
	return err;
}
module_init(hog_init);

static void __exit hog_exit(void)
{
	hog_stop_shrinker();
	hog_give_some(nr_taken);
}
module_exit(hog_exit);

MODULE_DESCRIPTION("Makes memory short for a load");
MODULE_LICENSE("GPL");
