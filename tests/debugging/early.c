// SPDX-License-Identifier: GPL-2.0
/* Leaks one object from the front end. late.c is the same code under another name. */
#include "sgipool.h"
#include "command.h"

static noinline int leak(unsigned int unused)
{
	return sgipool_alloc(40, GFP_KERNEL) ? 0 : -ENOMEM;
}

COMMAND(leak);

MODULE_DESCRIPTION("A client of sgipool that leaks");
MODULE_LICENSE("GPL");
