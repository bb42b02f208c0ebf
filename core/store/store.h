/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store layer: giving idle memory back, for whatever keeps free objects. A store is a
 * heap, or a rack of magazines. It has a part for each CPU, behind a gate, and a part for
 * each node. This layer decides when those are emptied, and the store's operations do it.
 *
 *	budget.c	how much idle memory all the stores may have on a node
 *	gate.c		taking a CPU's objects from it, with or without its help
 *	active.c	the stores that may have idle memory
 *	store.c		a store's life, and CPU hotplug
 *	reclaim.c	ageing, the shrinker, and help for an allocation that has failed
 */
#ifndef _SGIPOOL_STORE_H
#define _SGIPOOL_STORE_H

#include <linux/irq_work.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

#include "../report/report.h"

/* An unused list or batch survives two periods at most, unless its store is quiet. */
#define SGIPOOL_AGEING_PERIOD	(3 * HZ)

/* Shrinkers count in these bytes, so that a store weighs as much as other caches of its size. */
#define SGIPOOL_UNIT		64

/* The most lists that one CPU has in any store. */
#define SGIPOOL_CPU_LISTS	6

/* An invariant. Only a build with SGIPOOL_DEBUG=y has code for it. */
#define sgipool_assert(condition) \
	((void)(__is_defined(SGIPOOL_DEBUG) && WARN_ON_ONCE(!(condition))))

#define sgipool_peek(x)	data_race(READ_ONCE(x)) /* for a statistic or a hint */

struct sgipool_store;

/* What a drain has taken from a CPU. */
struct sgipool_drain {
	struct sgipool_store *store;
	int nid;			/* whose objects to take, or NUMA_NO_NODE for all */
	bool done;
	void *lists[SGIPOOL_CPU_LISTS];	/* the store's own business; unused ones are NULL */
	unsigned int lengths[SGIPOOL_CPU_LISTS];
};

/* What a step of the shrinker has done, in bytes. */
struct sgipool_yield {
	unsigned long scanned;
	unsigned long freed;
};

/**
 * struct sgipool_store_ops - how one kind of store gives memory back
 * @length: How many objects of a node, or with %NUMA_NO_NODE of any, a CPU has. Takes no lock.
 * @detach: Moves a CPU's objects into a drain. The caller has that CPU's gate.
 * @defer: Leaves what a drain holds with the nodes, for the calls below to find.
 * @rehome: Ties an empty CPU to its home node, and returns the value of its parked gate.
 * @age: Gives back what the nodes have not used since the last call. Takes whether some CPU
 *	needs another call, and returns whether anything does.
 * @is_idle: Whether the nodes have nothing that @age would find.
 * @may_wait: Whether a CPU's objects can wait for minutes, if they are few. May be %NULL.
 * @count: The most bytes that draining a node and its CPUs could give back.
 * @trim: Gives back about so many bytes of a node without troubling a CPU, if it can. It does
 *	not sleep, and interrupts may be off.
 * @flush: Gives back what @defer has left with a node. Returns the bytes.
 * @shrink: Gives back all that the nodes have. Returns the bytes.
 */
struct sgipool_store_ops {
	unsigned int (*length)(struct sgipool_store *store, int cpu, int nid);
	void (*detach)(struct sgipool_drain *drain, int cpu);
	void (*defer)(const struct sgipool_drain *drain);
	unsigned long (*rehome)(struct sgipool_store *store, int cpu);
	bool (*age)(struct sgipool_store *store, bool more);
	bool (*is_idle)(struct sgipool_store *store);
	bool (*may_wait)(struct sgipool_store *store, int cpu);
	unsigned long (*count)(struct sgipool_store *store, int nid);
	struct sgipool_yield (*trim)(struct sgipool_store *store, int nid, unsigned long bytes);
	unsigned long (*flush)(struct sgipool_store *store, int nid);
	unsigned long (*shrink)(struct sgipool_store *store);
};

/* How often ageing visits a store: never, once a minute, or in each period. */
enum sgipool_activity { SGIPOOL_IDLE, SGIPOOL_QUIET, SGIPOOL_ACTIVE };

struct sgipool_store {
	const struct sgipool_store_ops *ops;	/* these two are constant */
	unsigned long __percpu *gates;
	cpumask_var_t cpus;		/* those that may have objects: see gate.c */
	raw_spinlock_t drain_lock;	/* for a task to move idle objects, or to count them */
	enum sgipool_activity activity;	/* these six belong to active.c */
	bool touched;
	bool was_idle;
	bool paused;
	unsigned int users;
	struct list_head active;
	unsigned long drained_at;	/* these two are hints of the shrinker */
	bool drained_in_vain;
	struct hlist_node link;		/* store.c's */
};

