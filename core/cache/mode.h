/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cache's mode: one word with a bit for each thing that its calls must do beyond a pop or a
 * push. A feature sets its own bit, and the word decides how far a call must go:
 *
 *	inline path --> quick path --> spine
 *
 * A free finds an object's heap from its page, so the mode may change while objects are live.
 */
#ifndef _SGIPOOL_CACHE_MODE_H
#define _SGIPOOL_CACHE_MODE_H

#include "cache.h"

#define SGIPOOL_MODE_SLAB	BIT(0)	/* it has no heap */
#define SGIPOOL_MODE_LIMIT	BIT(1)
#define SGIPOOL_MODE_HANDLER	BIT(2)
#define SGIPOOL_MODE_RESERVE	BIT(3)
#define SGIPOOL_MODE_SHORT	BIT(4)	/* the reserve is not full */
#define SGIPOOL_MODE_SAMPLE	BIT(5)	/* one of the next allocations is to be guarded */
#define SGIPOOL_MODE_GUARD	BIT(6)
#define SGIPOOL_MODE_INJECT	BIT(7)	/* a failure is armed */
#define SGIPOOL_MODE_WATCH	BIT(8)	/* sgipool_watch() is running */
#define SGIPOOL_MODE_TRACE	BIT(9)
#define SGIPOOL_MODE_SWITCH	BIT(10)	/* a limit is being imposed: see setlimit.c */
#define SGIPOOL_MODE_DEAD	BIT(11)	/* destroyed, but kept for its leaked objects */

/* With any of these, every call takes the spine. */
#define SGIPOOL_MODES_SLOW	(SGIPOOL_MODE_GUARD | SGIPOOL_MODE_INJECT | SGIPOOL_MODE_WATCH | \
				 SGIPOOL_MODE_TRACE | SGIPOOL_MODE_SWITCH | SGIPOOL_MODE_DEAD)

/* No guard, trace or watch must see a free of slab memory that names no cache. */
extern bool sgipool_frees_are_plain;

void sgipool_mode_set(struct sgipool_cache *cache, unsigned long bits, bool on);
void sgipool_mode_follow(struct sgipool_cache *cache, unsigned long bit,
			 bool (*holds)(struct sgipool_cache *cache));
void sgipool_mode_close_heap(struct sgipool_heap *heap);
void sgipool_mode_start(void);
void sgipool_mode_stop(void);

static __always_inline unsigned long sgipool_mode(const struct sgipool_cache *cache)
{
	/* Pairs with smp_store_release() in mode_store(): the state behind each bit exists. */
	return sgipool_load_acquire(&cache->mode);
}

/* Whether a call may pop from its CPU's list without the spine. It must still heed a limit. */
static __always_inline bool sgipool_mode_may_pop(unsigned long mode)
{
	return !(mode & (SGIPOOL_MODES_SLOW | SGIPOOL_MODE_SLAB | SGIPOOL_MODE_SAMPLE));
}

static __always_inline bool sgipool_mode_may_push(unsigned long mode)
{
	return !(mode & (SGIPOOL_MODES_SLOW | SGIPOOL_MODE_SLAB | SGIPOOL_MODE_SHORT));
}

/* Whether a call for slab memory needs nothing but that memory and a count. */
static __always_inline bool sgipool_mode_may_pass_on(unsigned long mode)
{
	return !(mode & ~(SGIPOOL_MODE_SLAB | SGIPOOL_MODE_SAMPLE));
}

/* The heap that new objects come from in @mode, or NULL. */
static inline struct sgipool_heap *sgipool_heap_for(struct sgipool_cache *cache, unsigned long mode)
{
	if (mode & SGIPOOL_MODE_GUARD)
		return cache->heaps[SGIPOOL_GUARDED];
	return cache->heaps[SGIPOOL_PLAIN];
}

#endif /* _SGIPOOL_CACHE_MODE_H */
