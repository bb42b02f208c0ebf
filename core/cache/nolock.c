// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that take no lock, and so work in any context. The gate already makes a pop or a push
 * safe against an NMI. This file is what they fall back on, in place of the lower tiers:
 *
 *	alloc:	this CPU's list, else the stash, else fail
 *	free:	the stash if that is short, else this CPU's list, else the deferred list
 *
 * A fallback asks for an irq_work, which may take locks. That frees what was deferred, and
 * refills the stash and its CPU's list. What it has no time or memory for, a worker does.
 *
 * Since a free tops the stash up first, each object that the stash lacks is matched by one that
 * a nolock allocation returned, and no nolock free has brought back. The one exception is an
 * object that the background is just putting in, so the stash has one more than it promises.
 *
 * The calls keep preemption off. A change of limit thus waits for them: see setlimit.c.
 */
#include <linux/irq_work.h>

#include "quick.h"
#include "stash.h"

/* What the stash promises without a reserve. It bridges the time until an irq_work has run. */
#define MIN_STASH	32UL

/* The most objects that one irq_work frees, and the most that it stashes. */
#define IRQ_BUDGET	64

struct nolock_cpu {
	struct irq_work work;
	struct irq_work relay;		/* only starts the worker: see nolock_kick() */
	struct sgipool_nolock *nolock;
	bool running;			/* the work */
};

struct sgipool_nolock {
	struct sgipool_cache *cache;
	struct nolock_cpu __percpu *cpus;
	struct delayed_work worker;
	struct task_struct *working;	/* the task that runs it, or NULL */
	struct mutex pause;		/* held while nothing may allocate for the stash */
	raw_spinlock_t lock;		/* to take from @deferred, or for the background to stash */
	void *deferred;			/* a list, linked as each object's heap would link it */
	struct sgipool_stash stash;
	atomic_t begun, ended;		/* the background's runs, of which several may overlap */
	bool made_room;			/* under the limit, while tasks wait for that */
	bool stale;			/* the stash has objects of the heap that is not in use */
	bool forgotten;			/* its init_once has been unloaded */
};

static bool nolock_has_deferred(struct sgipool_nolock *nolock)
{
	return !__sgipool_is_end(READ_ONCE(nolock->deferred));
}

static void nolock_defer(struct sgipool_nolock *nolock, void *obj)
{
	void *first = READ_ONCE(nolock->deferred);

	do {
		sgipool_set_next(sgipool_heap_of(obj), obj, first);
	} while (!try_cmpxchg(&nolock->deferred, &first, obj));
}

static void *nolock_take(struct sgipool_nolock *nolock)
{
	void *obj = sgipool_stash_take(&nolock->stash);

	if (obj)
		atomic_long_dec(&nolock->cache->set_aside);
	return obj;
}

static bool nolock_put(struct sgipool_nolock *nolock, void *obj)
{
	bool kept = sgipool_stash_put(&nolock->stash, obj);

	if (kept)
		atomic_long_inc(&nolock->cache->set_aside);
	return kept;
}

/*
 * A probe in what the background calls must not start it again. It looks back by itself.
 *
 * An irq_work that stays behind on an offline CPU would block a reset or a destroy. PREEMPT_RT
 * parks the thread that runs them soon after the CPU turns inactive, so the relay, which needs no
 * thread, takes over there. An offline CPU leaves its work to the next call that falls back.
 */
static void nolock_kick(struct sgipool_nolock *nolock)
{
	struct nolock_cpu *cpu = this_cpu_ptr(nolock->cpus);
	int id = smp_processor_id();

	if (!READ_ONCE(cpu->running) && READ_ONCE(nolock->working) != current && cpu_online(id))
		irq_work_queue(cpu_active(id) ? &cpu->work : &cpu->relay);
}

/* This CPU's list of the plain heap, whatever the mode has closed. */
static struct __sgipool_list *nolock_list(struct sgipool_cache *cache)
{
	return &this_cpu_ptr(cache->heaps[SGIPOOL_PLAIN]->cpus)->list;
}

