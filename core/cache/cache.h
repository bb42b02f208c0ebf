/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache layer: what a client asked for, on top of heaps and racks.
 *
 *	inline path --> quick.h --> alloc.c, free.c --> a heap, the reserve or slab.c
 *	     ^		   ^		   ^
 *	     '---------- mode.c -----------'
 *
 * The cache's mode says how far to the right a call must go. A free finds an object's
 * heap from its page, not from the mode, so guard may change while objects are live.
 *
 * sgipool_registry_lock comes before all other locks but those of heaps.c and stray.c. Reclaim
 * never waits for it, and its holder waits neither for memory nor for CPU hotplug. The raw
 * spinlocks here have no other lock of sgipool's under them.
 */
#ifndef _SGIPOOL_CACHE_H
#define _SGIPOOL_CACHE_H

#include <linux/mutex.h>
#include <linux/notifier.h>

#include "../../sgipool.h"
#include "../slab/slab.h"

/* Bytes of a name that are kept. Escapes and a suffix can make it longer. */
#define SGIPOOL_NAME_BYTES	63
#define SGIPOOL_NAME_MAX	(SGIPOOL_NAME_BYTES * 4 + sizeof("#4294967295"))

/* The bits of a cache's mode. Each is a reason why a pop or a push is not enough. */
#define SGIPOOL_MODE_SLAB	BIT(0)	/* it has no heap */
#define SGIPOOL_MODE_GUARD	BIT(1)
#define SGIPOOL_MODE_INJECT	BIT(2)	/* a failure is armed */
#define SGIPOOL_MODE_WATCH	BIT(3)	/* sgipool_watch() is running */
#define SGIPOOL_MODE_LIMIT	BIT(4)
#define SGIPOOL_MODE_RESERVE	BIT(5)	/* the reserve is short */
#define SGIPOOL_MODE_WIPE	BIT(6)	/* init_on_free */
#define SGIPOOL_MODE_DEAD	BIT(7)	/* destroyed, but kept for its leaked objects */
#define SGIPOOL_MODE_CLEAR	BIT(8)	/* init_on_alloc */
#define SGIPOOL_MODE_RESCUE	BIT(9)	/* a handler or a reserve steps in when memory is short */
#define SGIPOOL_MODE_SAMPLE	BIT(10)	/* one of the next allocations is to be guarded */
#define SGIPOOL_MODE_TRACE	BIT(11)
#define SGIPOOL_MODE_SWITCH	BIT(12)	/* a limit is coming or going: see setlimit.c */
#define SGIPOOL_MODE_NOLOCK	BIT(13)	/* deferred frees come before a refill */

/* The bits that each path can serve. Any other closes it. */
#define SGIPOOL_MODES_INLINE_PUSH	(SGIPOOL_MODE_RESCUE | SGIPOOL_MODE_CLEAR | \
					 SGIPOOL_MODE_SAMPLE | SGIPOOL_MODE_NOLOCK)
#define SGIPOOL_MODES_INLINE_POP	(SGIPOOL_MODE_RESCUE | SGIPOOL_MODE_RESERVE | \
					 SGIPOOL_MODE_WIPE | SGIPOOL_MODE_NOLOCK)
#define SGIPOOL_MODES_QUICK_POP		(SGIPOOL_MODES_INLINE_POP | SGIPOOL_MODE_CLEAR | \
					 SGIPOOL_MODE_LIMIT)
#define SGIPOOL_MODES_QUICK_PUSH	(SGIPOOL_MODES_INLINE_PUSH | SGIPOOL_MODE_LIMIT)
#define SGIPOOL_MODES_DIRECT		(SGIPOOL_MODE_SLAB | SGIPOOL_MODE_CLEAR | \
					 SGIPOOL_MODE_WIPE | SGIPOOL_MODE_SAMPLE)

/* Why a request goes to the slab allocator. */
enum sgipool_reason {
	SGIPOOL_FOR_SIZE,
	SGIPOOL_FOR_BYPASS,
	SGIPOOL_FOR_BACKING,
	SGIPOOL_FOR_ACCOUNT,
	SGIPOOL_FOR_DMA,
	SGIPOOL_FOR_THISNODE,
	SGIPOOL_FOR_FLAGS,
	SGIPOOL_FOR_NO_PAGE,
	SGIPOOL_NR_REASONS,
	SGIPOOL_NO_REASON = SGIPOOL_NR_REASONS
};

