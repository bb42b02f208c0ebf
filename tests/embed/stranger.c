// SPDX-License-Identifier: GPL-2.0
/*
 * A copy of sgipool of any other version, as far as copies may know each other. It uses none
 * of sgipool's headers. Never change its numbers: drivers that have shipped rely on them.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#define POOL_BIAS		0x0d800000
#define FIRST_RELEASE_BIAS	0x20000000

static void *area;
static struct page *pages[2];
static const int biases[] = { POOL_BIAS, FIRST_RELEASE_BIAS };

/* An object of a later version, and one of the first release. */
static unsigned long object, old_object;
module_param(object, ulong, 0400);
module_param(old_object, ulong, 0400);

/* Writing an object's address logs its copy's identity, or fails if it has none. */
static int stranger_identify(const char *text, const struct kernel_param *param)
{
	unsigned long address;
	struct page *page;

	if (kstrtoul(text, 0, &address))
		return -EINVAL;
	page = virt_to_page((void *)address);
	if (page_ref_count(page) >> 24 != POOL_BIAS >> 24)
		return -ENOENT;
	pr_info("stranger: it belongs to %ps\n", *(void **)(page_private(page) - 1));
	return 0;
}

static const struct kernel_param_ops identify_ops = { .set = stranger_identify };
module_param_cb(identify, &identify_ops, NULL, 0200);

static void stranger_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(pages) && pages[i]; i++) {
		page_ref_sub(pages[i], biases[i]);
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
		page_ref_add(pages[i], biases[i]);
	}
	/* No page is mapped after the area, so whoever reads more than is allowed crashes. */
	owner = area + PAGE_SIZE - sizeof(*owner);
	*owner = stranger_identify;
	set_page_private(pages[0], (unsigned long)owner + 1);
	set_page_private(pages[1], (unsigned long)(owner + 1));
	object = (unsigned long)page_address(pages[0]);
	old_object = (unsigned long)page_address(pages[1]);
	return 0;
}
module_init(stranger_init);

MODULE_DESCRIPTION("The marks of another version of sgipool");
MODULE_LICENSE("GPL");
