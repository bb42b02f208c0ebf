// SPDX-License-Identifier: GPL-2.0
/*
 * The live objects of a cache are those that its calls have handed out, less those that they have
 * taken back, whatever the memory is and wherever it goes then. Each call counts on its own CPU,
 * with preemption off. A pop or a push counts by the change in its list's length, and any other
 * call with sgipool_live_add().
 *
 * While a limit is being imposed, calls count in one shared word instead, so that the CPUs' counts
 * hold still and can be summed.
 */
#include "live.h"

long sgipool_live_on_cpus(struct sgipool_cache *cache)
{
	long live = 0;
	int cpu;

	if (cache->heaps[SGIPOOL_PLAIN])
		live = sgipool_heap_popped(cache->heaps[SGIPOOL_PLAIN]);
	for_each_possible_cpu(cpu)
		live += local_read(&per_cpu_ptr(cache->counts, cpu)->live);
	return live;
}

/* It is exact while nobody allocates or frees. A sum that is taken meanwhile can dip below 0. */
unsigned long sgipool_live(struct sgipool_cache *cache)
{
	/* The counts of its lists have gone with them. */
	if (sgipool_mode(cache) & SGIPOOL_MODE_DEAD)
		return 0;
	return max(sgipool_live_on_cpus(cache) + atomic_long_read(&cache->live_aside), 0L);
}

/* All allocations but those that the slab allocator served, which fallback.c counts. */
u64 sgipool_pool_allocs(struct sgipool_cache *cache)
{
	struct sgipool_heap *heap;
	u64 allocs = 0;
	int cpu;

	sgipool_for_each_heap(heap, cache)
		allocs += sgipool_heap_allocs(heap);
	for_each_possible_cpu(cpu)
		allocs += local64_read(&per_cpu_ptr(cache->counts, cpu)->allocs);
	return allocs;
}
