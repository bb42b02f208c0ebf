// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>

#include "prelude.h"

static void *cache;

static int __init prelude_init(void)
{
	prelude_in_source();
	prelude_on_command_line();
	pr_info("pr_info with no prefix\n");
	pr_debug("pr_debug with no DEBUG\n");
	pr_info("names of its own: %d\n", prelude_no_includes());
	cache = prelude_create();
	return 0;
}
module_init(prelude_init);

static void __exit prelude_exit(void)
{
	prelude_destroy(cache);
}
module_exit(prelude_exit);

MODULE_DESCRIPTION("Definitions that come before a source's includes");
MODULE_LICENSE("GPL");
