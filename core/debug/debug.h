/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The debug layer: guard, and the other tools that look at a cache's calls. Each has a bit in the
 * mode that sends those calls to the spine, so that no other path has an instruction for it.
 *
 *	guard.h		red zones, poison, history, and the checks of a free
 *	sample.c	guard for one allocation now and then
 *	trace.c		trace events
 *	inject.c	failures on request
 *	watch.c		accounting for a task's allocations
 *	stray.c		pool objects that reach the kernel's kfree()
 *	checkers.c	slab_debug, KASAN and their like
 */
#ifndef _SGIPOOL_DEBUG_DEBUG_H
#define _SGIPOOL_DEBUG_DEBUG_H

#include "guard.h"
#include "ledger.h"

/* sample.c */
extern unsigned int sgipool_sample_ms;
extern bool sgipool_samples_like_kfence;
int sgipool_sample_init(struct sgipool_cache *cache);
void sgipool_sample_exit(struct sgipool_cache *cache);
bool sgipool_sample_is_due(struct sgipool_cache *cache);
int sgipool_sample_follow(struct sgipool_cache *cache);
int sgipool_sampling_changed(void);
void sgipool_sample_forget(struct sgipool_cache *cache);
void sgipool_sample_flush(void);

/* trace.c */
extern unsigned int sgipool_traced_events;
int sgipool_trace_on(void);
void sgipool_trace_off(void);
int sgipool_trace_follow(struct sgipool_cache *cache);
void sgipool_trace_alloc(const struct sgipool_request *req, const void *p);
void sgipool_trace_free(const struct sgipool_cache *cache, const void *p, unsigned long caller,
			bool rcu);
void sgipool_failed(const struct sgipool_request *req, enum sgipool_failure reason);

/* inject.c */
void sgipool_inject_follow(struct sgipool_cache *cache);
bool sgipool_inject_count_down(struct sgipool_cache *cache);
bool sgipool_inject_fails(struct sgipool_cache *cache);

/* watch.c */
int sgipool_watch_follow(struct sgipool_cache *cache);
int sgipool_watch_begin(struct sgipool_watch *watch);
bool sgipool_watch_has_live(void);
int sgipool_watch_end(void);
bool sgipool_watch_fails(void);
void sgipool_watch_alloc(const struct sgipool_request *req, const void *p);
void sgipool_watch_free(const void *p);

/* stray.c */
extern atomic_t sgipool_guarded_caches;
void sgipool_stray_update(void);
void sgipool_stray_stop(void);

/* checkers.c */
const char *sgipool_blind_checker(void);
void sgipool_follow_checkers(struct sgipool_cache *cache, const char *name);
void sgipool_warn_if_hidden(struct sgipool_cache *cache);

#endif /* _SGIPOOL_DEBUG_DEBUG_H */
