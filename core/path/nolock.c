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
 */
#include <linux/irq_work.h>

#include "deferred.h"
#include "limit.h"
#include "nolock.h"
#include "reserve.h"
#include "spine.h"

/* What the stash promises without a reserve. It bridges the time until an irq_work has run. */
#define MIN_STASH	32UL

/* The most objects that one irq_work frees, and the most that it stashes. */
#define IRQ_BUDGET	64

struct nolock_cpu {
	struct irq_work work;
	struct irq_work relay;		/* only starts the worker */
	struct sgipool_nolock *nolock;
	bool running;			/* the work */
};

struct sgipool_nolock {
	struct sgipool_cache *cache;
	struct nolock_cpu __percpu *cpus;
	struct delayed_work worker;
	struct task_struct *working;	/* the task that runs it, or NULL */
	struct mutex pause;		/* held while nothing may allocate for the stash */
	raw_spinlock_t lock;		/* for the background to stash */
	struct sgipool_deferred deferred;
	struct sgipool_stash stash;
	bool made_room;			/* under the limit, while tasks wait for that */
	bool stale;			/* the stash has objects of the heap that is not in use */
	bool forgotten;			/* its init_once has been unloaded */
};

/*
 * A probe in what the background calls must not start it again. It looks back by itself.
 *
 * An irq_work that stays behind on an offline CPU would block a reset or a destroy. PREEMPT_RT
 * parks the thread that runs them soon after the CPU turns inactive, so the relay, which needs no
 * thread, takes over there. An offline CPU leaves its work to the next call that falls back.
 */
void sgipool_nolock_call_for_help(struct sgipool_nolock *nolock)
{
	struct nolock_cpu *cpu = this_cpu_ptr(nolock->cpus);
	int id = smp_processor_id();

	lockdep_assert_preemption_disabled();
	if (READ_ONCE(cpu->running) || READ_ONCE(nolock->working) == current)
		return;
	if (cpu_active(id))
		irq_work_queue(&cpu->work);
	else if (cpu_online(id))
		irq_work_queue(&cpu->relay);
}

/* Returns a heap's entry, or NULL. */
void *sgipool_nolock_take(struct sgipool_nolock *nolock, unsigned long mode)
{
	struct sgipool_cache *cache = nolock->cache;
	void *entry;

	lockdep_assert_preemption_disabled();
	if (!(mode & SGIPOOL_MODE_GUARD) &&
	    sgipool_heap_take(cache->heaps[SGIPOOL_PLAIN], &entry, 1))
		return entry;
	entry = sgipool_stash_take(&nolock->stash);
	if (entry) {
		sgipool_count_allocs(cache, 1);
		if (sgipool_heap_of(entry) != sgipool_heap_for(cache, mode))
			WRITE_ONCE(nolock->stale, true);
	}
	sgipool_nolock_call_for_help(nolock);
	return entry;
}

bool sgipool_nolock_is_headed_by(struct sgipool_nolock *nolock, const void *obj)
{
	return sgipool_stash_is_headed_by(&nolock->stash, obj) ||
	       READ_ONCE(nolock->deferred.head) == obj;
}

void sgipool_nolock_put(struct sgipool_nolock *nolock, unsigned long mode, void *entry)
{
	/* Only the background can take a sample out of the profile. */
	bool sample = sgipool_heap_of(entry)->quarantine && sgipool_guard_is_sample(entry);

	lockdep_assert_preemption_disabled();
	if (!sample && sgipool_stash_put(&nolock->stash, entry))
		return;
	/* And only it can serve the reserve's waiters. */
	if (!(mode & SGIPOOL_MODE_SHORT) &&
	    sgipool_heap_give(nolock->cache->heaps[SGIPOOL_PLAIN], &entry, 1))
		return;
	sgipool_deferred_add(&nolock->deferred, entry);
	sgipool_nolock_call_for_help(nolock);
}

void sgipool_nolock_discharge(struct sgipool_nolock *nolock)
{
	if (!sgipool_discharge_quietly(nolock->cache))
		return;
	/* Pairs with the same in nolock_catch_up(). */
	smp_store_mb(nolock->made_room, true);
	sgipool_nolock_call_for_help(nolock);
}

/* The rest may take locks. Most of it is the background. */

