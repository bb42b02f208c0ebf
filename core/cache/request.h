/* SPDX-License-Identifier: GPL-2.0 */
/* An allocation that has left the inline and quick paths, as each of its steps sees it. */
#ifndef _SGIPOOL_CACHE_REQUEST_H
#define _SGIPOOL_CACHE_REQUEST_H

#include "registry.h"

/* In place of a free's caller: the client did not make this call, and no tool need hear of it. */
#define SGIPOOL_NO_CALLER	1UL

struct sgipool_request {
	struct sgipool_cache *cache;
	size_t size;
	size_t align;			/* if not the cache's */
	gfp_t gfp;
	int nid;
	unsigned long caller;
	const void *old;		/* slab memory to resize */
	bool nolock;
	bool held;			/* it is one of the cache's users */
	unsigned char retries;		/* these three belong to evict.c */
	unsigned int evicted;
	unsigned long deadline;
};

#define SGIPOOL_REQUEST(cache_, size_, gfp_, caller_)					\
	((struct sgipool_request){ .cache = (cache_), .size = (size_), .gfp = (gfp_),	\
				   .nid = NUMA_NO_NODE, .caller = (caller_) })

/* The request goes on using its cache after a handler or a wait, so a destroy waits for it. */
static inline void sgipool_request_hold(struct sgipool_request *req)
{
	if (!req->held && !sgipool_is_front(req->cache)) {
		sgipool_cache_get(req->cache);
		req->held = true;
	}
}

#endif /* _SGIPOOL_CACHE_REQUEST_H */