struct sgipool_fallbacks {
	u64 of[SGIPOOL_NR_REASONS];
};

enum sgipool_failure {
	SGIPOOL_OVER_LIMIT,
	SGIPOOL_NO_MEMORY,
	SGIPOOL_INJECTED,
	SGIPOOL_NR_FAILURES
};

/* In place of a free's caller: the grace period is over, and the client's call was traced. */
#define SGIPOOL_AFTER_RCU	1UL

enum { SGIPOOL_PLAIN, SGIPOOL_GUARDED, SGIPOOL_NR_HEAPS };

/* A cache's part of each CPU. The counters change by __sgipool_count(). */
struct sgipool_cache_cpu {
	atomic_long_t credit;		/* see limit.c */
	u64 slab_allocs;		/* these three leave out what was charged to a limit */
	unsigned long slab_frees;
	long slow_live;			/* the slow path's pool allocations, less its frees */
	unsigned long rcu_queued;
	void *rcu_list;			/* changes atomically */
	void *rcu_taken;		/* the collector's */
};

#define SGIPOOL_SPREAD		LONG_MIN
#define SGIPOOL_UNLIMITED	(LONG_MAX / 2)

struct sgipool_limit {
	atomic_long_t charged;		/* or SGIPOOL_SPREAD: see limit.c */
	atomic_long_t slab_frees;	/* these two: slab memory that was charged */
	atomic64_t slab_allocs;
	atomic_long_t nolock_live;	/* as slow_live, for the nolock calls */
	raw_spinlock_t lock;		/* protects the rest, and the waiters */
	unsigned int kicks;
	bool exact;			/* never spread it; constant */
	long most;			/* the limit, or SGIPOOL_UNLIMITED */
	unsigned long spare;		/* while the room is spread: the part that no CPU has */
	unsigned long wanted;		/* by all the waiters together */
	struct list_head waiters;
	unsigned long settled;		/* see limit_catch_up() */
};

struct sgipool_waiter {
	struct list_head link;
	struct list_head due;		/* see wake.c */
	struct task_struct *task;	/* NULL until it joins the queue */
	unsigned long count;
	bool granted;
};

#define SGIPOOL_WAITER(name, n) \
	struct sgipool_waiter name = { .due = LIST_HEAD_INIT(name.due), .count = (n) }

struct sgipool_rcu {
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

struct sgipool_sampler {
	atomic_t countdown;		/* to the next sample, or 0 */
	bool busy;			/* these two: sample.c's lock */
	struct list_head link;
	unsigned long allocs;		/* these two, at the period's start: the registry's lock */
	unsigned long since;
};

/* Members without a remark on their protection are constant after creation. */
struct sgipool_cache {
	struct __sgipool_entry entry;	/* its lists and the next four: sgipool_mode_update() */
	struct __sgipool_list __percpu *quick_pop;
	struct __sgipool_list __percpu *quick_push;	/* for a limit only */
	struct sgipool_rack *direct;	/* @rack, if sgipool_is_direct() */
	unsigned long mode;
	gfp_t rare_gfp;			/* flags for which slab memory needs a request */
	unsigned int grains_size;	/* entry.size, rounded up to whole grains */
	unsigned int clear_size;	/* the same under init_on_alloc, and else 0 */
	unsigned int wipe_size;		/* entry.size, or 0 if an object's state must survive */
	struct sgipool_heap *heaps[SGIPOOL_NR_HEAPS];	/* each is set once, or never */
	struct sgipool_cache_cpu __percpu *cpus;
	struct sgipool_fallbacks __percpu *fallbacks;	/* changes once: see fallback.c */
	struct sgipool_cache *parent;	/* sgipool_front for a class, and else the cache itself */
	struct sgipool_cache_args args;	/* with the defaults filled in; .limit: limit.lock */
	bool guard;			/* sgipool_cache_set_guard() */
	bool debugged;			/* slab_debug covers it */
	bool used_kmalloc;		/* set once, by whoever falls back to it first */
	bool adopted;			/* @rack's kmem_cache is a drop-in client's */
	bool dead;			/* set by a destroy that leaves objects live */
	bool switching;			/* setlimit.c's lock */
	bool evicts_by_rcu;		/* what the handler did last; a hint */
	struct sgipool_rack *rack;	/* these two are set once, or never: see backing.c */
	struct sgipool_rack *dma_rack;
	struct sgipool_oom_handler *handler;	/* these two: handler.c's lock */
	struct module *handler_module;
	atomic_long_t countdown;	/* to an injected failure */