/* For what a free allocates. It may hold a run queue's lock, and so must not wake kswapd. */
#define SGIPOOL_GFP_IN_FREE	__GFP_NOWARN

/* Both kernel allocators take sleeping locks on PREEMPT_RT. */
static inline bool sgipool_may_call_allocator(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible();
}

static inline bool sgipool_free_may_allocate(void)
{
	return sgipool_may_call_allocator() &&
	       !(SGIPOOL_ANY_PAGE_MAY_WAKE_KSWAPD && irqs_disabled());
}

/*
 * Runs @work now, or very soon. A free that has interrupts off may be under any of the kernel's
 * innermost locks, as kfree() may, and so can neither wake a task nor start a timer.
 */
static inline void sgipool_run_unlocked(struct irq_work *work)
{
	if (irqs_disabled())
		irq_work_queue(work);
	else
		work->func(work);
}

/* The kernel itself checks that only in a debug build. */
static inline void sgipool_check_preemptible(void)
{
	WARN_ONCE(!sgipool_may_call_allocator(),
		  "sgipool: entered a kernel allocator while not preemptible\n");
}

/* The same request, but it fails quietly instead of starting the OOM killer. */
static inline gfp_t sgipool_gfp_noretry(gfp_t gfp)
{
	return (gfp & ~(__GFP_NOFAIL | __GFP_RETRY_MAYFAIL)) | __GFP_NORETRY | __GFP_NOWARN;
}

/* The same again, with no reclaim and no claim to the kernel's atomic reserves. */
static inline gfp_t sgipool_gfp_nowait(gfp_t gfp)
{
	return sgipool_gfp_noretry(gfp) & ~(__GFP_DIRECT_RECLAIM | __SGIPOOL_GFP_URGENT);
}

/* budget.c */
unsigned long sgipool_pages_available(void);
bool sgipool_budget_has_room(int nid);
void sgipool_budget_spend(int nid, long bytes);
int sgipool_budgets_start(void);
void sgipool_budgets_stop(void);

/* active.c */
extern struct workqueue_struct *sgipool_reclaim_wq;
extern struct delayed_work sgipool_ageing;
int sgipool_timer_cpu(void);
void sgipool_age_later(struct sgipool_store *store);
void sgipool_ageing_arm(void);
void sgipool_ageing_stop(void);
struct sgipool_store *sgipool_active_next(struct sgipool_store *prev,
					  enum sgipool_activity activity);
struct sgipool_store *sgipool_active_rotate(void);
unsigned int sgipool_count_stores(enum sgipool_activity activity);
void sgipool_activate_quiet(unsigned int count);
bool sgipool_store_get(struct sgipool_store *store);
void sgipool_store_put(struct sgipool_store *store);
void sgipool_store_pause(struct sgipool_store *store);
void sgipool_store_resume(struct sgipool_store *store);
void sgipool_store_remove(struct sgipool_store *store);

#define sgipool_for_each_active(store) \
	for ((store) = NULL; ((store) = sgipool_active_next(store, SGIPOOL_ACTIVE));)

static inline int sgipool_next_cpu(const struct sgipool_store *store, int cpu)
{
	/* A CPU that joins meanwhile may be missed, and then calls sgipool_age_later(). */
	return data_race(cpumask_next(cpu, store->cpus));
}

#define sgipool_for_each_cpu(cpu, store) \
	for ((cpu) = -1; ((cpu) = sgipool_next_cpu(store, cpu)) < nr_cpu_ids;)

/* gate.c */
bool sgipool_gate_unpark(struct sgipool_store *store, unsigned long *gate, unsigned long parked);
bool sgipool_gate_age(struct sgipool_store *store, int cpu);
void sgipool_drain_unused(struct sgipool_store *store, int cpu);
void sgipool_drain_here(struct sgipool_store *store);
bool sgipool_drain_by_ipi(struct sgipool_store *store, int cpu, int nid);
unsigned int sgipool_drainable(struct sgipool_store *store, int cpu, int nid);

/* store.c */
int sgipool_home(int nid);
int sgipool_store_init(struct sgipool_store *store, const struct sgipool_store_ops *ops,
		       unsigned long __percpu *gates);
void sgipool_store_close(struct sgipool_store *store);
void sgipool_store_exit(struct sgipool_store *store);
unsigned long sgipool_store_shrink(struct sgipool_store *store);
bool sgipool_may_lock_hotplug(void);
int sgipool_hotplug_start(void);
void sgipool_hotplug_stop(void);

/* reclaim.c */
unsigned long sgipool_reclaim_all(void);
bool sgipool_reclaim_here(void);
int sgipool_reclaim_start(void);
void sgipool_reclaim_stop(void);

#endif /* _SGIPOOL_STORE_H */
