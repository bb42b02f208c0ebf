/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Frees that wait for an RCU grace period. rcu.c queues them, and rounds.c finishes them.
 *
 * A call_rcu() callback gets only the rcu_head, which says neither where slab memory starts nor
 * which cache it is from. So each cache has a list on each CPU, linked through the heads.
 */
#ifndef _SGIPOOL_PATH_RCU_H
#define _SGIPOOL_PATH_RCU_H

#include "../cache/registry.h"

/* What an object's rcu_head holds while it is listed. */
struct sgipool_rcu_link {
	unsigned long next;		/* with the first two flags below */
	unsigned long obj;		/* with the third */
};

#define SGIPOOL_RCU_ONE_WORD	1UL	/* there is no @obj: the page knows where it starts */
#define SGIPOOL_RCU_GUARDED	2UL
#define SGIPOOL_RCU_DESTRUCT	1UL

static_assert(sizeof(struct sgipool_rcu_link) <= sizeof(struct rcu_head));

struct sgipool_rcu_cpu {
	unsigned long queued;		/* ever; changes by __sgipool_count() */
	struct sgipool_rcu_link *list;	/* changes atomically */
	struct sgipool_rcu_link *taken;	/* the collector's */
};

struct sgipool_rcu {
	struct sgipool_rcu_cpu __percpu *cpus;	/* these two are constant */
	struct sgipool_cache *cache;
	raw_spinlock_t lock;		/* protects the next three; only tasks take it */
	unsigned int nr_jobs;
	unsigned long rounds;
	struct list_head jobs;
	unsigned long collected;	/* the collector's */
	atomic_long_t freed;
	size_t object_size;		/* in the front end, that of the latest; a hint */
	struct workqueue_struct *wq;
	atomic_t armed;			/* whether @starter is */
	struct timer_list starter;
	struct work_struct collector;
	void (*dtor)(void *obj);
};

/* rcu.c */
void sgipool_free_rcu_for(const void *p, struct rcu_head *head, unsigned long caller);
void sgipool_free_rcu_word(const void *obj, void *word, unsigned long caller);
void sgipool_rcu_forget(struct module *module);

/* rounds.c */
int sgipool_rcu_start(void);
void sgipool_rcu_stop(void);
int sgipool_rcu_init(struct sgipool_cache *cache);
void sgipool_rcu_exit(struct sgipool_cache *cache);
void sgipool_rcu_start_soon(struct sgipool_cache *cache);
void sgipool_rcu_start_now(struct sgipool_cache *cache);
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache);
bool sgipool_in_destructor(void);
void sgipool_rcu_nap_if_flooded(struct sgipool_cache *cache, struct sgipool_heap *heap);
unsigned long sgipool_rcu_reclaim(unsigned long wanted);
void sgipool_rcu_flush(struct sgipool_cache *cache);

/* Call before an allocation from @heap. A cache with RCU frees on their way has a user. */
static inline void sgipool_rcu_throttle(struct sgipool_cache *cache, struct sgipool_heap *heap,
					gfp_t gfp)
{
	if (atomic_read(&cache->users) && gfpflags_allow_blocking(gfp))
		sgipool_rcu_nap_if_flooded(cache, heap);
}

#endif /* _SGIPOOL_PATH_RCU_H */
