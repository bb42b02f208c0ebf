/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stash: objects that are set aside in an array, which any context may use since it has no
 * lock. The nolock calls have one. A reserve is another, and adds a lock. A stash may hold slab
 * objects, which have no link.
 *
 * Two counters hand out the full and the empty slots. Whoever has taken one from a counter will
 * find such a slot, and so never waits for the call that it has interrupted. Each exchange of a
 * slot is a full barrier, so no counter runs ahead of the slots.
 * tests/model/nolock.pml checks this.
 */
#ifndef _SGIPOOL_PATH_STASH_H
#define _SGIPOOL_PATH_STASH_H

#include "../cache/mode.h"

struct sgipool_stash {
	atomic_t *room;			/* counts the empty slots, where its user wants that */
	atomic_t length;		/* counts the full ones */
	unsigned int size;
	void **slots;
};

/* For filling a stash. It fails before the OOM killer would start. */
#define SGIPOOL_GFP_STASH	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

bool sgipool_can_set_aside(struct sgipool_cache *cache, unsigned long count);
int sgipool_stash_init(struct sgipool_stash *stash, unsigned long size, atomic_t *room);
void sgipool_stash_exit(struct sgipool_stash *stash);
void *sgipool_stash_take(struct sgipool_stash *stash);
bool sgipool_stash_put(struct sgipool_stash *stash, void *entry);
bool sgipool_stash_is_headed_by(struct sgipool_stash *stash, const void *entry);
void sgipool_stash_empty(struct sgipool_stash *stash);
void sgipool_stash_trade(struct sgipool_stash *stash, unsigned int first,
			 void *(*offer)(void *old, void *data), void *data);

/* An object is taken before it is freed, so its free sees the room that it has left. */
static inline bool sgipool_stash_is_full(struct sgipool_stash *stash)
{
	return !atomic_read(stash->room);
}

#endif /* _SGIPOOL_PATH_STASH_H */
