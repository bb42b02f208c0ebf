/* SPDX-License-Identifier: GPL-2.0 */
/* A cache's counts of live objects and of allocations. */
#ifndef _SGIPOOL_CACHE_LIVE_H
#define _SGIPOOL_CACHE_LIVE_H

#include <asm/local.h>
#include <asm/local64.h>

#include "mode.h"

struct sgipool_counts {
	local_t live;			/* an NMI may change both */
	local64_t allocs;		/* what the heaps' own counts lack */
};

/* Counts @n more objects as live, or fewer, for a caller that has seen no SGIPOOL_MODE_SWITCH. */
static __always_inline void sgipool_live_add_here(struct sgipool_cache *cache, long n)
{
	lockdep_assert_preemption_disabled();
	local_add(n, &raw_cpu_ptr(cache->counts)->live);
}

/* The same in any @mode. That was read since preemption was turned off. */
static __always_inline void sgipool_live_add(struct sgipool_cache *cache, unsigned long mode,
					     long n)
{
	lockdep_assert_preemption_disabled();
	if (unlikely(mode & SGIPOOL_MODE_SWITCH))
		atomic_long_add(n, &cache->live_aside);
	else
		sgipool_live_add_here(cache, n);
}

static inline void sgipool_count_allocs(struct sgipool_cache *cache, long n)
{
	guard(preempt)();
	local64_add(n, &raw_cpu_ptr(cache->counts)->allocs);
}

long sgipool_live_on_cpus(struct sgipool_cache *cache);
unsigned long sgipool_live(struct sgipool_cache *cache);
u64 sgipool_pool_allocs(struct sgipool_cache *cache);

#endif /* _SGIPOOL_CACHE_LIVE_H */
