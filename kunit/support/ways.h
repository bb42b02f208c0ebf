/* SPDX-License-Identifier: GPL-2.0 */
/* Every way to free an object, for the suites that must try them all. */
#ifndef _SGIPOOL_TEST_WAYS_H
#define _SGIPOOL_TEST_WAYS_H

#include "support.h"

struct victim {
	char text[24];
	struct rcu_head rcu;
};

/* How often the destructor has run. */
extern atomic_t victims_destructed;

void victim_dtor(struct victim *victim);

DECLARE_SGIPOOL(victims, struct victim, .dtor = victim_dtor);

/**
 * struct way - one way to free a victim
 * @free: Does it. The typed calls go to the pool, and ignore @cache.
 * @front: It names no cache, so it also takes the front end's memory.
 * @destructs: It runs the destructor.
 */
struct way {
	void (*free)(struct sgipool_cache *cache, struct victim *victim);
	bool front;
	bool destructs;
};

/* The last has no function. */
extern const struct way ways_to_free[];

/* Sets what the pool is next created with. */
void configure_victims(const struct sgipool_cache_args *args);

#endif /* _SGIPOOL_TEST_WAYS_H */
