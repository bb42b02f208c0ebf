// SPDX-License-Identifier: GPL-2.0
/*
 * A copy of sgipool of any other version, as far as copies may know each other. It uses none
 * of sgipool's headers. Never change its numbers: drivers that have shipped rely on them.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#ifdef PageType
#define POOL_MARK	0xffe5ffff
#define ORPHAN_MARK	0xffe6ffff
#else
#define POOL_MARK	0xe0050000
#define ORPHAN_MARK	0xe0060000
#endif

static void *area;
static struct page *pages[2];

/* An object of a later version, one that such a version has leaked, and one of its caches. */
static unsigned long object, orphan, cache;
module_param(object, ulong, 0400);
module_param(orphan, ulong, 0400);
module_param(cache, ulong, 0400);

/* Writing an object's address logs its copy's identity, or fails if it has none. */
static int stranger_identify(const char *text, const struct kernel_param *param)
{
	unsigned long address;
	struct page *page;

	if (kstrtoul(text, 0, &address))
		return -EINVAL;
	page = virt_to_page((void *)address);
	if (page->page_type != POOL_MARK)
		return -ENOENT;
	pr_info("stranger: it belongs to %ps\n", *(void **)(page_private(page) - 1));
	return 0;
}

static const struct kernel_param_ops identify_ops = { .set = stranger_identify };
module_param_cb(identify, &identify_ops, NULL, 0200);

static void stranger_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(pages) && pages[i]; i++) {
		pages[i]->page_type = UINT_MAX;
		set_page_private(pages[i], 0);
		__free_page(pages[i]);
	}
	vfree(area);
}
module_exit(stranger_exit);

static int __init stranger_init(void)
{
	void **owner;

	area = vzalloc(PAGE_SIZE);
	for (int i = 0; i < ARRAY_SIZE(pages); i++) {
		pages[i] = area ? alloc_page(GFP_KERNEL) : NULL;
		if (!pages[i]) {
			stranger_exit();
			return -ENOMEM;
		}
	}
	/* No page is mapped after the area, so whoever reads more than is allowed crashes. */
	owner = area + PAGE_SIZE - sizeof(*owner);
	*owner = stranger_identify;
	set_page_private(pages[0], (unsigned long)owner + 1);
	pages[0]->page_type = POOL_MARK;
	pages[1]->page_type = ORPHAN_MARK;
	cache = (unsigned long)owner;
	object = (unsigned long)page_address(pages[0]);
	orphan = (unsigned long)page_address(pages[1]);
	return 0;
}
module_init(stranger_init);

MODULE_DESCRIPTION("The marks of another version of sgipool");
MODULE_LICENSE("GPL");
