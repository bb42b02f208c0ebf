// SPDX-License-Identifier: GPL-2.0
/* A module with only an init, or only an exit. */
#include <linux/module.h>

#ifdef ONLY_INIT
static int __init half_init(void)
{
	pr_info(KBUILD_MODNAME ": only an init\n");
	return 0;
}
module_init(half_init);
#else
static void __exit half_exit(void)
{
	pr_info(KBUILD_MODNAME ": only an exit\n");
}
module_exit(half_exit);
#endif

MODULE_DESCRIPTION("A module with half a life");
MODULE_LICENSE("GPL");