/* Counts a call that changed no list, or takes back a charge. */
static void nolock_count(struct sgipool_cache *cache, unsigned long mode, bool listed, long live)
{
	if (mode & SGIPOOL_MODE_LIMIT) {
		if (live < 0 && sgipool_uncharge_quietly(cache)) {
			/* Pairs with the same in nolock_catch_up(). */
			smp_store_mb(cache->nolock->made_room, true);
			nolock_kick(cache->nolock);
		}
	} else if (!listed) {
		/* On powerpc, an NMI's change to a per-CPU counter can be lost. */
		atomic_long_add(live, &cache->limit.nolock_live);
	}
}

/* Returns a heap's entry, or NULL with the reason in *@failure. */
static void *nolock_find(struct sgipool_cache *cache, unsigned long mode,
			 enum sgipool_failure *failure)
{
	void *obj;

	*failure = SGIPOOL_INJECTED;
	if ((mode & SGIPOOL_MODE_INJECT) && !atomic_long_dec_if_positive(&cache->countdown)) {
		nolock_kick(cache->nolock);
		return NULL;
	}
	*failure = SGIPOOL_OVER_LIMIT;
	if ((mode & SGIPOOL_MODE_LIMIT) && !sgipool_charge(cache, 1))
		return NULL;
	*failure = SGIPOOL_NO_MEMORY;
	if (!(mode & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_SWITCH)) &&
	    __sgipool_pop(nolock_list(cache), 0, &obj))
		return obj;

	obj = nolock_take(cache->nolock);
	if (obj) {
		atomic64_inc(&cache->allocs);
		nolock_count(cache, mode, false, 1);
		if (sgipool_heap_of(obj) != sgipool_heap_for(cache, mode))
			WRITE_ONCE(cache->nolock->stale, true);
	} else {
		nolock_count(cache, mode, true, -1);
	}
	nolock_kick(cache->nolock);
	return obj;
}

/* Reports a cache that has not asked for these calls. */
static bool nolock_is_allowed(struct sgipool_cache *cache)
{
	if (!cache->nolock)
		sgipool_report(SGIPOOL_WRONG_CALL, cache->name, "it lacks SGIPOOL_NOLOCK; ignored");
	return cache->nolock;
}

static noinline void *nolock_alloc(struct sgipool_cache *cache, gfp_t gfp, unsigned long caller)
{
	struct sgipool_request req = {
		.cache = cache, .size = cache->entry.size, .gfp = gfp, .caller = caller
	};
	enum sgipool_failure failure = SGIPOOL_NO_MEMORY;
	unsigned long mode = sgipool_mode(cache);
	void *obj = NULL;

	if (nolock_is_allowed(cache) && !(gfp & ~__SGIPOOL_GFP_POOLED))
		obj = nolock_find(cache, mode, &failure);
	if (!obj) {
		sgipool_failed(&req, failure);
		return NULL;
	}
	if (sgipool_heap_of(obj)->guard) {
		obj = sgipool_guard_alloc(obj, req.size, caller, true);
		memset(obj, 0, gfp & __GFP_ZERO ? req.size : 0);
	} else {
		sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
	}
	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_alloc(&req, obj);
	return obj;
}

/* Finds preemption off, and turns it on. The first branch is for init_on_alloc and __GFP_ZERO. */
notrace void *__sgipool_alloc_nolock_missed(struct sgipool_cache *cache, gfp_t gfp)
{
	void *obj;

	if (!__sgipool_accept(cache)) {
		preempt_enable();
		return NULL;
	}
	if (likely(cache->nolock && !(gfp & ~__GFP_ZERO) && !sgipool_is_limited(cache) &&
		   __sgipool_pop(raw_cpu_ptr(READ_ONCE(cache->quick_pop)), 0, &obj))) {
		preempt_enable();
		return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
	}
	obj = nolock_alloc(cache, gfp, _RET_IP_);
	preempt_enable();
	return obj;
}
EXPORT_SYMBOL_GPL(__sgipool_alloc_nolock_missed);

