// SPDX-License-Identifier: GPL-2.0
/* The kernel's own checkers of slab memory, and what a cache does in their place. */
#include "../cache/slab.h"
#include "debug.h"

/* A checker in this kernel that cannot see an object inside a pool page, or NULL. */
const char *sgipool_blind_checker(void)
{
	if (IS_ENABLED(CONFIG_KASAN))
		return "KASAN";
	if (IS_ENABLED(CONFIG_KMSAN))
		return "KMSAN";
	if (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		return "kmemleak";
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_FREE))
		return "DEBUG_OBJECTS_FREE";
	return NULL;
}

void sgipool_warn_if_hidden(struct sgipool_cache *cache)
{
	if (cache->heaps[SGIPOOL_PLAIN] && sgipool_blind_checker())
		pr_info("sgipool: %s: its objects are on pool pages, where %s cannot see them\n",
			cache->name, sgipool_blind_checker());
}

/*
 * Guards a new cache that slab_debug covers: by the @name that it was given, or by that of the
 * kmem_cache that would serve it. An adopted one is a kmem_cache, which the kernel checks itself.
 */
void sgipool_follow_checkers(struct sgipool_cache *cache, const char *name)
{
	char alias[64] = "kmalloc-";

	if (cache->parent != cache)
		sprintf(alias, "kmalloc-%zu", kmalloc_size_roundup(cache->entry.size));
	else if (cache->entry.size)
		sgipool_backing_name(cache, alias, sizeof(alias));
	if (!sgipool_slab_debug_covers(name, alias))
		return;
	cache->backing.debugged = true;
	cache->backing.checked_anyway = sgipool_slab_debug_covers(alias, alias) &&
					!(cache->args.flags & SGIPOOL_GUARD);
	cache->args.flags |= SGIPOOL_GUARD;
	if (!cache->entry.size && sgipool_slab_debug_covers_others())
		pr_info("sgipool: slab_debug is on, so guard checks the caches and classes\n");
	else if (!sgipool_slab_debug_covers_others())
		pr_info("sgipool: %s: slab_debug names it, so guard checks it\n", cache->name);
}
