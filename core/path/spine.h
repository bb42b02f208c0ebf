/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The path layer: what a call does once it has left the inline path.
 *
 *	quick.h		a pop, a push or a slab call, with clearing and a limit's credit
 *	alloc.c		the spine of every other allocation
 *	free.c		the spine of every other free
 *
 * Each spine reads from top to bottom, and calls the features at named steps. A feature has its own
 * file and header here, or in the debug layer: limit, reserve, handler, rcu, nolock and reset.
 */
#ifndef _SGIPOOL_PATH_SPINE_H
#define _SGIPOOL_PATH_SPINE_H

#include "../debug/debug.h"

/* alloc.c */
bool sgipool_slow_alloc(struct sgipool_request *req, size_t n, void **objs);
void *sgipool_prepare(const struct sgipool_request *req, void *entry);

static inline void *sgipool_slow_alloc_one(struct sgipool_request *req)
{
	void *obj;

	if (!sgipool_slow_alloc(req, 1, &obj))
		return NULL;
	return obj;
}

/* evict.c */
bool sgipool_admit(struct sgipool_request *req, unsigned long n);
bool sgipool_evict_for_memory(struct sgipool_request *req);

/* free.c. @size is what the caller claims, or NULL. */
void sgipool_slow_free(struct sgipool_cache *named, void *p, const size_t *size,
		       unsigned long caller);
void *sgipool_retire(struct sgipool_cache *cache, void *obj, const size_t *size,
		     unsigned long caller, bool nolock);
void sgipool_put_back(struct sgipool_cache *cache, void *entry);

#endif /* _SGIPOOL_PATH_SPINE_H */
