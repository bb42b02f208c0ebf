// SPDX-License-Identifier: GPL-2.0
/* A module that leaves a nolock cache behind, whose init_once is in its own text. */
#include "sgipool.h"

static void stashed_init_once(void *obj)
{
	*(long *)obj = 1;
}

static int __init stashed_init(void)
{
	const struct sgipool_cache_args args = {
		.flags = SGIPOOL_NOLOCK, .init_once = stashed_init_once
	};

	return sgipool_cache_create("stashed", sizeof(long), &args) ? 0 : -ENOMEM;
}
module_init(stashed_init);

static void __exit stashed_exit(void)
{
}
module_exit(stashed_exit);

MODULE_DESCRIPTION("Unloads without destroying its nolock cache");
MODULE_LICENSE("GPL");
