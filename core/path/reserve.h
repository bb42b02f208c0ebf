/* SPDX-License-Identifier: GPL-2.0 */
/* A cache's reserve. Each call here also takes a cache that has none. */
#ifndef _SGIPOOL_PATH_RESERVE_H
#define _SGIPOOL_PATH_RESERVE_H

#include "../cache/request.h"
#include "stash.h"

int sgipool_reserve_init(struct sgipool_cache *cache);
void sgipool_reserve_empty(struct sgipool_cache *cache);
void sgipool_reserve_exit(struct sgipool_cache *cache);
struct sgipool_stash *sgipool_reserve_stash(struct sgipool_cache *cache);
unsigned long sgipool_reserve_length(struct sgipool_cache *cache);
bool sgipool_reserve_is_short(struct sgipool_cache *cache);
void sgipool_reserve_follow(struct sgipool_cache *cache);
void *sgipool_reserve_take(struct sgipool_cache *cache);
bool sgipool_reserve_put(struct sgipool_cache *cache, void *entry);
bool sgipool_reserve_is_headed_by(struct sgipool_cache *cache, const void *entry);
bool sgipool_reserve_is_last_resort(const struct sgipool_request *req);
bool sgipool_reserve_wait(struct sgipool_request *req, unsigned long n);

/* An object that was set aside for everybody may be in the wrong zone, or on the wrong node. */
static inline bool sgipool_reserve_serves(const struct sgipool_cache *cache, gfp_t gfp)
{
	return cache->reserve && !(gfp & (__GFP_DMA | __GFP_DMA32 | __GFP_THISNODE));
}

#endif /* _SGIPOOL_PATH_RESERVE_H */