/* Checks and wipes an object. Returns its heap's entry, or NULL after a report. */
static void *nolock_retire(struct sgipool_cache *cache, unsigned long mode, void *obj,
			   unsigned long caller)
{
	enum sgipool_memory memory = sgipool_identify_for(cache, obj);
	struct sgipool_nolock *nolock = cache->nolock;

	if ((memory != SGIPOOL_POOL && memory != SGIPOOL_SLAB) || !nolock_is_allowed(cache))
		return NULL;
	/* Its own cache might need a lock to take it. */
	if (memory == SGIPOOL_SLAB || sgipool_heap_of(obj)->cache != cache) {
		sgipool_report(SGIPOOL_WRONG_CACHE, cache->name, "%p belongs to %s; ignored", obj,
			       memory == SGIPOOL_SLAB ? "the slab allocator" :
							sgipool_heap_of(obj)->cache->name);
		return NULL;
	}
	if (sgipool_heap_of(obj)->guard)
		return sgipool_guard_free(obj, NULL, caller, true);
	if (!sgipool_stash_is_headed_by(&nolock->stash, obj) &&
	    READ_ONCE(nolock->deferred) != obj)
		return sgipool_free_prepare(cache, mode, obj);
	sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored", obj);
	return NULL;
}

static void nolock_free(struct sgipool_cache *cache, void *obj, unsigned long caller)
{
	unsigned long mode = sgipool_mode(cache);
	bool guarded, listed = false;

	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(cache, obj, caller, false);
	obj = nolock_retire(cache, mode, obj, caller);
	if (!obj)
		return;
	/* Only the background can take a sample out of the profile. */
	guarded = sgipool_heap_of(obj)->guard;
	if ((guarded && sgipool_guard_is_sample(obj)) || !nolock_put(cache->nolock, obj)) {
		listed = !(mode & (SGIPOOL_MODE_RESERVE | SGIPOOL_MODE_SWITCH)) &&
			 __sgipool_push(nolock_list(cache), obj, __sgipool_owner_of(obj));
		if (!listed) {
			atomic_long_inc(&cache->set_aside);
			nolock_defer(cache->nolock, obj);
			nolock_kick(cache->nolock);
		}
	}
	nolock_count(cache, mode, listed, -1);
}

/* Finds preemption off, and turns it on. */
notrace void __sgipool_free_nolock_missed(struct sgipool_cache *cache, void *obj)
{
	if (__sgipool_accept(cache))
		nolock_free(cache, obj, _RET_IP_);
	preempt_enable();
}
EXPORT_SYMBOL_GPL(__sgipool_free_nolock_missed);

/* The rest may take locks. Most of it is the background. */

/* During a run, objects are in no list, so a sum that overlaps one must be taken again. */
static void nolock_begin_run(struct sgipool_nolock *nolock)
{
	atomic_inc(&nolock->begun);
	/* Pairs with the barrier in sgipool_nolock_ran_since(). */
	smp_mb__after_atomic();
}

static void nolock_end_run(struct sgipool_nolock *nolock)
{
	/* Pairs with the acquire in sgipool_nolock_runs(). */
	smp_mb__before_atomic();
	atomic_inc(&nolock->ended);
}

int sgipool_nolock_runs(struct sgipool_cache *cache)
{
	return cache->nolock ? atomic_read_acquire(&cache->nolock->ended) : 0;
}

/* Whether the background has been at work since sgipool_nolock_runs() returned @runs. */
bool sgipool_nolock_ran_since(struct sgipool_cache *cache, int runs)
{
	/* If the caller has seen anything that a run did, we see that it has begun. */
	smp_rmb();
	return cache->nolock && atomic_read(&cache->nolock->begun) != runs;
}

/* What follows @obj on the deferred list, or NULL. It may be of any node, and of either heap. */
static void *nolock_next_deferred(struct sgipool_nolock *nolock, void *obj)
{
	void *next = sgipool_read_link(sgipool_heap_of(obj), obj);

	if (next == __SGIPOOL_END)
		return next;
	if (!IS_ALIGNED((unsigned long)next, __SGIPOOL_GRAIN) || !virt_addr_valid(next) ||
	    !sgipool_is_pool_page(virt_to_page(next)))
		return NULL;
	return sgipool_heap_of(next)->cache == nolock->cache ? next : NULL;
}

