/* SPDX-License-Identifier: GPL-2.0 */
/* The caches that exist: their list, front end first, their names, and their users. */
#ifndef _SGIPOOL_CACHE_REGISTRY_H
#define _SGIPOOL_CACHE_REGISTRY_H

#include <linux/mutex.h>

#include "mode.h"

/* Reclaim never waits for this lock, and its holder waits neither for memory nor for hotplug. */
extern struct mutex sgipool_registry_lock;
extern struct list_head sgipool_registry;
extern struct workqueue_struct *sgipool_wq;

void sgipool_escape(char *to, const char *name);
void sgipool_register(struct sgipool_cache *cache);
void sgipool_unregister(struct sgipool_cache *cache);
struct sgipool_cache *sgipool_lookup(const char *name);
unsigned int sgipool_registry_size(void);
int sgipool_for_all_caches(int (*fn)(struct sgipool_cache *cache));
void sgipool_cache_put(struct sgipool_cache *cache);
void sgipool_cache_queue_work(struct sgipool_cache *cache, struct workqueue_struct *wq,
			      struct work_struct *work);
int sgipool_registry_start(void);
void sgipool_registry_stop(void);

/* A cache with a user stays in the registry. */
static inline void sgipool_cache_get(struct sgipool_cache *cache)
{
	atomic_inc(&cache->users);
}

#endif /* _SGIPOOL_CACHE_REGISTRY_H */
