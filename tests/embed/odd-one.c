// SPDX-License-Identifier: GPL-2.0
/* A host of one file that knows only the slab allocator. Its parameters are as in calls.c. */
#include <linux/module.h>
#include <linux/slab.h>

struct point {
	long x, y, z;
	struct rcu_head rcu;
};

static struct kmem_cache *cache;
static struct point *kept;

static int odd_get_object(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%lx\n", (unsigned long)kmem_cache_alloc(cache, GFP_KERNEL));
}

static int odd_set_call(const char *line, const struct kernel_param *param)
{
	unsigned long address;
	struct point *p;
	char call[20];

	if (sscanf(line, "%19s %lx", call, &address) != 2)
		return -EINVAL;
	p = (struct point *)address;
	if (!strcmp(call, "kfree"))
		kfree(p);
	else if (!strcmp(call, "kfree_rcu"))
		kfree_rcu(p, rcu);
	else if (!strcmp(call, "kfree_sensitive"))
		kfree_sensitive(p);
	else if (!strcmp(call, "kvfree_sensitive"))
		kvfree_sensitive(p, sizeof(*p));
	else if (!strcmp(call, "kmem_cache_free"))
		kmem_cache_free(cache, p);
	else if (!strcmp(call, "krealloc"))
		kfree(krealloc(p, 100, GFP_KERNEL));
	else
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops ops = { .get = odd_get_object, .set = odd_set_call };
module_param_cb(object, &ops, NULL, 0400);
module_param_cb(call, &ops, NULL, 0200);

/* At loading this runs before any init, and so before sgipool has started. */
static int odd_set_early(const char *text, const struct kernel_param *param)
{
	struct point *point = kzalloc(sizeof(*point), GFP_KERNEL);

	if (!point)
		return -ENOMEM;
	kfree(krealloc(kstrdup(text, GFP_KERNEL), 4 * PAGE_SIZE, GFP_KERNEL));
	if (kept)
		kfree_rcu(kept, rcu);
	kept = point;
	return 0;
}

/* And this after it has stopped. */
static void odd_free_early(void *arg)
{
	kfree(kmalloc(24, GFP_KERNEL));
	kfree(kept);
	pr_info("odd_one: its parameter is freed\n");
}

static const struct kernel_param_ops early_ops = { .set = odd_set_early, .free = odd_free_early };
module_param_cb(early, &early_ops, NULL, 0);

static int __init odd_init(void)
{
	cache = kmem_cache_create("odd_points", sizeof(struct point), 0, 0, NULL);
	return cache ? 0 : -ENOMEM;
}
module_init(odd_init);

static void __exit odd_exit(void)
{
	kmem_cache_destroy(cache);
}
module_exit(odd_exit);

MODULE_DESCRIPTION("A host of sgipool, through the drop-in header");
MODULE_LICENSE("GPL");
