/* SPDX-License-Identifier: GPL-2.0 */
/*
 *	traffic: threads, softirqs, interrupts	   trouble: hotplug, shrinking, ...
 *			       |			|
 *			       v			v
 *	target (a cache, or the front end) --> crates --> stamped objects
 *
 * A crate is how objects travel: any CPU, in any context, may take one that is
 * not in use, and fill it, or check its stamps and empty it. Taking a crate only
 * sets a bit, so interrupts and preemption stay on while sgipool runs.
 *
 * Whoever uses a target's cache holds one of its crates. Whoever holds them all
 * may destroy it.
 *
 * Callers that wait at a limit cannot hold a crate, so queue.c and lookup.c have caches
 * and threads of their own.
 */
#ifndef _SGIPOOL_TORTURE_H
#define _SGIPOOL_TORTURE_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/prandom.h>

#include "sgipool.h"

/* Together several times what a CPU's lists hold, so that batches change hands. */
#define CRATES		128
#define CRATE_OBJECTS	48

struct crate {
	unsigned long taken;
	unsigned int count;
	int cpu;		/* that filled it */
	u64 stamp;		/* of the first object; the others count on from it */
	u64 allocs;		/* ever made through this crate, from today's cache */
	void *objs[CRATE_OBJECTS];
	unsigned short sizes[CRATE_OBJECTS];
};

/**
 * struct target - something to allocate from
 * @name: The cache's.
 * @size: Of an object, or 0 for the front end.
 * @args: The cache's.
 * @within_reserve: Never ask for more than the reserve, so nothing may fail.
 * @has_handler: Set an out-of-memory handler, which empties a crate.
 * @cache: %NULL for the front end.
 * @handler: That handler.
 * @handlers_running: How many CPUs are in it.
 * @victim: Says which crate it tries next.
 * @held: If there is a limit, never more than the live objects.
 * @claimed: If @within_reserve, never less than the live objects.
 * @bulk_failed: So the cache may have counted allocations that we never saw.
 * @crates: %CRATES of them.
 */
struct target {
	const char *name;
	unsigned int size;
	struct sgipool_cache_args args;
	bool within_reserve;
	bool has_handler;

	struct sgipool_cache *cache;
	struct sgipool_oom_handler handler;
	atomic_t handlers_running;
	atomic_t victim;
	atomic_t held;
	atomic_t claimed;
	bool bulk_failed;
	struct crate *crates;
};

enum tally {
	TALLY_TASK,
	TALLY_SOFTIRQ,
	TALLY_HARDIRQ,
	TALLY_CROSS_CPU,
	TALLY_BULK,
	TALLY_RCU,
	TALLY_REALLOC,
	TALLY_REFUSED,
	TALLY_HANDLER,
	TALLY_OVERLAP,
	TALLY_EVICT,
	TALLY_DESTRUCT,
	TALLY_QUEUED,
	TALLY_QUEUED_BULK,
	TALLY_RELIMIT,
	TALLY_NOLOCK,
	TALLY_NMI,
	TALLY_NMI_INLINE,
	TALLY_RESET,
	TALLY_SHARED,
	TALLY_SPIN,
	TALLY_POLL,
	TALLY_UNLOAD,
	TALLY_HOTPLUG,
	TALLY_RECREATE,
	TALLY_SHRINK,
	TALLY_SHORTAGE,
	TALLY_TABLE,
	TALLY_AUDIT,
	TALLY_VALIDATE,
	TALLIES
};

static inline u32 roll(struct rnd_state *dice, u32 sides)
{
	return reciprocal_scale(prandom_u32_state(dice), sides);
}

static inline bool one_in(struct rnd_state *dice, u32 n)
{
	return !roll(dice, n);
}

/* main.c */
extern bool torture_alone, torture_hotplug, torture_pressure;
extern char *torture_tables, *torture_visitor;
void seed_dice(struct rnd_state *dice);
int thread_launch(struct task_struct **thread, int (*fn)(void *), void *data, const char *name);
void thread_end(struct task_struct **thread);
void tally(enum tally what, unsigned int n);
__printf(2, 3) void complain(const char *about, const char *fmt, ...);

/* target.c */
extern struct target targets[];
extern const unsigned int nr_targets;
#define for_each_target(target) \
	for ((target) = targets; (target) < targets + nr_targets; (target)++)
struct target *random_target(struct rnd_state *dice);
int targets_init(void);
void targets_empty(void);
void targets_exit(void);
void target_recreate(struct target *target);
void target_reset_handler(struct target *target);

/* crate.c */
void mark_once(void *obj);
bool crate_try_take(struct crate *crate);
void crate_take(struct crate *crate);
void crate_release(struct crate *crate);
void crate_fill(struct target *target, struct crate *crate, struct rnd_state *dice, bool may_sleep);
void crate_resize(struct crate *crate, struct rnd_state *dice, bool may_sleep);
void crate_empty(struct target *target, struct crate *crate, struct rnd_state *dice);
void crate_allow_rcu(void);

/* traffic.c */
void traffic_step(struct target *target, struct rnd_state *dice);
void visit_a_cpu(struct rnd_state *dice);
int traffic_init(unsigned int threads);
int traffic_start(void);
void traffic_stop(void);
void traffic_exit(void);

/* trouble.c */
void trouble_init(void);
int trouble_start(void);
void trouble_stop(void);
void trouble_exit(void);

/* queue.c */
int queue_start(void);
void queue_stop(void);

/* relimit.c */
int relimit_start(void);
void relimit_stop(void);

/* anywhere.c */
int anywhere_start(void);
void anywhere_stop(void);

/* shared.c */
int shared_start(void);
void shared_step(struct rnd_state *dice, bool may_sleep);
void shared_stop(void);

/* lookup.c */
int lookup_start(void);
void lookup_stop(void);

/* hog.c */
extern struct cpumask shared_cpus;	/* all but the isolated ones */
void hogs_init(void);
void hog_in_real_time(struct rnd_state *dice);
int poller_start(void);
void poller_stop(void);

/* pressure.c */
void pressure_init(void);
void pressure_apply(struct rnd_state *dice);
void pressure_exit(void);

/* stampede.c */
int stampede(void);

/* table.c */
void tables_init(void);
void tables_exit(void);
char *table_read(const char *name);
long table_sum(const char *table, const char *row, const char *column);

/* audit.c */
void audit(void);
void audit_empty(void);

#endif /* _SGIPOOL_TORTURE_H */