	struct sgipool_limit limit ____cacheline_aligned_in_smp;
	atomic_long_t failures[SGIPOOL_NR_FAILURES];
	atomic64_t allocs;		/* of pool objects, that no heap counts */
	atomic_long_t set_aside;	/* free objects on no list, and not in the reserve */
	struct sgipool_nolock *nolock;	/* or NULL */
	atomic_t users;			/* allocations and work that a destroy must wait for */
	atomic_t slab_ordered;		/* @slab_work has been queued */
	struct work_struct slab_work;
	struct sgipool_reserve reserve;
	struct list_head starving;	/* the reserve's waiters, under its lock */
	struct sgipool_rcu rcu;
	struct sgipool_sampler sampler;

	struct list_head link;		/* these three: sgipool_registry_lock */
	struct hlist_node by_name;
	unsigned int number;		/* in the name's suffix, or 0 */
	char name[SGIPOOL_NAME_MAX];	/* escaped and unique */
	char module[MODULE_NAME_LEN];
};

/* An allocation that has left the inline path. */
struct sgipool_request {
	struct sgipool_cache *cache;
	size_t size;
	size_t align;			/* if not the cache's */
	gfp_t gfp;
	int nid;
	unsigned long caller;
	const void *old;		/* slab memory to resize */
	enum sgipool_failure failure;	/* why the last try failed */
	bool in_bulk;			/* the caller has decided on @charged */
	bool charged;			/* to the limit */
	bool counted;			/* in cache->users, until sgipool_request_end() */
	unsigned char retries;		/* these three belong to evict.c */
	unsigned int evicted;
	unsigned long deadline;
};

#define SGIPOOL_REQUEST(cache_, size_, gfp_)						\
	((struct sgipool_request){ .cache = (cache_), .size = (size_), .gfp = (gfp_),	\
				   .nid = NUMA_NO_NODE, .caller = _RET_IP_ })

/* The plain heap comes first. Dependency ordering pairs with sgipool_mode_add_heap()'s release. */
#define sgipool_for_each_heap(heap, cache) \
	for (int _i = 0; _i < SGIPOOL_NR_HEAPS && ((heap) = READ_ONCE((cache)->heaps[_i])); _i++)

/* The two racks may be one. */
static inline struct sgipool_rack *sgipool_next_rack(const struct sgipool_cache *cache,
						     const struct sgipool_rack *prev)
{
	struct sgipool_rack *next = READ_ONCE(cache->dma_rack);

	return next == prev ? NULL : next;
}

#define sgipool_for_each_rack(each, cache) \
	for ((each) = READ_ONCE((cache)->rack); (each); (each) = sgipool_next_rack(cache, each))

/* mode.c */
extern bool sgipool_frees_are_plain;
extern int sgipool_bypass;
extern bool sgipool_guard_all;
extern unsigned int sgipool_traced_events;
extern struct task_struct *sgipool_watched;
extern struct sgipool_cache *sgipool_front, *sgipool_classes[__SGIPOOL_CLASSES];
extern struct sgipool_cache sgipool_dormant;
void sgipool_mode_start(void);
void sgipool_mode_stop(void);
void sgipool_mode_update(struct sgipool_cache *cache);
void sgipool_mode_add_heap(struct sgipool_cache *cache, struct sgipool_heap *heap);

static inline unsigned long sgipool_mode(const struct sgipool_cache *cache)
{
	/* Pairs with smp_store_release() in sgipool_mode_update(): the mode's heap exists. */
	return smp_load_acquire(&cache->mode);
}

/* The heap that new objects come from in @mode, or NULL. */
static inline struct sgipool_heap *sgipool_heap_for(struct sgipool_cache *cache, unsigned long mode)
{
	return cache->heaps[mode & SGIPOOL_MODE_GUARD ? SGIPOOL_GUARDED : SGIPOOL_PLAIN];
}

static inline bool sgipool_is_dormant(void)
{
	return sgipool_front == &sgipool_dormant;
}

/* Whether @cache is a class, or sgipool_front, which serves the sizes above them. */
static inline bool sgipool_is_front(const struct sgipool_cache *cache)
{
	return cache->parent == sgipool_front;
}

static inline bool sgipool_is_typesafe(const struct sgipool_cache *cache)
{
	return (cache->args.flags & SGIPOOL_TYPESAFE_BY_RCU) ||
	       (cache->args.slab_flags & SLAB_TYPESAFE_BY_RCU);
}

/* Whether the cache must be able to reach each of its objects, and so has no slab memory. */
static inline bool sgipool_is_pool_only(const struct sgipool_cache_args *args)
{
	return args->flags & (SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE);
}

static inline bool sgipool_wants_guard(const struct sgipool_cache *cache)
{
	return READ_ONCE(sgipool_guard_all) || (cache->args.flags & SGIPOOL_GUARD);
}

/*
 * Whether slab objects count as live.
 * Any code may free the front end's, and an adopted cache's.
 */
static inline bool sgipool_counts_slab(const struct sgipool_cache *cache)
{
	return cache->entry.size && cache->parent == cache && !cache->adopted;
}

/* Whether a drop-in client's calls on the cache all go to its rack, and none to the cache. */
static inline bool sgipool_is_rack_only(const struct sgipool_cache *cache)
{
	return cache->adopted && !cache->heaps[SGIPOOL_PLAIN];
}

static inline struct sgipool_cache *sgipool_cache_for(size_t size)
{
	return __sgipool_has_class(size) ? sgipool_classes[__sgipool_class(size)] : sgipool_front;
}

/* fallback.c */
DECLARE_PER_CPU(struct sgipool_fallbacks, sgipool_shared_fallbacks);
void sgipool_fallbacks_init(struct sgipool_cache *cache, gfp_t gfp);
void sgipool_fallbacks_add(struct sgipool_fallbacks *sums, struct sgipool_cache *cache);
void sgipool_fallbacks_exit(struct sgipool_cache *cache);

static inline bool sgipool_has_fallbacks(const struct sgipool_cache *cache)
{
	return READ_ONCE(cache->fallbacks) != &sgipool_shared_fallbacks;
}

static __always_inline void sgipool_count_fallbacks(struct sgipool_cache *cache, size_t n,
						    enum sgipool_reason reason)
{
	struct sgipool_fallbacks __percpu *fallbacks = READ_ONCE(cache->fallbacks);