/* The entry counts as set aside until the caller has found a place for it. */
static void *nolock_take_deferred(struct sgipool_nolock *nolock)
{
	void *obj, *next;

	if (!nolock_has_deferred(nolock))
		return NULL;
	/* With one taker at a time, an object cannot leave the list and come back meanwhile. */
	guard(raw_spinlock_irqsave)(&nolock->lock);
	obj = READ_ONCE(nolock->deferred);
	do {
		if (__sgipool_is_end(obj))
			return NULL;
		next = nolock_next_deferred(nolock, obj);
	} while (!try_cmpxchg(&nolock->deferred, &obj, next ?: __SGIPOOL_END));
	if (!next) {
		/* This list has no count. Its lost objects stay set aside for now. */
		sgipool_give_up(sgipool_heap_of(obj), obj, 0);
		return NULL;
	}
	__sgipool_link(obj, sgipool_heap_of(obj)->layout.link_offset)->link = 0;
	return obj;
}

static void nolock_finish_free(struct sgipool_cache *cache, void *obj)
{
	if (sgipool_heap_of(obj)->guard)
		sgipool_guard_unsample(obj);
	sgipool_put_back(cache, sgipool_mode(cache), obj);
	atomic_long_dec(&cache->set_aside);
}

static bool nolock_free_deferred(struct sgipool_nolock *nolock)
{
	void *obj = nolock_take_deferred(nolock);

	if (obj)
		nolock_finish_free(nolock->cache, obj);
	return obj;
}

/*
 * For an ordinary allocation, which would else take new pages for as long as the background
 * is starved. Returns a deferred object. One that does not suit is freed instead.
 */
void *sgipool_nolock_reuse(struct sgipool_cache *cache, unsigned long mode, int nid)
{
	void *obj = nolock_take_deferred(cache->nolock);

	if (!obj)
		return NULL;
	if ((mode & SGIPOOL_MODE_GUARD) || sgipool_heap_of(obj)->guard ||
	    (nid != NUMA_NO_NODE && sgipool_node_of(obj)->nid != sgipool_home(nid))) {
		nolock_finish_free(cache, obj);
		return NULL;
	}
	atomic_long_dec(&cache->set_aside);
	atomic64_inc(&cache->allocs);
	return obj;
}

/* Gets a heap's entry. That leaves others on this CPU's list, and its gate open. */
static void *nolock_fetch(struct sgipool_cache *cache, gfp_t gfp)
{
	struct sgipool_heap *heap = sgipool_heap_for(cache, sgipool_mode(cache));
	void *obj;

	if (READ_ONCE(cache->nolock->forgotten))
		return NULL;
	/* This comes first, so that we never wait for memory with an object in hand. */
	if (heap->guard)
		sgipool_holders_add_blanks(heap->guard, gfp);
	obj = sgipool_heap_alloc(heap, gfp, NUMA_NO_NODE);
	if (obj)
		atomic64_dec(&cache->allocs);
	return obj;
}

/* Returns whether the stash kept a free entry. */
bool sgipool_nolock_stash(struct sgipool_cache *cache, void *obj)
{
	bool kept = false;

	if (!cache->nolock)
		return false;
	scoped_guard(raw_spinlock_irqsave, &cache->nolock->lock)
		kept = nolock_put(cache->nolock, obj);
	return kept;
}

