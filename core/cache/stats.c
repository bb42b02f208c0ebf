// SPDX-License-Identifier: GPL-2.0
/* A cache's figures. No path counts live pool objects: they are those that no list has. */
#include "cache.h"

/* The pages that the slab allocator would need for @live objects, if it packed them fully. */
static long stats_slab_pages(struct sgipool_cache *cache, unsigned long live)
{
	const struct sgipool_layout *layout = &cache->heaps[SGIPOOL_PLAIN]->layout;

	if (sgipool_is_front(cache))
		return DIV_ROUND_UP(live, PAGE_SIZE / kmalloc_size_roundup(cache->entry.size));
	return DIV_ROUND_UP(live, sgipool_per_block(layout)) << layout->order;
}

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache)
{
	long reserved = READ_ONCE(cache->reserve.length) +
			max(atomic_long_read(&cache->set_aside), 0L);
	struct sgipool_stats stats = { .free = reserved };
	long slab_live, pool_live = 0, empty = 0;
	struct sgipool_heap_stats sums;
	struct sgipool_heap *heap;
	struct sgipool_rack *rack;
	u8 order = 0;
	int cpu;

	sgipool_for_each_heap(heap, cache) {
		scoped_guard(raw_spinlock, &heap->store.drain_lock)
			sums = sgipool_heap_count(heap);
		stats.free += sums.free;
		stats.pages += sums.pages;
		stats.allocs += sums.allocs;
		empty += sums.empty;
		pool_live += sums.objects - sums.free;
		order = max(order, heap->layout.order);
	}
	stats.slab_allocs = atomic64_read(&cache->limit.slab_allocs);
	stats.allocs += stats.slab_allocs + atomic64_read(&cache->allocs);
	slab_live = stats.slab_allocs - atomic_long_read(&cache->limit.slab_frees);
	for_each_possible_cpu(cpu) {
		struct sgipool_cache_cpu *counts = per_cpu_ptr(cache->cpus, cpu);
		u64 slab_allocs = sgipool_peek(counts->slab_allocs);

		stats.allocs += slab_allocs;
		stats.slab_allocs += slab_allocs;
		slab_live += slab_allocs - sgipool_peek(counts->slab_frees);
	}
	sgipool_for_each_rack(rack, cache)
		stats.free += sgipool_rack_length(rack);
	/* A drop-in client's slab objects come straight from the rack. Others may free them. */
	if (cache->adopted) {
		u64 allocs = sgipool_rack_allocs(cache->rack);

		stats.allocs += allocs;
		stats.slab_allocs += allocs;
		slab_live = 0;
	}

	/* Sums taken while objects move can dip below zero. */
	pool_live = max(pool_live - reserved, 0L);
	stats.slab_live = max(slab_live, 0L);
	stats.live = stats.slab_live + pool_live;
	if (!stats.pages)
		return stats;
	/* Short of walking the lists, we know that each object pins one block at most. */
	empty = max_t(long, empty, stats.pages - ((pool_live + reserved) << order));
	stats.releasable = (u64)empty * PAGE_SIZE;
	stats.saved = (stats_slab_pages(cache, pool_live) - (s64)stats.pages) * (s64)PAGE_SIZE;
	return stats;
}

/* The wait has an end, for a refill may be starved, be kept busy, or wait for our caller. */
unsigned long sgipool_cache_live(struct sgipool_cache *cache)
{
	int ticks = current->flags & PF_MEMALLOC ? 0 : HZ;

	if (!__sgipool_accept(cache))
		return 0;
	might_sleep_if(cache->nolock);
	for (;;) {
		int runs = sgipool_nolock_runs(cache);
		unsigned long live = sgipool_get_stats(cache).live;

		if (!sgipool_nolock_ran_since(cache, runs) || !ticks--)
			return live;
		schedule_timeout_uninterruptible(1);
	}
}
EXPORT_SYMBOL_GPL(sgipool_cache_live);
