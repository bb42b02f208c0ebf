/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stash: free objects in an array that any context may use, since it has no lock. Two
 * counters hand out the full and the empty slots. Whoever has taken one from a counter will
 * find such a slot, and so never waits for the call that it has interrupted.
 *
 * Each exchange of a slot is a full barrier, so no counter runs ahead of the slots.
 * tests/model/nolock.pml checks this.
 */
#ifndef _SGIPOOL_STASH_H
#define _SGIPOOL_STASH_H

#include <linux/atomic.h>

struct sgipool_stash {
	atomic_t *room;			/* counts the empty slots, where inline code can see it */
	atomic_t length;		/* counts the full ones */
	unsigned int size;
	void **slots;
};

static inline void *sgipool_stash_take(struct sgipool_stash *stash)
{
	int i = atomic_dec_if_positive(&stash->length);
	void *obj = NULL;

	if (i < 0)
		return NULL;
	for (; !obj; i = (i ?: stash->size) - 1)
		obj = READ_ONCE(stash->slots[i]) ? xchg(&stash->slots[i], NULL) : NULL;
	atomic_inc(stash->room);
	return obj;
}

static inline bool sgipool_stash_put(struct sgipool_stash *stash, void *obj)
{
	int room = atomic_dec_if_positive(stash->room);
	unsigned int i = stash->size - 1 - room;

	if (room < 0)
		return false;
	while (READ_ONCE(stash->slots[i]) || cmpxchg(&stash->slots[i], NULL, obj))
		i = (i + 1) % stash->size;
	atomic_inc(&stash->length);
	return true;
}

/* Whether @obj is what was put last. An object's slot is cleared before it becomes live. */
static inline bool sgipool_stash_is_headed_by(struct sgipool_stash *stash, const void *obj)
{
	int length = atomic_read(&stash->length);

	return length && READ_ONCE(stash->slots[length - 1]) == obj;
}

#endif /* _SGIPOOL_STASH_H */