static void nolock_finish_free(struct sgipool_cache *cache, void *entry)
{
	if (sgipool_heap_of(entry)->quarantine)
		sgipool_guard_unsample(entry);
	sgipool_put_back(cache, entry);
}

static bool nolock_free_deferred(struct sgipool_nolock *nolock)
{
	void *obj = sgipool_deferred_take(&nolock->deferred);

	if (obj)
		nolock_finish_free(nolock->cache, obj);
	return obj;
}

static bool nolock_suits(void *entry, unsigned long mode, int nid)
{
	if ((mode & SGIPOOL_MODE_GUARD) || sgipool_heap_of(entry)->quarantine)
		return false;
	return nid == NUMA_NO_NODE || sgipool_node_of(entry)->nid == sgipool_home(nid);
}

/*
 * For an ordinary allocation, which would else take new pages for as long as the background is
 * starved. Returns a deferred object, or else frees as many as the refill that follows can take.
 */
void *sgipool_nolock_reuse(struct sgipool_cache *cache, unsigned long mode, int nid)
{
	for (unsigned int i = 0; i < cache->heaps[SGIPOOL_PLAIN]->batch; i++) {
		void *entry = sgipool_deferred_take(&cache->nolock->deferred);

		if (!entry)
			break;
		if (nolock_suits(entry, mode, nid)) {
			sgipool_count_allocs(cache, 1);
			return entry;
		}
		nolock_finish_free(cache, entry);
	}
	return NULL;
}

/* Gets a heap's entry. That leaves others on this CPU's list, and its gate open. */
static void *nolock_fetch(struct sgipool_cache *cache, gfp_t gfp)
{
	struct sgipool_heap *heap = sgipool_heap_for(cache, sgipool_mode(cache));
	void *obj;

	if (READ_ONCE(cache->nolock->forgotten))
		return NULL;
	/* This comes first, so that we never wait for memory with an object in hand. */
	if (heap->quarantine)
		sgipool_holders_add_blanks(sgipool_guard_of(heap), gfp);
	obj = sgipool_heap_alloc(heap, gfp, NUMA_NO_NODE);
	if (obj)
		sgipool_count_allocs(cache, -1);
	return obj;
}

/*
 * Returns whether the stash kept a free entry. The lock keeps the background to one unfinished put
 * at a time, which is what the stash has a spare object for.
 */
bool sgipool_nolock_stash(struct sgipool_cache *cache, void *obj)
{
	bool kept = false;

	if (!cache->nolock)
		return false;
	scoped_guard(raw_spinlock_irqsave, &cache->nolock->lock)
		kept = sgipool_stash_put(&cache->nolock->stash, obj);
	return kept;
}

