/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The benchmark's parts, each of which calls only those below it:
 *
 *	main.c		picks the rows, lets the sides take turns, logs the results
 *	workloads.c	what is timed or counted
 *	paths.c		the same, for the kinds of cache and call that path.h describes
 *	memory.c	what is weighed, and the scales
 *	loops.c		the inner loops, compiled once for each side and size
 *	path_*.c	those of the paths, compiled once for each way of calling
 *	client_*.c	the example client, compiled once for each allocator
 *	types.h		a typed pool for each size
 *	side.c		a side's cache, and single calls for work that is not measured
 */
#ifndef _BENCH_H
#define _BENCH_H

#include <linux/mempool.h>
#include <linux/prandom.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>

#include "compat.h"
#include "path.h"
#include "types.h"

#define MILLION		1000000
#define PICKS		65536
#define SHUFFLED	131072
#define LIVE_SET	16384
/* In place of a size: each object has its own. */
#define MIXED		0

enum side {
	SIDE_TYPED,	/* sgipool_obj_alloc() */
	SIDE_CACHE,	/* sgipool_cache_alloc() */
	SIDE_KMEM,	/* kmem_cache_alloc() */
	SIDE_TUNED,	/* the same, with large sheaves */
	SIDE_MEMPOOL,	/* mempool_alloc(), in front of a kmem_cache */
	SIDE_OBJPOOL,	/* objpool_pop(), with all its objects allocated ahead */
	SIDE_KMALLOC,
	SIDE_FRONT,	/* sgipool_alloc(); weighed last, as its pages return unasked */
	SIDE_EMPTY,	/* no allocator: always the same buffer */
	SIDES
};

#define CACHE_SIDES	(BIT(SIDE_TYPED) | BIT(SIDE_CACHE) | BIT(SIDE_KMEM) | BIT(SIDE_TUNED))
#define FRONT_SIDES	(BIT(SIDE_FRONT) | BIT(SIDE_KMALLOC))
#define POOL_SIDES	(BIT(SIDE_MEMPOOL) | BIT(SIDE_OBJPOOL))
#define ALL_SIDES	(CACHE_SIDES | FRONT_SIDES | BIT(SIDE_EMPTY))

typedef bool pairs_fn(void *cache, size_t n);
typedef bool fill_fn(void *cache, void **objs, size_t n);
typedef void drain_fn(void *cache, void **objs, size_t n);

/* Those that allocate return false if memory ran out. A fill is all or nothing. */
struct loops {
	pairs_fn *pairs, *pairs_zeroed, *pairs_new, *pairs_atomic;
	bool (*replace)(void *cache, void **objs, const struct pick *picks, size_t n);
	fill_fn *fill, *fill_zeroed, *fill_atomic, *fill_bulk;
	drain_fn *drain, *drain_read, *drain_bulk;
};

/* The example client. Its job is to index a text and to free the index. */
struct client {
	int (*init)(void);
	bool (*job)(const char *text, size_t size);
	void (*exit)(void);
};

extern const struct client pooled_client, slub_client;

/* One side's turn at one workload and size. */
struct run {
	enum side side;
	unsigned int size;
	const struct loops *loops;
	const struct calls *calls;	/* these two for a path, in place of @loops */
	const struct recipe *recipe;
	void *cache;

	void **objs;		/* room for a million */
	size_t live;		/* how many of them the workload left for side_release() */
	struct pick *picks;	/* room for PICKS */
	struct rnd_state random;
	unsigned int other_cpu;
	void *text;		/* for the example client */
	size_t text_size;

	bool masked;		/* cross-cpu runs each batch with interrupts off */
	bool count_cycles;
	u64 min_ops;		/* a sample repeats its workload up to this many */
	u64 ops;		/* one is an allocation and its free */
	u64 cost;
	bool failed;
};

