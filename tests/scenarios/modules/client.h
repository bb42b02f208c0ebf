/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_SCENARIO_CLIENT_H
#define _SGIPOOL_SCENARIO_CLIENT_H

#include "sgipool.h"

/**
 * struct command - one word of the client's language
 * @name: The word. %NULL ends a table.
 * @run: Takes the number after the word, or 0. Returns 0 or an errno.
 * @setting: If there is no @run, where that number is stored.
 */
struct command {
	const char *name;
	int (*run)(unsigned long n);
	unsigned long *setting;
};

/* One of the two is set, or neither for the front end. */
struct cache {
	struct sgipool_cache *pool;
	struct kmem_cache *slab;
};

/* command.c */
void answer(unsigned long value);

/* caches.c */
extern const struct command cache_commands[];
extern struct cache client;
extern unsigned long object_size, use_slub;
int use_parked(unsigned long unused);
void caches_exit(void);

/* objects.c */
extern const struct command object_commands[];
extern void **objects;
extern unsigned long object_count;
void objects_exit(void);

/* shortage.c */
extern const struct command shortage_commands[];
int reclaim(unsigned long unused);
void shortage_renew(void);
void shortage_end(void);

/* pressure.c */
extern const struct command pressure_commands[];
unsigned long free_kib(void);
void pressure_end(void);

/* latency.c */
extern const struct command latency_commands[];
void latency_end(void);

/* meter.c */
extern const struct command meter_commands[];
extern bool metering;
void meter_open(void);
void meter_close(void);
void meter_exit(void);

/* poller.c */
extern const struct command poller_commands[];
bool is_polling(void);
int stop_polling(unsigned long unused);

/* ambush.c, flood.c and writer.c */
extern const struct command ambush_commands[], flood_commands[], writer_commands[];

static __always_inline void *cache_alloc(const struct cache *cache, gfp_t gfp)
{
	if (cache->pool)
		return sgipool_cache_alloc(cache->pool, gfp);
	return cache->slab ? kmem_cache_alloc(cache->slab, gfp) : sgipool_alloc(object_size, gfp);
}

static __always_inline void cache_free(const struct cache *cache, void *obj)
{
	if (cache->pool)
		sgipool_cache_free(cache->pool, obj);
	else if (cache->slab)
		kmem_cache_free(cache->slab, obj);
	else
		sgipool_free(obj);
}

#endif /* _SGIPOOL_SCENARIO_CLIENT_H */
