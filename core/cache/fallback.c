// SPDX-License-Identifier: GPL-2.0
/*
 * Counts of what the slab allocator has served, for each cache, CPU and reason. Most caches
 * never need theirs, so each starts with the shared ones, which also keep those of caches
 * that are gone.
 */
#include "slab.h"

DEFINE_PER_CPU(struct sgipool_fallbacks, sgipool_shared_fallbacks);

static bool fallbacks_are_own(const struct sgipool_cache *cache)
{
	return READ_ONCE(cache->backing.fallbacks) != &sgipool_shared_fallbacks;
}

/* Gives @cache counts of its own, if there is memory for them. */
void sgipool_fallbacks_init(struct sgipool_cache *cache, gfp_t gfp)
{
	struct sgipool_fallbacks __percpu *own, *shared = &sgipool_shared_fallbacks;

	if (likely(fallbacks_are_own(cache)))
		return;
	own = alloc_percpu_gfp(struct sgipool_fallbacks, gfp | __GFP_NOWARN);
	/*
	 * pahole 1.24 takes a local variable that only ever holds a per-CPU address, such as
	 * cmpxchg()'s, for a second variable at that address. The kernel rejects such BTF.
	 */
	OPTIMIZER_HIDE_VAR(shared);
	if (own && cmpxchg(&cache->backing.fallbacks, shared, own) != shared)
		free_percpu(own);
}

/* Adds the counts of @cache to *@sums, or with NULL the shared ones. */
void sgipool_fallbacks_add(struct sgipool_fallbacks *sums, struct sgipool_cache *cache)
{
	struct sgipool_fallbacks __percpu *all = &sgipool_shared_fallbacks;
	int cpu;

	OPTIMIZER_HIDE_VAR(all); /* as above */
	if (cache && !fallbacks_are_own(cache))
		return;
	if (cache)
		all = READ_ONCE(cache->backing.fallbacks);
	for_each_possible_cpu(cpu) {
		struct sgipool_fallbacks *counts = per_cpu_ptr(all, cpu);

		for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++)
			sums->of[reason] += sgipool_peek(counts->of[reason]);
	}
}

void sgipool_fallbacks_exit(struct sgipool_cache *cache)
{
	struct sgipool_fallbacks sums = {};

	if (!fallbacks_are_own(cache))
		return;
	sgipool_fallbacks_add(&sums, cache);
	for (int reason = 0; reason < SGIPOOL_NR_REASONS; reason++)
		__sgipool_count(sgipool_shared_fallbacks.of[reason], sums.of[reason]);
	free_percpu(cache->backing.fallbacks);
	cache->backing.fallbacks = &sgipool_shared_fallbacks;
}