/**
 * struct workload - a row of the results, for each size
 * @name: As the module's parameter and the log have it.
 * @run: Takes one sample.
 * @sides: A mask of those that can run it.
 * @size: Its only size, if @one_size is set.
 * @one_size: It ignores the sizes that were asked for.
 * @sizes: If set, those that it runs at whatever was asked for, up to a 0.
 * @calls: For a path, sgipool's side. The other is always &slub_calls.
 * @recipe: For a path, its cache.
 * @two_nodes: It needs a CPU with memory on another node.
 * @counts_all: It counts every task's instructions, which takes a machine with one CPU.
 * @fresh: Each sample needs a new cache.
 * @lengthy: It gets a third of the rounds.
 * @single_call: Too short for most clocks, so it is timed only if asked for by name.
 * @by_name: It needs a machine that is set up for it, and so runs only if asked for by name.
 * @two_cpus: It uses &run.other_cpu as well.
 * @needs_text: It reads &run.text.
 * @weighs_live: It has no cost but the memory that holds the objects it leaves.
 */
struct workload {
	const char *name;
	void (*run)(struct run *run);
	unsigned int sides;
	unsigned int size;
	bool one_size;
	const unsigned int *sizes;
	const struct calls *calls;
	struct recipe recipe;
	bool two_nodes;
	bool counts_all;
	bool fresh;
	bool lengthy;
	bool single_call;
	bool by_name;
	bool two_cpus;
	bool needs_text;
	bool weighs_live;
};

/* Each ends with an entry that has no name. */
extern const struct workload workloads[], paths[];

unsigned int far_cpu(void);
void shuffle(struct run *run, size_t n);
void density(struct run *run);
void churn(struct run *run);
long system_free_bytes(void);

const struct loops *loops_for(enum side side, unsigned int size);

int side_open(struct run *run);
void side_close(struct run *run);
void side_shrink(struct run *run);
bool side_add(struct run *run, size_t size);
void side_remove(struct run *run, size_t slot);
void side_release(struct run *run);

static inline u64 now(const struct run *run)
{
	return run->count_cycles ? get_cycles() : ktime_get_ns();
}

static inline void start(struct run *run)
{
	run->cost -= now(run);
}

static inline void stop(struct run *run)
{
	run->cost += now(run);
}

static inline u32 random_below(struct run *run, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&run->random), limit);
}

/* Where @side is a constant, these two leave exactly what a client would write. */
static __always_inline void *side_alloc(enum side side, void *cache, size_t size, gfp_t gfp)
{
	switch (side) {
	case SIDE_TYPED:
		return typed_alloc(cache, size, gfp);
	case SIDE_MEMPOOL:
		return mempool_alloc(cache, gfp);
	case SIDE_OBJPOOL:
		return bench_objpool_pop(cache);
	case SIDE_CACHE:
		return sgipool_cache_alloc(cache, gfp);
	case SIDE_KMEM:
	case SIDE_TUNED:
		return kmem_cache_alloc(cache, gfp);
	case SIDE_FRONT:
		return sgipool_alloc(size, gfp);
	case SIDE_KMALLOC:
		return kmalloc(size, gfp);
	default:
		OPTIMIZER_HIDE_VAR(cache);
		return cache;
	}
}

static __always_inline void side_free(enum side side, void *cache, void *obj)
{
	switch (side) {
	case SIDE_TYPED:
		typed_free(cache, obj);
		break;
	case SIDE_MEMPOOL:
		mempool_free(obj, cache);
		break;
	case SIDE_OBJPOOL:
		bench_objpool_push(obj, cache);
		break;
	case SIDE_CACHE:
		sgipool_cache_free(cache, obj);
		break;
	case SIDE_KMEM:
	case SIDE_TUNED:
		kmem_cache_free(cache, obj);
		break;
	case SIDE_FRONT:
		sgipool_free(obj);
		break;
	case SIDE_KMALLOC:
		kfree(obj);
		break;
	default:
		barrier_data(obj);
	}
}

#endif /* _BENCH_H */