/* Returns false if memory ran out. The reserve may be short too, as frees prefer the stash. */
static bool nolock_refill(struct sgipool_cache *cache, gfp_t gfp, unsigned long budget)
{
	while (budget--) {
		void *obj = nolock_fetch(cache, gfp);

		if (!obj)
			return false;
		if (!sgipool_nolock_stash(cache, obj) && !sgipool_reserve_put(cache, obj)) {
			sgipool_heap_free(obj);
			break;
		}
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return true;
}

struct restock {
	struct sgipool_cache *cache;
	gfp_t gfp;
};

static void *nolock_offer_new(void *old, void *data)
{
	struct restock *restock = data;

	return nolock_fetch(restock->cache, restock->gfp);
}

/* Trades each of the stash's entries for one of the heap that is in use. */
static void nolock_restock(struct sgipool_nolock *nolock, gfp_t gfp)
{
	struct restock restock = { nolock->cache, gfp };

	WRITE_ONCE(nolock->stale, false);
	sgipool_stash_trade(&nolock->stash, 0, nolock_offer_new, &restock);
}

/* Does what the calls have left undone, for up to @budget objects in each direction. */
static bool nolock_catch_up(struct sgipool_nolock *nolock, gfp_t gfp, unsigned long budget)
{
	struct sgipool_cache *cache = nolock->cache;

	for (unsigned long left = budget; left && nolock_free_deferred(nolock); left--)
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	if (READ_ONCE(nolock->made_room)) {
		/* Pairs with sgipool_nolock_discharge(): we see the room, or it sets this anew. */
		smp_store_mb(nolock->made_room, false);
		sgipool_uncharge_shared(cache->limit, 0);
	}
	if (sgipool_mode(cache) & SGIPOOL_MODE_INJECT)
		sgipool_inject_follow(cache);
	if (sgipool_mode(cache) & SGIPOOL_MODE_SHORT)
		sgipool_reserve_follow(cache);
	return nolock_refill(cache, gfp, budget);
}

static bool nolock_has_frees_left(struct sgipool_nolock *nolock)
{
	return !sgipool_deferred_is_empty(&nolock->deferred) || READ_ONCE(nolock->made_room);
}

static bool nolock_needs_memory(struct sgipool_nolock *nolock)
{
	return !sgipool_stash_is_full(&nolock->stash) || READ_ONCE(nolock->stale) ||
	       sgipool_reserve_is_short(nolock->cache);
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
	nolock_catch_up(nolock, GFP_NOWAIT | __GFP_NOWARN, IRQ_BUDGET);
	/* Pairs with the barrier that clears the worker's pending bit before it runs. */
	smp_store_mb(cpu->running, false);
	if (nolock_has_frees_left(nolock) || nolock_needs_memory(nolock))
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
	bool had_memory;

	WRITE_ONCE(nolock->working, current);
	had_memory = nolock_catch_up(nolock, gfp, 2UL * nolock->stash.size +
				     atomic_long_read(&nolock->deferred.length));
	if (READ_ONCE(nolock->stale))
		nolock_restock(nolock, gfp);
	WRITE_ONCE(nolock->working, NULL);
	barrier();
	if (nolock_has_frees_left(nolock) || (had_memory && nolock_needs_memory(nolock)))
		queue_delayed_work(sgipool_wq, &nolock->worker, 1);
}

/* Call after guard has been switched. It waits for no memory. */
void sgipool_nolock_follow_guard(struct sgipool_cache *cache)
{
	if (cache->nolock && mutex_trylock(&cache->nolock->pause)) {
		nolock_restock(cache->nolock, GFP_NOWAIT | __GFP_NOWARN);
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

	if (!nolock)
		return;
	nolock_end_background(nolock);
	mutex_lock(&nolock->pause);
	while (nolock_free_deferred(nolock))
		cond_resched();
	sgipool_stash_empty(&nolock->stash);
	/* What still counts as deferred was behind a damaged link. */
	atomic_long_add(atomic_long_xchg(&nolock->deferred.length, 0),
			&cache->heaps[SGIPOOL_PLAIN]->lost);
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

/* The free objects that the heaps do not have. */
unsigned long sgipool_nolock_length(struct sgipool_cache *cache)
{
	if (!cache->nolock)
		return 0;
	return atomic_read(&cache->nolock->stash.length) +
	       atomic_long_read(&cache->nolock->deferred.length);
}

/* The cache has its heaps and its reserve. If this fails, sgipool_nolock_exit() must follow. */
int sgipool_nolock_init(struct sgipool_cache *cache)
{
	unsigned long size = max(cache->args.reserve, MIN_STASH) + 1;
	struct sgipool_nolock *nolock;
	int id;

	if (!(cache->args.flags & SGIPOOL_NOLOCK))
		return 0;
	if (!sgipool_can_set_aside(cache, size))
		return -ENOMEM;
	nolock = kzalloc(sizeof(*nolock), GFP_KERNEL);
	if (!nolock)
		return -ENOMEM;
	nolock->cpus = alloc_percpu(struct nolock_cpu);
	if (!nolock->cpus || sgipool_stash_init(&nolock->stash, size, &cache->entry.stash_room)) {
		free_percpu(nolock->cpus);
		kfree(nolock);
		return -ENOMEM;
	}
	nolock->cache = cache;
	sgipool_deferred_init(&nolock->deferred);
	INIT_DELAYED_WORK(&nolock->worker, nolock_work);
	mutex_init(&nolock->pause);
	raw_spin_lock_init(&nolock->lock);
	for_each_possible_cpu(id) {
		struct nolock_cpu *cpu = per_cpu_ptr(nolock->cpus, id);

		init_irq_work(&cpu->work, nolock_irq_work);
		cpu->relay = IRQ_WORK_INIT_HARD(nolock_relay);
		cpu->nolock = nolock;
	}
	cache->nolock = nolock;
	nolock_refill(cache, SGIPOOL_GFP_STASH, size);
	if (!sgipool_stash_is_full(&nolock->stash))
		return -ENOMEM;
	return 0;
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
	sgipool_stash_exit(&nolock->stash);
	kfree(nolock);
}