	__sgipool_count(fallbacks->of[reason], n);
}

/* registry.c */
extern struct mutex sgipool_registry_lock;
extern struct list_head sgipool_registry;
extern struct workqueue_struct *sgipool_wq;
void sgipool_escape(char *to, const char *name);
void sgipool_register(struct sgipool_cache *cache);
void sgipool_unregister(struct sgipool_cache *cache);
struct sgipool_cache *sgipool_lookup(const char *name);
unsigned int sgipool_registry_size(void);
void sgipool_mode_update_all(void);
void sgipool_cache_put(struct sgipool_cache *cache);
void sgipool_cache_queue_work(struct sgipool_cache *cache, struct workqueue_struct *wq,
			      struct work_struct *work);
int sgipool_registry_start(void);
void sgipool_registry_stop(void);

static inline void sgipool_cache_get(struct sgipool_cache *cache)
{
	atomic_inc(&cache->users);
}

/* The request goes on using its cache after a handler or a wait, so a destroy waits for it. */
static inline void sgipool_request_hold(struct sgipool_request *req)
{
	if (!req->counted && !sgipool_is_front(req->cache)) {
		sgipool_cache_get(req->cache);
		req->counted = true;
	}
}

static inline void sgipool_request_end(struct sgipool_request *req)
{
	if (req->counted)
		sgipool_cache_put(req->cache);
}

/* trace.c */
int sgipool_trace_on(void);
void sgipool_trace_off(void);
void sgipool_trace_alloc(const struct sgipool_request *req, const void *p);
void sgipool_trace_free(const struct sgipool_cache *cache, const void *p, unsigned long caller,
			bool rcu);
void sgipool_failed(const struct sgipool_request *req, enum sgipool_failure reason);

/* backing.c */
const char *sgipool_slab_backing(const struct sgipool_cache *cache);
void sgipool_backing_name(const struct sgipool_cache *cache, char *name, size_t size);
struct sgipool_rack *sgipool_backing_rack(struct sgipool_cache *cache, struct kmem_cache *slab);
void sgipool_backing_order(struct sgipool_cache *cache);
const char *sgipool_backing_init(struct sgipool_cache *cache, bool limited);
bool sgipool_backing_shrink(struct sgipool_cache *cache);
void sgipool_backing_exit(struct sgipool_cache *cache, bool leaked);

/* slab.c */
enum sgipool_reason sgipool_slab_reason(const struct sgipool_request *req);
void *sgipool_slab_alloc(const struct sgipool_request *req, gfp_t gfp, enum sgipool_reason reason);
void *sgipool_large_alloc_direct(size_t size, gfp_t gfp, int nid, unsigned long caller);
void *sgipool_class_alloc_direct(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				 unsigned long caller);
void *sgipool_cache_alloc_direct(struct sgipool_cache *cache, gfp_t gfp, int nid,
				 struct sgipool_rack *rack);
void sgipool_slab_free(void *p);
struct sgipool_cache *sgipool_slab_owner(const void *p);

/* Whether a call for slab memory needs nothing but that memory and a count. */
static __always_inline bool sgipool_is_direct(const struct sgipool_cache *cache)
{
	return !(READ_ONCE(cache->mode) & ~SGIPOOL_MODES_DIRECT);
}

/* The reason for a cache's request that no pool object can satisfy. */
static __always_inline enum sgipool_reason sgipool_reason_for(gfp_t gfp)
{
	if (!(gfp & ~__SGIPOOL_GFP_POOLED))
		return sgipool_bypass ? SGIPOOL_FOR_BYPASS : SGIPOOL_FOR_BACKING;
	if (unlikely(gfp & __GFP_DMA))
		return SGIPOOL_FOR_DMA;
	if (gfp & __GFP_ACCOUNT)
		return SGIPOOL_FOR_ACCOUNT;
	return gfp & __GFP_THISNODE ? SGIPOOL_FOR_THISNODE : SGIPOOL_FOR_FLAGS;
}

/* wake.c */
void sgipool_wake_later(struct sgipool_waiter *waiter);
void sgipool_wake_due(void);
void sgipool_wake_cancel(struct sgipool_waiter *waiter);
void sgipool_wake_stop(void);

/* starve.c */
#define SGIPOOL_GFP_BEYOND_RESERVE	(__GFP_DMA | __GFP_DMA32 | __GFP_THISNODE)

bool sgipool_reserve_is_last_resort(const struct sgipool_request *req);
void sgipool_reserve_wake(struct sgipool_cache *cache);
bool sgipool_reserve_wait(struct sgipool_request *req, unsigned long n);

/* limit.c */
void sgipool_limit_init(struct sgipool_cache *cache);
void sgipool_limit_change(struct sgipool_cache *cache, unsigned long to, long popped);
void sgipool_limit_catch_up(struct sgipool_cache *cache);
long sgipool_limit_excess(struct sgipool_cache *cache);
bool sgipool_charge(struct sgipool_cache *cache, unsigned long n);
void sgipool_uncharge(struct sgipool_cache *cache, unsigned long n);
void sgipool_uncharge_shared(struct sgipool_cache *cache, unsigned long n);
bool sgipool_uncharge_quietly(struct sgipool_cache *cache);
void sgipool_limit_kick(struct sgipool_cache *cache);
void sgipool_limit_wait(struct sgipool_cache *cache, struct sgipool_waiter *waiter,
			unsigned int kicks, unsigned int state, long timeout);
bool sgipool_limit_leave(struct sgipool_cache *cache, struct sgipool_waiter *waiter);

/* Call after counting what was not charged: a limit may have come since the call began. */
static __always_inline void sgipool_counted_uncharged(struct sgipool_cache *cache)
{
	/* If this section begins before setlimit.c's grace period, its sum includes our count. */
	guard(preempt)();
	if (unlikely(READ_ONCE(cache->mode) & SGIPOOL_MODE_LIMIT))
		sgipool_limit_catch_up(cache);
}

/* Counts a slab object that is handed out. The limit has been @charged with it, or not. */
static __always_inline void sgipool_count_slab_alloc(struct sgipool_cache *cache, bool charged)
{
	if (charged) {
		atomic64_inc(&cache->limit.slab_allocs);
	} else {
		__sgipool_count(cache->cpus->slab_allocs, 1);
		sgipool_counted_uncharged(cache);
	}
}

/* Counts a slab object that has been freed. Either way is right, so @limited may be stale. */
static __always_inline void sgipool_count_slab_free(struct sgipool_cache *cache, bool limited)
{
	if (limited) {
		atomic_long_inc(&cache->limit.slab_frees);
		sgipool_uncharge(cache, 1);
	} else {
		__sgipool_count(cache->cpus->slab_frees, 1);
		sgipool_counted_uncharged(cache);
	}
}

/* A CPU's credit is 0 while the limit is not spread, and else 1 more than the room that it has. */
static __always_inline bool sgipool_take_credit(struct sgipool_cache *cache, long n)
{
	struct sgipool_cache_cpu *cpu = raw_cpu_ptr(cache->cpus);
	long credit = atomic_long_read(&cpu->credit);

	return likely(credit > n) && atomic_long_try_cmpxchg(&cpu->credit, &credit, credit - n);
}

static __always_inline bool sgipool_give_credit(struct sgipool_cache *cache, long n)
{
	struct sgipool_cache_cpu *cpu = raw_cpu_ptr(cache->cpus);
	long credit = atomic_long_read(&cpu->credit);

	return likely(credit) && atomic_long_try_cmpxchg(&cpu->credit, &credit, credit + n);
}

/* handler.c */
enum sgipool_progress { SGIPOOL_NO_PROGRESS, SGIPOOL_PROGRESS, SGIPOOL_PROGRESS_BY_RCU };

extern struct list_head sgipool_handler_calls;
enum sgipool_progress sgipool_handler_call(const struct sgipool_request *req);
void sgipool_handler_note_rcu(void);
void sgipool_handler_forget(struct module *module);

/* Needs no lock to be true inside a handler, which is where it matters. */
static inline bool sgipool_handlers_are_running(void)
{
	return sgipool_peek(sgipool_handler_calls.next) != &sgipool_handler_calls;
}

/* inject.c */
extern struct sgipool_watch *sgipool_current_watch;
extern bool sgipool_watch_incomplete;
bool sgipool_should_fail(const struct sgipool_request *req);
void sgipool_watch_alloc(const struct sgipool_request *req, const void *p);

/* evict.c */
bool sgipool_charge_request(struct sgipool_request *req, unsigned long n);
bool sgipool_evict_for_memory(struct sgipool_request *req);

/* alloc.c */
void *sgipool_alloc_request(struct sgipool_request *req);
void *sgipool_slow_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
			 unsigned long caller);