/* Returns false if memory ran out. The reserve may be short too, as frees prefer the stash. */
static bool nolock_refill(struct sgipool_cache *cache, gfp_t gfp, unsigned long budget)
{
	while (budget--) {
		void *obj = nolock_fetch(cache, gfp);

		if (!obj)
			return false;
		if (!sgipool_nolock_stash(cache, obj)) {
			if (!sgipool_reserve_put(&cache->reserve, obj)) {
				sgipool_heap_free(obj);
				break;
			}
			sgipool_reserve_wake(cache);
		}
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return true;
}

/* Trades each of the stash's entries for a new one. No slot is empty meanwhile. */
static void nolock_restock(struct sgipool_nolock *nolock, gfp_t gfp)
{
	WRITE_ONCE(nolock->stale, false);
	for (unsigned int i = 0; i < nolock->stash.size; i++) {
		void **slot = &nolock->stash.slots[i], *old = READ_ONCE(*slot);
		void *new = old ? nolock_fetch(nolock->cache, gfp) : NULL;

		if (new)
			sgipool_pages_put_one(cmpxchg(slot, old, new) == old ? old : new);
		cond_resched();
	}
}

/* Does what the calls have left undone, for up to @budget objects in each direction. */
static bool nolock_catch_up(struct sgipool_nolock *nolock, gfp_t gfp, unsigned long budget)
{
	struct sgipool_cache *cache = nolock->cache;

	for (unsigned long left = budget; left && nolock_free_deferred(nolock); left--)
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	if (READ_ONCE(nolock->made_room)) {
		/* Pairs with the same in nolock_count(): we see the room, or it sets this again. */
		smp_store_mb(nolock->made_room, false);
		sgipool_uncharge_shared(cache, 0);
	}
	if (sgipool_mode(cache) & (SGIPOOL_MODE_INJECT | SGIPOOL_MODE_RESERVE))
		sgipool_mode_update(cache);
	return nolock_refill(cache, gfp, budget);
}

static bool nolock_is_behind(struct sgipool_nolock *nolock)
{
	return atomic_read(nolock->stash.room) || nolock_has_deferred(nolock) ||
	       READ_ONCE(nolock->stale) || !sgipool_reserve_is_full(&nolock->cache->reserve) ||
	       READ_ONCE(nolock->made_room);
}

static void nolock_start_worker(struct sgipool_nolock *nolock)
{
	if (!delayed_work_pending(&nolock->worker))
		queue_delayed_work(sgipool_wq, &nolock->worker, 0);
}

static void nolock_relay(struct irq_work *work)
{
	nolock_start_worker(container_of(work, struct nolock_cpu, relay)->nolock);
}

/* On PREEMPT_RT this runs in a thread, so it may always enter the page allocator. */
static void nolock_irq_work(struct irq_work *work)
{
	struct nolock_cpu *cpu = container_of(work, struct nolock_cpu, work);
	struct sgipool_nolock *nolock = cpu->nolock;

	WRITE_ONCE(cpu->running, true);
	nolock_begin_run(nolock);
	nolock_catch_up(nolock, GFP_NOWAIT | __GFP_NOWARN, IRQ_BUDGET);
	nolock_end_run(nolock);
	/* Pairs with the barrier that clears the worker's pending bit before it runs. */
	smp_store_mb(cpu->running, false);
	if (nolock_is_behind(nolock))
		nolock_start_worker(nolock);
}

/*
 * What comes up meanwhile waits for the next tick, in case our own calls are the cause. If
 * memory runs out, the stash waits for the next call that falls back.
 */
static void nolock_work(struct work_struct *work)
{
	struct sgipool_nolock *nolock = container_of(work, struct sgipool_nolock, worker.work);
	const gfp_t gfp = sgipool_gfp_noretry(GFP_KERNEL);
	struct sgipool_cache *cache = nolock->cache;
	bool again;

	WRITE_ONCE(nolock->working, current);
	nolock_begin_run(nolock);
	again = nolock_catch_up(nolock, gfp, 2UL * nolock->stash.size +
				max(atomic_long_read(&cache->set_aside), 0L));
	if (READ_ONCE(nolock->stale))
		nolock_restock(nolock, gfp);
	nolock_end_run(nolock);
	WRITE_ONCE(nolock->working, NULL);
	barrier();
	if (again ? nolock_is_behind(nolock) :
		    nolock_has_deferred(nolock) || READ_ONCE(nolock->made_room))
		queue_delayed_work(sgipool_wq, &nolock->worker, 1);
}

/* Call after guard has been switched. It waits for no memory. */
void sgipool_nolock_follow_guard(struct sgipool_cache *cache)
{
	if (cache->nolock && mutex_trylock(&cache->nolock->pause)) {
		nolock_begin_run(cache->nolock);
		nolock_restock(cache->nolock, GFP_NOWAIT | __GFP_NOWARN);
		nolock_end_run(cache->nolock);
		mutex_unlock(&cache->nolock->pause);
	}
}

/* On PREEMPT_RT, irq_work_sync() may wait for a grace period even if the work is idle. */
static void nolock_sync(struct irq_work *work)
{
	if (irq_work_is_busy(work))
		irq_work_sync(work);
}

static void nolock_end_background(struct sgipool_nolock *nolock)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		nolock_sync(&per_cpu_ptr(nolock->cpus, cpu)->work);
		nolock_sync(&per_cpu_ptr(nolock->cpus, cpu)->relay);
	}
	cancel_delayed_work_sync(&nolock->worker);
}

