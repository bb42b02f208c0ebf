/* SPDX-License-Identifier: GPL-2.0 */
/* A list of free objects that any context may add to, and that a holder of locks empties. */
#ifndef _SGIPOOL_PATH_DEFERRED_H
#define _SGIPOOL_PATH_DEFERRED_H

#include "../cache/cache.h"

struct sgipool_deferred {
	void *head;			/* each object is linked as its own heap would link it */
	atomic_long_t length;		/* those behind a damaged link included */
	raw_spinlock_t lock;		/* for taking */
};

void sgipool_deferred_init(struct sgipool_deferred *list);
void sgipool_deferred_add(struct sgipool_deferred *list, void *entry);
void *sgipool_deferred_take(struct sgipool_deferred *list);

static inline bool sgipool_deferred_is_empty(struct sgipool_deferred *list)
{
	return __sgipool_is_end(READ_ONCE(list->head));
}

#endif /* _SGIPOOL_PATH_DEFERRED_H */
