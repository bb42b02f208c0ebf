// SPDX-License-Identifier: GPL-2.0
/* A cache's figures. No path counts live pool objects: they are those that no list has. */
#include "cache.h"

/* The pages that the slab allocator would need for @live objects, if it packed them fully. */
static long stats_slab_pages(struct sgipool_cache *cache, unsigned long live)
{
	unsigned int size = cache->entry.size;

	if (sgipool_is_front(cache))
		size = kmalloc_size_roundup(size);
	else if (cache->args.init_once)
		size = ALIGN(size, sizeof(long)) + sizeof(long);
	return DIV_ROUND_UP(live, PAGE_SIZE / ALIGN(size, cache->args.align));
}

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache)
{
	long reserved = READ_ONCE(cache->reserve.length), slab_live = 0, pool_live = 0, empty = 0;
	struct sgipool_stats stats = { .free = reserved };
	struct sgipool_heap_stats sums;
	struct sgipool_heap *heap;
	int cpu;

	sgipool_for_each_heap(heap, cache) {
		scoped_guard(raw_spinlock, &heap->drain_lock)
			sums = sgipool_heap_count(heap);
		stats.free += sums.free;
		stats.pages += sums.pages;
		stats.allocs += sums.allocs;
		empty += sums.empty;
		pool_live += sums.pages * heap->layout.per_page - sums.free;
	}
	for_each_possible_cpu(cpu) {
		stats.allocs += sgipool_peek(per_cpu_ptr(cache->cpus, cpu)->allocs);
		slab_live += sgipool_peek(per_cpu_ptr(cache->cpus, cpu)->slab_live);
	}

	/* Sums taken while objects move can dip below zero. */
	pool_live = max(pool_live - reserved, 0L);
	stats.slab_live = max(slab_live, 0L);
	stats.live = stats.slab_live + pool_live;
	if (!stats.pages)
		return stats;
	/* Short of walking the lists, we know that each object pins one page at most. */
	stats.releasable = (u64)max_t(long, empty, stats.pages - pool_live - reserved) * PAGE_SIZE;
	stats.saved = (stats_slab_pages(cache, pool_live) - (s64)stats.pages) * (s64)PAGE_SIZE;
	return stats;
}

unsigned long sgipool_cache_live(struct sgipool_cache *cache)
{
	return sgipool_get_stats(cache).live;
}
EXPORT_SYMBOL_GPL(sgipool_cache_live);
