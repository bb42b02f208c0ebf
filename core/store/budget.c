// SPDX-License-Identifier: GPL-2.0
/*
 * One budget of idle memory for each node. The depots of all stores draw on it, and take nothing
 * more while it is spent. It is small beside what the node has to spare, so that however many
 * caches there are, their idle memory makes nobody's allocation fail.
 */
#include "store.h"

/* Room for four full depots. More CPUs keep more caches busy. */
#define BYTES_PER_CPU	SZ_8M

/* The budget is at most this part of the node's spare memory. */
#define SPARE_SHARE	32

struct budget {
	atomic_long_t spent;
	long bytes;			/* these two need no lock: any recent size will do */
	unsigned long sized_at;		/* in jiffies */
} ____cacheline_aligned_in_smp;

static struct budget *budgets;

/* A zone's free pages that an ordinary kernel allocation may have. */
static long zone_free_pages(struct zone *zone)
{
	return zone_page_state(zone, NR_FREE_PAGES) - zone_page_state(zone, NR_FREE_CMA_PAGES);
}

/* Pages that a node can give without trouble, since they are free or hold cached files. */
static long node_spare_pages(int nid)
{
	long pages = 0;

	for (int i = 0; i <= ZONE_NORMAL; i++) {
		struct zone *zone = &NODE_DATA(nid)->node_zones[i];
		long spare = zone_free_pages(zone) - high_wmark_pages(zone) +
			     zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
			     zone_page_state(zone, NR_ZONE_INACTIVE_FILE);

		pages += max(spare, 0L);
	}
	return pages;
}

/* Whether the node's next page would have to come from another node, or wake kswapd. */
static bool node_is_short(int nid)
{
	for (int i = 0; i <= ZONE_NORMAL; i++) {
		struct zone *zone = &NODE_DATA(nid)->node_zones[i];

		if (zone_free_pages(zone) > (long)low_wmark_pages(zone) +
					    zone->lowmem_reserve[ZONE_NORMAL])
			return false;
	}
	return true;
}

/* MemAvailable in pages, but without highmem and movable memory, which can hold no object. */
unsigned long sgipool_pages_available(void)
{
	long pages = global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
		     global_node_page_state(NR_KERNEL_MISC_RECLAIMABLE);
	int nid;

	for_each_online_node(nid)
		pages += node_spare_pages(nid);
	return min(pages, si_mem_available());
}

static long budget_size(int nid)
{
	long cpus = DIV_ROUND_UP(num_online_cpus(), nr_online_nodes);

	if (node_is_short(nid))
		return 0;
	return min(node_spare_pages(nid) / SPARE_SHARE, cpus * (BYTES_PER_CPU >> PAGE_SHIFT)) *
	       PAGE_SIZE;
}

/* CPUs that ask at the same time may each overdraw it by a batch. */
bool sgipool_budget_has_room(int nid)
{
	struct budget *budget = &budgets[nid];
	unsigned long now = jiffies;

	if (READ_ONCE(budget->sized_at) != now) {
		WRITE_ONCE(budget->sized_at, now);
		WRITE_ONCE(budget->bytes, budget_size(nid));
	}
	return atomic_long_read(&budget->spent) < READ_ONCE(budget->bytes);
}

/* Counts so many more @bytes as idle, or fewer. */
void sgipool_budget_spend(int nid, long bytes)
{
	atomic_long_add(bytes, &budgets[nid].spent);
}

int sgipool_budgets_start(void)
{
	budgets = kcalloc(nr_node_ids, sizeof(*budgets), GFP_KERNEL);
	if (!budgets)
		return -ENOMEM;
	return 0;
}

void sgipool_budgets_stop(void)
{
	int nid;

	for_each_node(nid)
		sgipool_assert(!budgets || !atomic_long_read(&budgets[nid].spent));
	kfree(budgets);
}