/* For a cache that nobody uses: ends the background, and returns all its objects to the heaps. */
void sgipool_nolock_pause(struct sgipool_cache *cache)
{
	struct sgipool_nolock *nolock = cache->nolock;
	void *obj;

	if (!nolock)
		return;
	nolock_end_background(nolock);
	mutex_lock(&nolock->pause);
	while (nolock_free_deferred(nolock))
		cond_resched();
	while ((obj = nolock_take(nolock))) {
		sgipool_pages_put_one(obj);
		cond_resched();
	}
	/* What still counts as set aside was behind a damaged link. */
	atomic_long_add(atomic_long_xchg(&cache->set_aside, 0), &cache->heaps[SGIPOOL_PLAIN]->lost);
}

void sgipool_nolock_resume(struct sgipool_cache *cache)
{
	if (!cache->nolock)
		return;
	nolock_refill(cache, sgipool_gfp_noretry(GFP_KERNEL), ULONG_MAX);
	mutex_unlock(&cache->nolock->pause);
}

/* If @module leaves a cache behind, a refill or a switch of guard must not run its init_once. */
void sgipool_nolock_forget(struct module *module)
{
	struct sgipool_cache *cache;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!cache->nolock || !within_module((unsigned long)cache->args.init_once, module))
			continue;
		WRITE_ONCE(cache->nolock->forgotten, true);
		/* The worker may wait for memory. A cache with a user stays in the registry. */
		sgipool_cache_get(cache);
		mutex_unlock(&sgipool_registry_lock);
		nolock_end_background(cache->nolock);
		mutex_lock(&sgipool_registry_lock);
		sgipool_cache_put(cache);
	}
}

/* How many objects a cache with these @args has in its stash. */
unsigned long sgipool_stash_size(const struct sgipool_cache_args *args)
{
	return args->flags & SGIPOOL_NOLOCK ? max(args->reserve, MIN_STASH) + 1 : 0;
}

/* The cache has its heaps and its reserve. If this fails, sgipool_nolock_exit() must follow. */
int sgipool_nolock_init(struct sgipool_cache *cache)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	unsigned long size = sgipool_stash_size(&cache->args);
	struct sgipool_nolock *nolock;
	struct nolock_cpu __percpu *cpus;
	int id;

	if (!size)
		return 0;
	cpus = alloc_percpu(struct nolock_cpu);
	nolock = cpus ? kvzalloc(size_add(sizeof(*nolock), size_mul(size, sizeof(void *))), gfp) :
			NULL;
	if (!nolock) {
		free_percpu(cpus);
		return -ENOMEM;
	}
	nolock->cache = cache;
	nolock->cpus = cpus;
	nolock->deferred = __SGIPOOL_END;
	nolock->stash = (struct sgipool_stash){
		.room = &cache->entry.stash_room, .size = size, .slots = (void **)(nolock + 1)
	};
	INIT_DELAYED_WORK(&nolock->worker, nolock_work);
	mutex_init(&nolock->pause);
	raw_spin_lock_init(&nolock->lock);
	for_each_possible_cpu(id) {
		init_irq_work(&per_cpu_ptr(cpus, id)->work, nolock_irq_work);
		per_cpu_ptr(cpus, id)->relay = IRQ_WORK_INIT_HARD(nolock_relay);
		per_cpu_ptr(cpus, id)->nolock = nolock;
	}
	atomic_set(nolock->stash.room, size);
	cache->limit.exact = true;
	cache->nolock = nolock;
	nolock_refill(cache, gfp, size);
	return atomic_read(nolock->stash.room) ? -ENOMEM : 0;
}

void sgipool_nolock_exit(struct sgipool_cache *cache)
{
	struct sgipool_nolock *nolock = cache->nolock;

	if (!nolock)
		return;
	sgipool_nolock_pause(cache);
	mutex_unlock(&nolock->pause);
	atomic_set(nolock->stash.room, __SGIPOOL_NO_STASH);
	cache->nolock = NULL;
	/* The kernel still reads an irq_work just after it has marked it idle. */
	synchronize_rcu();
	free_percpu(nolock->cpus);
	kvfree(nolock);
}