void *sgipool_charge_popped(struct sgipool_cache *cache, gfp_t gfp, int nid, void *obj,
			    unsigned long caller);

/* free.c */
void sgipool_slow_free(struct sgipool_cache *cache, void *p, const size_t *size,
		       unsigned long caller);
void *sgipool_free_prepare(struct sgipool_cache *cache, unsigned long mode, void *obj);
void sgipool_put_back(struct sgipool_cache *cache, unsigned long mode, void *entry);
void sgipool_count_frees(struct sgipool_cache *cache, unsigned long mode, unsigned long n);
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p);
enum sgipool_memory sgipool_identify_for(const struct sgipool_cache *cache, const void *p);

/* rcu.c */
int sgipool_rcu_start(void);
void sgipool_rcu_stop(void);
void sgipool_rcu_init(struct sgipool_rcu *rcu, size_t size);
void sgipool_free_rcu_for(const void *p, struct rcu_head *head, unsigned long caller);
void sgipool_free_rcu_word(const void *obj, void *word, unsigned long caller);
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache);
bool sgipool_in_destructor(void);
void sgipool_rcu_throttle(struct sgipool_cache *cache);
unsigned long sgipool_rcu_reclaim(unsigned long wanted);
void sgipool_rcu_flush(struct sgipool_cache *cache);
void sgipool_rcu_forget(struct module *module);

