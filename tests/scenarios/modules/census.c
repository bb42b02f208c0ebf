// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the pages that are in use, but not for slab, files, processes or
 * their page tables. A pool page is one of those, and so is a page that was lost.
 * Unlike MemFree, the count holds still while processes come and go.
 */
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/module.h>

static bool is_bare(struct page *page)
{
	/* Only a pool's pages have a negative count, and they may be compound. */
	if (page_count(page) < 0)
		return true;
	return page_ref_count(page) && !PageReserved(page) && !PageCompound(page) &&
	       !PageSlab(page) && !PageTable(page) && !READ_ONCE(page_folio(page)->mapping);
}

static int count_pages(char *text, const struct kernel_param *param)
{
	unsigned long pfn, count = 0;

	for (pfn = node_start_pfn(0); pfn < node_end_pfn(0); pfn++) {
		struct page *page = pfn_to_online_page(pfn);

		count += page && is_bare(page);
	}
	return sysfs_emit(text, "%lu\n", count);
}

static const struct kernel_param_ops pages_ops = { .get = count_pages };
module_param_cb(pages, &pages_ops, NULL, 0400);
MODULE_PARM_DESC(pages, "The count for node 0");

static unsigned int page_kib = PAGE_SIZE / SZ_1K;
module_param(page_kib, uint, 0400);
MODULE_PARM_DESC(page_kib, "The size of a page");

MODULE_DESCRIPTION("Counts the pages that none of the kernel's accounts explains");
MODULE_LICENSE("GPL");
