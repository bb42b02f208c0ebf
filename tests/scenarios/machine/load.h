/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A load that is the same for each allocator. Its caches get their standing objects, and then take
 * turns, in rounds. In a turn a cache allocates a burst and frees it, and replaces some standing
 * objects. The rounds are measured, with the background work that follows them.
 */
#ifndef _SGIPOOL_SCENARIO_LOAD_H
#define _SGIPOOL_SCENARIO_LOAD_H

#include "sgipool.h"

/* NOBODY allocates nothing, and so shows what the load itself and the idle machine cost. */
enum side { NOBODY, SLUB, POOL, MAGAZINES };
enum context { TASK, NOWAIT, SOFTIRQ, IRQS_OFF };

/* Values of @node besides a node's number. */
#define ANY_NODE	-1
#define RANDOM_NODE	-2

struct plan {
	int side;
	int seed;
	int caches;
	int size;		/* at least that of an rcu_head */
	int init_once;		/* these five say what kind of cache */
	int typesafe;
	int reclaimable;
	int nolock;		/* and its frees are nolock calls */
	int reserve;
	int context;
	int node;
	int standing;		/* objects of each cache */
	int keep;		/* so many of those outlive a cut at random, or with 0 all */
	int rounds;
	int burst;
	int shuffled;		/* a burst is freed in random order */
	int replace;
	int in_turn;		/* standing objects are replaced one after the other */
	int by_rcu;
	int nap_us;		/* after each 64 calls of a task, so that kswapd can run */
	int pause_ms;		/* before each round */
	int settle_ms;		/* after the last */
	int whole;		/* the standing objects' coming and going are measured too */
	int reader_ms;		/* an RCU reader on the last CPU takes so long */
};

struct outcome {
	unsigned long failures;
	unsigned long peak_kib;		/* these two: memory that was free before the caches */
	unsigned long held_kib;		/* after the last round */
	unsigned long instructions;	/* all that CPU 0 ran, if the guest has --icount */
	unsigned long threads;		/* the most that were new */
	unsigned long sleeps;		/* of the load's task, in its turns */
};

struct cache {
	struct sgipool_cache *pool;
	struct kmem_cache *slab;
};

extern struct plan plan;

/* hog.ko */
long hog_free_kib(void);

/* side.c */
int side_create(struct cache *cache);
void side_await_rcu(void);
void side_destroy(struct cache *cache);
void *side_alloc(struct cache *cache, gfp_t gfp, int nid);
void side_free(struct cache *cache, void *obj, bool by_rcu);

/* run.c */
int run_plan(struct outcome *outcome);

#endif /* _SGIPOOL_SCENARIO_LOAD_H */