/* stats.c */
struct sgipool_stats {
	unsigned long live;
	unsigned long slab_live;	/* the part of @live that is slab memory */
	unsigned long free;
	unsigned long pages;
	u64 allocs;
	u64 slab_allocs;		/* and of @allocs */
	u64 releasable;			/* these two in bytes */
	s64 saved;
};

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache);

/* sample.c */
extern unsigned int sgipool_sample_ms;
extern bool sgipool_samples_like_kfence;
bool sgipool_sample_is_due(const struct sgipool_request *req);
int sgipool_sample_follow(struct sgipool_cache *cache);
int sgipool_sampling_changed(void);
void sgipool_sample_forget(struct sgipool_cache *cache);
void sgipool_sample_flush(void);

/* Counts an allocation, if that is all there is to do. */
static inline bool sgipool_sample_is_far(struct sgipool_sampler *sampler)
{
	int left = atomic_read(&sampler->countdown);

	return left > 1 && READ_ONCE(sampler->busy) &&
	       atomic_try_cmpxchg(&sampler->countdown, &left, left - 1);
}

/* nolock.c */
unsigned long sgipool_stash_size(const struct sgipool_cache_args *args);
int sgipool_nolock_init(struct sgipool_cache *cache);
void sgipool_nolock_exit(struct sgipool_cache *cache);
void sgipool_nolock_pause(struct sgipool_cache *cache);
void sgipool_nolock_resume(struct sgipool_cache *cache);
bool sgipool_nolock_stash(struct sgipool_cache *cache, void *obj);
void *sgipool_nolock_reuse(struct sgipool_cache *cache, unsigned long mode, int nid);
int sgipool_nolock_runs(struct sgipool_cache *cache);
bool sgipool_nolock_ran_since(struct sgipool_cache *cache, int runs);
void sgipool_nolock_follow_guard(struct sgipool_cache *cache);
void sgipool_nolock_forget(struct module *module);

