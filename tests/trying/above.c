// SPDX-License-Identifier: GPL-2.0
/* Its name comes before that of the module which it needs. */
#include "sgipool.h"
#include "../include/base.h"

static void *object;

static int __init above_init(void)
{
	object = base_alloc();
	return object ? 0 : -ENOMEM;
}

static void __exit above_exit(void)
{
	sgipool_free(object);
}

module_init(above_init);
module_exit(above_exit);
MODULE_DESCRIPTION("A client for make run, which depends on another");
MODULE_LICENSE("GPL");
