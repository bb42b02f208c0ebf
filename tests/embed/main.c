// SPDX-License-Identifier: GPL-2.0
/* A native client's life. It is built with sgipool inside it, and against sgipool.ko. */
#include "hello.h"

static bool fail, careless;
module_param(fail, bool, 0);
module_param(careless, bool, 0);

struct sgipool_cache *hello_cache;

static bool hello_handle(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	return false;
}

struct sgipool_oom_handler hello_handler = { .call = hello_handle };

static void hello_stop(void)
{
	void *p = sgipool_alloc(40, GFP_KERNEL);

	pr_info(KBUILD_MODNAME ": stops with %s memory\n", sgipool_owns(p) ? "pool" : "other");
	sgipool_free(p);
	if (careless)
		WARN_ON(sgipool_set_oom_handler(&hello_handler));
	else
		sgipool_cache_destroy(hello_cache);
}

static int __init hello_init(void)
{
	struct point *point;

	hello_cache = sgipool_cache_create(KBUILD_MODNAME "_points", sizeof(*point), NULL);
	if (!hello_cache)
		return -ENOMEM;
	/* A failed init thus ends with a free in flight. */
	point = sgipool_cache_alloc(hello_cache, GFP_KERNEL);
	if (point)
		sgipool_cache_free_rcu(hello_cache, point, rcu);
	if (fail)
		hello_stop();
	return fail ? -EXDEV : 0;
}
module_init(hello_init);

static void __exit hello_exit(void)
{
	hello_stop();
}
module_exit(hello_exit);

MODULE_DESCRIPTION("A host of sgipool, of several files");
MODULE_VERSION("2.5");
MODULE_LICENSE("GPL");