/* stray.c */
extern atomic_t sgipool_guarded_caches;
void sgipool_stray_update(void);
void sgipool_stray_stop(void);

/* heaps.c */
extern bool sgipool_front_always_guarded;
int sgipool_add_heap(struct sgipool_cache *cache, bool guarded);
void sgipool_free_heaps(struct sgipool_cache *cache);
void sgipool_cache_set_guard(struct sgipool_cache *cache, bool on);
int sgipool_guard_by_name(const char *name, bool on);
int sgipool_guard_changed(void);
int sgipool_need_guarded_heap(struct sgipool_cache *cache);
int sgipool_guard_follow(struct sgipool_cache *cache);
int sgipool_for_all_caches(int (*follow)(struct sgipool_cache *cache));
void sgipool_forget_callers(void);

/* checkers.c */
const char *sgipool_blind_checker(void);
void sgipool_follow_checkers(struct sgipool_cache *cache, const char *name);
void sgipool_warn_if_hidden(struct sgipool_cache *cache);

/* oom.c */
extern struct notifier_block sgipool_oom_notifier;

/* create.c */
struct sgipool_cache *sgipool_cache_adopt(struct kmem_cache *slab, const char *name,
					  const struct sgipool_cache_args *args,
					  const char *module);
void sgipool_empty_reserve(struct sgipool_cache *cache);
int sgipool_front_start(void);
void sgipool_caches_stop(void);

#endif /* _SGIPOOL_CACHE_H */
