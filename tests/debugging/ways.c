// SPDX-License-Identifier: GPL-2.0
/* Every path of sgipool's own interface, each from a function that the trace must name. */
#include "sgipool.h"
#include "ways.h"

static void item_dtor(struct item *item)
{
	item->text[0] = '\0';
}

DECLARE_SGIPOOL(items, struct item, .dtor = item_dtor);
DEFINE_SGIPOOL(items, struct item);

static struct sgipool_cache *plain, *large, *limited;
static size_t variable = 200;
static struct item *item;
static void *objs[3];

WAY(inline, sgipool_cache_free(plain, sgipool_cache_alloc(plain, GFP_KERNEL)))
WAY(node, sgipool_cache_free(plain, sgipool_cache_alloc_node(plain, GFP_KERNEL, 0)))
WAY(charged, sgipool_cache_free(plain, sgipool_cache_alloc(plain, GFP_KERNEL_ACCOUNT)))
WAY(slab, sgipool_cache_free(large, sgipool_cache_alloc(large, GFP_KERNEL)))
WAY(class, sgipool_free_sized(sgipool_alloc(24, GFP_KERNEL), 24))
WAY(constant, sgipool_free(sgipool_alloc(200, GFP_KERNEL)))
WAY(variable, sgipool_free(sgipool_zalloc(READ_ONCE(variable), GFP_KERNEL)))
WAY(realloc, sgipool_free(sgipool_realloc(sgipool_alloc(8, GFP_KERNEL), 300, GFP_KERNEL)))
WAY(typed, sgipool_delete(items, sgipool_new(items, GFP_KERNEL)))
WAY(array, sgipool_delete_array(items, sgipool_new_array(items, 2, GFP_KERNEL)))
WAY(delete_rcu, sgipool_delete_rcu(items, sgipool_new(items, GFP_KERNEL), rcu))
WAY(rcu, item = sgipool_cache_alloc(plain, GFP_KERNEL); sgipool_cache_free_rcu(plain, item, rcu))
WAY(bulk, if (sgipool_cache_alloc_bulk(plain, GFP_KERNEL, 3, objs))
		sgipool_cache_free_bulk(plain, 3, objs))
WAY(slab_bulk, if (sgipool_cache_alloc_bulk(large, GFP_KERNEL, 3, objs))
		sgipool_cache_free_bulk(large, 3, objs))
WAY(over_limit, WARN_ON(sgipool_cache_alloc_bulk(limited, GFP_KERNEL, 3, objs)))
WAY(injected, sgipool_fail_nth(plain, 1); WARN_ON(sgipool_cache_alloc(plain, GFP_KERNEL)))
WAY(no_memory, WARN_ON(sgipool_alloc(READ_ONCE(variable) << 20, GFP_KERNEL | __GFP_NOWARN)))

static void (*const ways[])(void) = {
	way_inline, way_node, way_charged, way_slab, way_class, way_constant, way_variable,
	way_realloc, way_typed, way_array, way_delete_rcu, way_rcu, way_bulk, way_slab_bulk,
	way_over_limit, way_injected, way_no_memory,
};

static int go(unsigned int unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		ways[i]();
	sgipool_rcu_barrier();
	return 0;
}

COMMAND(go);

static void ways_exit(void)
{
	sgipool_destroy(items);
	sgipool_cache_destroy(plain);
	sgipool_cache_destroy(large);
	sgipool_cache_destroy(limited);
}
module_exit(ways_exit);

static int __init ways_init(void)
{
	plain = sgipool_cache_create("plain %s", sizeof(struct item), NULL);
	large = sgipool_cache_create("large", 1000,
				     &(struct sgipool_cache_args){ .flags = SGIPOOL_SLAB });
	limited = sgipool_cache_create("limited", 8, &(struct sgipool_cache_args){ .limit = 2 });
	if (plain && large && limited && !sgipool_create(items))
		return 0;
	ways_exit();
	return -ENOMEM;
}
module_init(ways_init);

MODULE_DESCRIPTION("Takes every path of sgipool once");
MODULE_LICENSE("GPL");
