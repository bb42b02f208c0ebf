// SPDX-License-Identifier: GPL-2.0
/* Takes the machine's free memory, and holds it. */
#include <linux/llist.h>
#include <linux/mm.h>
#include <linux/oom.h>

#include "rules.h"

static LLIST_HEAD(pages);
static LLIST_HEAD(blocks);
static nodemask_t full_nodes;

static bool hoard_page(gfp_t gfp, int nid)
{
	struct page *page = alloc_pages_node(nid, gfp | __GFP_NOWARN, 0);

	if (page)
		llist_add(page_address(page), &pages);
	return page;
}

/* Takes every page that @gfp can get. */
void hoard(gfp_t gfp, int nid)
{
	while (hoard_page(gfp, nid))
		;
}

/* Takes what kmalloc() has spare, which sgipool could otherwise fall back on. */
void hoard_blocks(size_t size, gfp_t gfp)
{
	struct llist_node *block;

	while ((block = kmalloc(size, gfp | __GFP_NOWARN)))
		llist_add(block, &blocks);
}

/* The script must have made this task the OOM killer's first choice. */
void hoard_until_killed(void)
{
	while (!tsk_is_oom_victim(current)) {
		hoard_page(GFP_KERNEL | __GFP_NOMEMALLOC, NUMA_NO_NODE);
		cond_resched();
	}
}

/* Called before each allocation, since reclaim and other tasks keep freeing a little. */
void hoard_full_nodes(void)
{
	int nid;

	for_each_node_mask(nid, full_nodes)
		hoard(__GFP_THISNODE | __GFP_NOMEMALLOC, nid);
}

void hoard_release(void)
{
	struct llist_node *node, *next;

	nodes_clear(full_nodes);
	llist_for_each_safe(node, next, llist_del_all(&pages))
		free_page((unsigned long)node);
	llist_for_each_safe(node, next, llist_del_all(&blocks))
		kfree(node);
}

/* fill NODE: "alloc" finds that node full, until "release". */
static int fill(const char *text)
{
	unsigned int nid;

	if (kstrtouint(text, 0, &nid) || nid >= nr_node_ids || !node_online(nid))
		return -EINVAL;
	node_set(nid, full_nodes);
	return 0;
}

VERB(fill, fill);

static int release(const char *unused)
{
	hoard_release();
	return 0;
}

VERB(release, release);

/* oom: runs the machine out of memory, until the caller is killed for it. */
static int oom(const char *unused)
{
	hoard_until_killed();
	hoard_release();
	return 0;
}

VERB(oom, oom);
