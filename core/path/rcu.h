/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Frees that wait for an RCU grace period.
 *
 *	rcu.c queues them --> rounds.c waits for the readers --> crew.c frees them
 *
 * A call_rcu() callback gets only the rcu_head, which says neither where slab memory starts nor
 * which cache it is from. So each cache has a list on each CPU, linked through the heads. Each
 * list counts as a user of its cache until its objects are freed.
 */
#ifndef _SGIPOOL_PATH_RCU_H
#define _SGIPOOL_PATH_RCU_H

#include <linux/llist.h>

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

/* A list that a round has taken. */
struct sgipool_rcu_job {
	struct sgipool_cache *cache;	/* constant */
	struct sgipool_rcu_link *first;	/* NULL once a worker has begun it */
	long bytes;			/* that the list had reported */
	u64 round;
	struct list_head link;
};

struct sgipool_rcu_cpu {
	unsigned long queued;		/* ever; changes by __sgipool_count() */
	struct sgipool_rcu_link *list;	/* changes atomically */
	atomic_long_t reported;		/* bytes: see rcu_enqueue() */
	struct llist_node waiting;	/* for a round, while there is a @list */
	struct sgipool_rcu_job job;	/* crew_lock */
};

struct sgipool_rcu {
	struct sgipool_rcu_cpu __percpu *cpus;	/* constant */
	size_t object_size;		/* in the front end, that of the latest; a hint */
	void (*dtor)(void *obj);
	atomic_t hurried;		/* see sgipool_rcu_hurry() */
	unsigned int nr_running;	/* these two: crew_lock */
	struct list_head running;
	atomic_long_t freed;		/* objects, ever */
	atomic_long_t backlog;		/* this cache's part of sgipool_rcu_backlog */
};

/* rcu.c */
void sgipool_free_rcu_for(const void *p, struct rcu_head *head, unsigned long caller);
void sgipool_free_rcu_word(const void *obj, void *word, unsigned long caller);
void sgipool_rcu_forget(struct module *module);
int sgipool_rcu_init(struct sgipool_cache *cache);
void sgipool_rcu_exit(struct sgipool_cache *cache);

/* rounds.c */
void sgipool_rounds_add(struct sgipool_rcu_cpu *cpu);
void sgipool_rounds_report(struct sgipool_rcu_cpu *cpu, long bytes);
void sgipool_rounds_start_now(void);
void sgipool_rcu_nap_if_flooded(struct sgipool_heap *heap);
void sgipool_rcu_hurry(struct sgipool_cache *cache);
void sgipool_rcu_relax(struct sgipool_cache *cache);
void sgipool_rcu_flush(struct sgipool_cache *cache);
unsigned long sgipool_rcu_reclaim(unsigned long wanted);
int sgipool_rcu_start(void);
void sgipool_rcu_stop(void);

/* crew.c */
extern atomic_long_t sgipool_rcu_freed, sgipool_rcu_lists, sgipool_rcu_backlog;
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache);
bool sgipool_in_destructor(void);
bool sgipool_job_take(struct sgipool_rcu_cpu *cpu, u64 round);
void sgipool_jobs_submit(struct list_head *jobs);
bool sgipool_jobs_are_taken(struct sgipool_rcu *rcu, u64 round);
bool sgipool_jobs_have_ended(struct sgipool_rcu *rcu, u64 round);
void sgipool_crews_start(void);
void sgipool_crews_stop(void);

/* Whether somebody may be waiting for a cache's objects. */
static inline bool sgipool_rcu_is_urgent(struct sgipool_cache *cache)
{
	return atomic_read(&cache->rcu->hurried) ||
	       (sgipool_mode(cache) &
		(SGIPOOL_MODE_LIMIT | SGIPOOL_MODE_RESERVE | SGIPOOL_MODE_HANDLER));
}

/* Call before an allocation from @heap. Only a cache that adds to the backlog is slowed. */
static inline void sgipool_rcu_throttle(struct sgipool_cache *cache, struct sgipool_heap *heap,
					gfp_t gfp)
{
	if (atomic_long_read(&cache->rcu->backlog) && gfpflags_allow_blocking(gfp))
		sgipool_rcu_nap_if_flooded(heap);
}

#endif /* _SGIPOOL_PATH_RCU_H */
