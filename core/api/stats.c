// SPDX-License-Identifier: GPL-2.0
/* A cache's figures, for debugfs and for its client. */
#include "../cache/live.h"
#include "../path/nolock.h"
#include "../path/reserve.h"
#include "api.h"

/* The pages that the slab allocator would need for @live objects, if it packed them fully. */
static long stats_slab_pages(struct sgipool_cache *cache, unsigned long live)
{
	const struct sgipool_layout *layout = &cache->heaps[SGIPOOL_PLAIN]->layout;

	if (sgipool_is_front(cache))
		return DIV_ROUND_UP(live, PAGE_SIZE / kmalloc_size_roundup(cache->entry.size));
	return DIV_ROUND_UP(live, sgipool_per_block(layout)) << layout->order;
}

static u64 stats_allocs(struct sgipool_cache *cache)
{
	struct sgipool_fallbacks sums = {};
	u64 allocs = sgipool_pool_allocs(cache);

	/* A class counts what it has pages for. */
	if (sgipool_is_front(cache))
		return allocs;
	/* Some of a drop-in client's slab objects come straight from the rack, which counts all. */
	if (cache->backing.adopted)
		return allocs + sgipool_rack_allocs(cache->backing.rack);
	sgipool_fallbacks_add(&sums, cache);
	for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++)
		allocs += sums.of[reason];
	return allocs;
}

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache)
{
	long set_aside = sgipool_reserve_length(cache) + sgipool_nolock_length(cache);
	struct sgipool_stats stats = { .free = set_aside };
	long taken = 0, empty = 0;
	struct sgipool_heap_stats sums;
	struct sgipool_heap *heap;
	struct sgipool_rack *rack;
	u8 order = 0;

	stats.live = sgipool_live(cache);
	stats.allocs = stats_allocs(cache);
	sgipool_for_each_rack(rack, cache)
		stats.free += sgipool_rack_length(rack);
	sgipool_for_each_heap(heap, cache) {
		scoped_guard(raw_spinlock, &heap->store.drain_lock)
			sums = sgipool_heap_count(heap);
		stats.free += sums.free;
		stats.pages += sums.pages;
		empty += sums.empty;
		taken += sums.objects - sums.free;
		order = max(order, heap->layout.order);
	}
	/* Sums taken while objects and pages move can be off either way. */
	stats.peak = max_t(long, atomic_long_read(&cache->footprint.peak), stats.pages);
	if (!stats.pages)
		return stats;
	stats.pool_live = max(taken - set_aside, 0L);
	/* Short of walking the lists, we know that each object pins one block at most. */
	taken = min(stats.pool_live, stats.live);
	empty = max_t(long, empty, stats.pages - ((taken + set_aside) << order));
	stats.releasable = (u64)empty * PAGE_SIZE;
	stats.saved = stats_slab_pages(cache, taken) - (s64)stats.pages;
	stats.saved *= (s64)PAGE_SIZE;
	return stats;
}

unsigned long sgipool_cache_live(struct sgipool_cache *cache)
{
	if (!__sgipool_accept(cache))
		return 0;
	return sgipool_live(cache);
}
EXPORT_SYMBOL_GPL(sgipool_cache_live);
