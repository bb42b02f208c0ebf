// SPDX-License-Identifier: GPL-2.0
/* A client that needs a module of the stock kernel, and that another module needs. */
#include <linux/crc-itu-t.h>

#include "sgipool.h"
#include "../include/base.h"

void *base_alloc(void)
{
	u16 *sum = sgipool_alloc(40, GFP_KERNEL);

	if (sum)
		*sum = crc_itu_t(0, "base", 4);
	return sum;
}
EXPORT_SYMBOL_GPL(base_alloc);

MODULE_DESCRIPTION("A client for make run, which another depends on");
MODULE_LICENSE("GPL");
