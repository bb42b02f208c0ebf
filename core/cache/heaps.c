// SPDX-License-Identifier: GPL-2.0
/* A cache's heaps: a plain one, and a guarded one from the time that guard first needs it. */
#include "registry.h"

struct sgipool_layout sgipool_plain_layout(const struct sgipool_cache *cache)
{
	unsigned int size = cache->entry.size;
	struct sgipool_layout layout = {
		.link_offset = __sgipool_link_offset(size),
		.reclaimable = cache->args.flags & SGIPOOL_RECLAIMABLE,
		.typesafe = sgipool_is_typesafe(cache),
		.ctor = cache->args.init_once,
	};

	/* An object whose contents must survive a free has its link behind it. */
	if (sgipool_keeps_state(cache)) {
		layout.link_offset = ALIGN(size, sizeof(long));
		size = layout.link_offset + sizeof(long);
	}
	layout.stride = ALIGN(size, cache->args.align);
	layout.pitch = layout.stride;
	sgipool_layout_choose_order(&layout);
	return layout;
}

/* Adds the plain heap, or with a @quarantine the guarded one. It waits for memory. */
int sgipool_add_heap(struct sgipool_cache *cache, const struct sgipool_layout *layout,
		     struct sgipool_quarantine *quarantine)
{
	struct sgipool_heap *heap;

	lockdep_assert_not_held(&sgipool_registry_lock);
	heap = sgipool_heap_create(layout, cache->name, quarantine);
	if (!heap)
		return -ENOMEM;
	heap->cache = cache;
	heap->footprint = &cache->footprint;
	sgipool_mode_close_heap(heap);
	if (!quarantine) {
		cache->heaps[SGIPOOL_PLAIN] = heap;
		cache->lists = &heap->cpus->list;
		return 0;
	}
	heap->tidy = cache->heaps[SGIPOOL_PLAIN]->tidy;
	guard(mutex)(&sgipool_registry_lock);
	/* A holder of the lock may rely on what it has seen. Pairs with sgipool_for_each_heap(). */
	smp_store_release(&cache->heaps[SGIPOOL_GUARDED], heap);
	return 0;
}
