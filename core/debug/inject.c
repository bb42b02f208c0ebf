// SPDX-License-Identifier: GPL-2.0
/* Failures on request, by a countdown of the cache's or the front end's. */
#include "debug.h"

static bool inject_is_armed(struct sgipool_cache *cache)
{
	return atomic_long_read(&cache->countdown) || atomic_long_read(&cache->parent->countdown);
}

void sgipool_inject_follow(struct sgipool_cache *cache)
{
	sgipool_mode_follow(cache, SGIPOOL_MODE_INJECT, inject_is_armed);
}

void sgipool_fail_nth(struct sgipool_cache *cache, unsigned long n)
{
	if (!cache)
		cache = sgipool_front;
	if (!__sgipool_accept(cache))
		return;
	atomic_long_set(&cache->countdown, min_t(unsigned long, n, LONG_MAX));
	sgipool_inject_follow(cache);
}
EXPORT_SYMBOL_GPL(sgipool_fail_nth);

/* Takes no lock. If it is true, the call fails, and sgipool_inject_follow() is due. */
bool sgipool_inject_count_down(struct sgipool_cache *cache)
{
	return !atomic_long_dec_if_positive(&cache->countdown);
}

/* Counts an allocation, and returns whether it is to fail. */
bool sgipool_inject_fails(struct sgipool_cache *cache)
{
	bool fails = sgipool_inject_count_down(cache);

	if (cache->parent != cache)
		fails |= sgipool_inject_count_down(cache->parent);
	/* The front end takes its classes along. */
	if (fails)
		sgipool_inject_follow(cache->parent);
	return fails;
}
