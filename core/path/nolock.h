/* SPDX-License-Identifier: GPL-2.0 */
/* What a cache with SGIPOOL_NOLOCK has in place of the lower tiers. api/nolock.c has the calls. */
#ifndef _SGIPOOL_PATH_NOLOCK_H
#define _SGIPOOL_PATH_NOLOCK_H

#include "../cache/mode.h"

/* For any context, with preemption off. */
void sgipool_nolock_call_for_help(struct sgipool_nolock *nolock);
void *sgipool_nolock_take(struct sgipool_nolock *nolock, unsigned long mode);
bool sgipool_nolock_is_headed_by(struct sgipool_nolock *nolock, const void *obj);
void sgipool_nolock_put(struct sgipool_nolock *nolock, unsigned long mode, void *entry);
void sgipool_nolock_discharge(struct sgipool_nolock *nolock);

/* These may take locks. All but the first also take a cache without the flag. */
void *sgipool_nolock_reuse(struct sgipool_cache *cache, unsigned long mode, int nid);
bool sgipool_nolock_stash(struct sgipool_cache *cache, void *entry);
unsigned long sgipool_nolock_length(struct sgipool_cache *cache);
void sgipool_nolock_follow_guard(struct sgipool_cache *cache);
void sgipool_nolock_pause(struct sgipool_cache *cache);
void sgipool_nolock_resume(struct sgipool_cache *cache);
void sgipool_nolock_forget(struct module *module);
int sgipool_nolock_init(struct sgipool_cache *cache);
void sgipool_nolock_exit(struct sgipool_cache *cache);

#endif /* _SGIPOOL_PATH_NOLOCK_H */
