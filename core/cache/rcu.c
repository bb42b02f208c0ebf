// SPDX-License-Identifier: GPL-2.0
/*
 * Frees that wait for an RCU grace period.
 *
 * A call_rcu() callback gets only the rcu_head, which says neither where slab memory
 * starts nor which cache it is from. So each cache has a list on each CPU, linked through
 * the heads. The cache's collector takes them all, waits out one grace period, and frees
 * them. That is one round.
 *
 * In a flood, grace periods are expedited, and each list gets a worker of its own while
 * the next round starts. Workers have a high priority, so they take CPU time from the
 * callers until they keep up. If that is not enough, allocations that may sleep are slowed.
 */
#include <linux/wait_bit.h>

#include "quick.h"

/* A cache's backlog, for each online CPU, that counts as a flood. */
#define FLOOD_BYTES	SZ_512K

/* And one at which allocations that may sleep give the workers time. */
#define THROTTLE_BYTES	SZ_2M

/* How long the OOM killer waits for rounds that have begun. */
#define OOM_PATIENCE	(HZ / 2)

/* Blocked destructors must not take all of a workqueue's places from other caches. */
#define MAX_JOBS	min(2 * num_online_cpus(), 64U)

/* How long after reclaim has asked for it the grace periods are expedited. */
#define HURRY		(HZ / 10)

/* What an object's rcu_head holds while it is listed. */
struct deferred {
	unsigned long link;		/* with the two flags below */
	unsigned long obj;		/* with DESTRUCT */
};

#define ONE_WORD	1UL		/* there is no @obj: the page knows where it starts */
#define GUARDED		2UL
#define DESTRUCT	1UL

static_assert(sizeof(struct deferred) <= sizeof(struct rcu_head));

/* A round, or one list of it, that has not been freed yet. */
struct rcu_job {
	struct work_struct work;
	struct list_head link;
	struct sgipool_cache *cache;
	unsigned long round;
	struct deferred *first;
};

static struct shrinker *rcu_shrinker;
static atomic_long_t rcu_collected;	/* objects of all caches, in rounds that have begun */
static atomic_long_t rcu_freed_bytes;	/* by all caches, ever */
static unsigned long rcu_hurried_at = INITIAL_JIFFIES - HURRY;

static unsigned long rcu_sum_queued(struct sgipool_cache *cache)
{
	unsigned long queued = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		queued += sgipool_peek(per_cpu_ptr(cache->cpus, cpu)->rcu_queued);
	return queued;
}

/* How many of a cache's objects await RCU. It may count some that have just been freed. */
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache)
{
	/* Pairs with the release in rcu_free_list(): whatever is freed was also queued. */
	unsigned long freed = atomic_long_read_acquire(&cache->rcu.freed);

	return rcu_sum_queued(cache) - freed;
}

static bool rcu_backlog_exceeds(struct sgipool_cache *cache, size_t bytes_per_cpu)
{
	return sgipool_rcu_pending(cache) >
	       bytes_per_cpu * num_online_cpus() / READ_ONCE(cache->rcu.object_size);
}

static bool rcu_is_flooded(struct sgipool_cache *cache)
{
	return rcu_backlog_exceeds(cache, FLOOD_BYTES);
}

static void rcu_free_list(struct sgipool_cache *cache, struct deferred *deferred)
{
	unsigned long count;

	for (count = 0; deferred; count++) {
		unsigned long link = deferred->link;
		unsigned long word = link & ONE_WORD ?
				     (unsigned long)sgipool_object_start(sgipool_heap_of(deferred),
									 deferred) : deferred->obj;
		void (*dtor)(void *obj) = word & DESTRUCT ? READ_ONCE(cache->rcu.dtor) : NULL;
		void *obj = (void *)(word & ~DESTRUCT);

		deferred = (struct deferred *)(link & ~(ONE_WORD | GUARDED));
		if (dtor)
			dtor(obj);
		if ((link & GUARDED) && !sgipool_ledger_find(&sgipool_deferred, obj, true))
			sgipool_guard_undefer(obj);
		sgipool_quick_free(cache, obj, SGIPOOL_AFTER_RCU);
		if (dtor || count % 64 == 0)
			cond_resched();
	}
	atomic_long_add_return_release(count, &cache->rcu.freed);
	atomic_long_sub(count, &rcu_collected);
	atomic_long_add(count * READ_ONCE(cache->rcu.object_size), &rcu_freed_bytes);
	if (READ_ONCE(cache->mode) & SGIPOOL_MODE_LIMIT)
		sgipool_limit_kick(cache);
}

static void rcu_begin_job(struct sgipool_rcu *rcu, struct rcu_job *job, struct rcu_job *round)
{
	scoped_guard(raw_spinlock, &rcu->lock) {
		job->round = round ? round->round : ++rcu->rounds;
		list_add_tail(&job->link, &rcu->jobs);
		WRITE_ONCE(rcu->nr_jobs, rcu->nr_jobs + 1);
	}
}

static void rcu_end_job(struct sgipool_cache *cache, struct rcu_job *job)
{
	scoped_guard(raw_spinlock, &cache->rcu.lock) {
		list_del(&job->link);
		WRITE_ONCE(cache->rcu.nr_jobs, cache->rcu.nr_jobs - 1);
	}
	/* The waiter tests its condition under the lock, which is barrier enough. */
	wake_up_var(&cache->rcu);
	sgipool_cache_put(cache);
}

static void rcu_list_work(struct work_struct *work)
{
	struct rcu_job *job = container_of(work, struct rcu_job, work);

	rcu_free_list(job->cache, job->first);
	rcu_end_job(job->cache, job);
	kfree(job);
}

/* Gives one list of @round to a worker, if that is needed and possible. */
static bool rcu_delegate(struct sgipool_cache *cache, struct rcu_job *round, struct deferred *first)
{
	struct rcu_job *job = NULL;

	if (rcu_is_flooded(cache) && READ_ONCE(cache->rcu.nr_jobs) <= MAX_JOBS)
		job = kmalloc(sizeof(*job), GFP_NOWAIT | __GFP_NOWARN);
	if (!job)
		return false;
	*job = (struct rcu_job){ .cache = cache, .first = first };
	INIT_WORK(&job->work, rcu_list_work);
	rcu_begin_job(&cache->rcu, job, round);
	sgipool_cache_queue_work(cache, READ_ONCE(cache->rcu.wq), &job->work);
	return true;
}

/* Waits for a grace period. It looks at each tick whether that has become urgent. */
static void rcu_await_readers(struct sgipool_cache *cache)
{
	unsigned long started = start_poll_synchronize_rcu();

	while (!poll_state_synchronize_rcu(started)) {
		if (jiffies - READ_ONCE(rcu_hurried_at) < HURRY || rcu_is_flooded(cache)) {
			synchronize_rcu_expedited();
			return;
		}
		schedule_timeout_idle(1);
	}
}

static void rcu_collector_work(struct work_struct *work)
{
	struct sgipool_cache *cache = container_of(work, struct sgipool_cache, rcu.collector);
	struct rcu_job round = {};
	unsigned long count;
	bool any = false;
	int id;

	rcu_begin_job(&cache->rcu, &round, NULL);
	for_each_possible_cpu(id) {
		struct sgipool_cache_cpu *cpu = per_cpu_ptr(cache->cpus, id);

		cpu->rcu_taken = xchg(&cpu->rcu_list, NULL);
		any |= !!cpu->rcu_taken;
	}
	count = rcu_sum_queued(cache) - cache->rcu.collected;
	cache->rcu.collected += count;
	atomic_long_add(count, &rcu_collected);

	if (any)
		rcu_await_readers(cache);

	for_each_possible_cpu(id) {
		struct deferred *first = per_cpu_ptr(cache->cpus, id)->rcu_taken;

		if (first && !rcu_delegate(cache, &round, first))
			rcu_free_list(cache, first);
	}
	rcu_end_job(cache, &round);
}

bool sgipool_in_destructor(void)
{
	struct work_struct *work = current_work();

	return work && (work->func == rcu_collector_work || work->func == rcu_list_work);
}

/* Call before a refill that may sleep. It only naps, since a destructor may need our locks. */
void sgipool_rcu_throttle(struct sgipool_cache *cache)
{
	if (rcu_backlog_exceeds(cache, THROTTLE_BYTES) && !sgipool_in_destructor() &&
	    !(current->flags & PF_MEMALLOC))
		schedule_timeout_killable(1);
}

static void rcu_starter_fired(struct timer_list *timer)
{
	struct sgipool_cache *cache = container_of(timer, struct sgipool_cache, rcu.starter);

	/* Pairs with the exchange below: the round sees what those who found it armed have left. */
	atomic_xchg(&cache->rcu.armed, 0);
	sgipool_cache_queue_work(cache, READ_ONCE(cache->rcu.wq), &cache->rcu.collector);
	sgipool_cache_put(cache);
}

/*
 * A round starts from a timer. Waking the worker from here would deadlock under a run queue's
 * lock, where kfree_rcu() is allowed. A delayed work's timer could stay on an isolated CPU.
 */
static void rcu_start_round(struct sgipool_cache *cache)
{
	if (atomic_xchg(&cache->rcu.armed, 1))
		return;
	sgipool_cache_get(cache);
	cache->rcu.starter.expires = jiffies + 1;
	guard(preempt)();
	add_timer_on(&cache->rcu.starter, sgipool_timer_cpu());
}

/* Returns false, and changes nothing, if @deferred heads this CPU's list already. */
static __always_inline bool rcu_enqueue(struct sgipool_cache *cache, struct deferred *deferred,
					unsigned long flags, unsigned long obj)
{
	/* Any CPU's list is right, so it does no harm if we move. */
	struct sgipool_cache_cpu *cpu = raw_cpu_ptr(cache->cpus);
	void *first = READ_ONCE(cpu->rcu_list);

	if (unlikely(first == deferred))
		return false;
	__sgipool_count(cache->cpus->rcu_queued, 1);
	if (!(flags & ONE_WORD))
		deferred->obj = obj;
	/* This is an RCU reader, so neither the object nor its cache goes before we are done. */
	preempt_disable();
	do {
		deferred->link = (unsigned long)first | flags;
	} while (!try_cmpxchg(&cpu->rcu_list, &first, (void *)deferred));
	if (!first)
		rcu_start_round(cache);
	preempt_enable();
	return true;
}

/* The checks come first, since linking @head writes to the object. */
static noinline void rcu_defer_checked(struct sgipool_cache *cache, const void *obj, void *head,
				       unsigned long flags, bool destruct, unsigned long caller)
{
	if (sgipool_mode(cache) & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(cache, obj, caller, true);
	if ((sgipool_mode(cache) & SGIPOOL_MODE_GUARD) && !sgipool_check_single(cache, obj))
		return;
	switch (sgipool_identify_for(cache, obj)) {
	case SGIPOOL_POOL:
		/* Its own cache's destroy must wait for it, and no other. */
		if (cache == sgipool_front || (sgipool_mode(cache) & SGIPOOL_MODE_DEAD))
			cache = sgipool_heap_of(obj)->cache;
		if (sgipool_heap_of(obj)->guard) {
			if (!sgipool_guard_defer(obj, caller))
				return;
			flags |= GUARDED;
		}
		break;
	case SGIPOOL_SLAB:
		if (sgipool_is_dormant()) {
			pr_err("sgipool: cannot free by RCU before the module's init or after its exit; leaked\n");
			return;
		}
		if (cache == sgipool_front && sgipool_slab_owner(obj))
			cache = sgipool_slab_owner(obj);
		if (cache == sgipool_front)
			WRITE_ONCE(cache->rcu.object_size, ksize(obj) ?: 1);
		/* The slab allocator's checks cannot see this free until it is over. */
		if ((sgipool_mode(cache) & SGIPOOL_MODE_GUARD) && sgipool_may_call_allocator() &&
		    sgipool_ledger_add(&sgipool_deferred, obj, 0, caller, SGIPOOL_GFP_IN_FREE))
			flags |= GUARDED;
		break;
	default:
		return;
	}
	sgipool_handler_note_rcu();
	if (!rcu_enqueue(cache, head, flags, (unsigned long)obj | (destruct ? DESTRUCT : 0)))
		sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored",
			       obj);
}

/* An unguarded pool object needs no checks, unless a handler is running. */
static __always_inline void rcu_defer(struct sgipool_cache *cache, const void *obj, void *head,
				      unsigned long flags, bool destruct, unsigned long caller)
{
	guard(rcu)();
	if (__sgipool_may_be_pooled(obj) && sgipool_is_pool_page(__sgipool_page(obj))) {
		struct sgipool_heap *heap = sgipool_heap_of(obj);

		if (likely((heap->cache == cache || cache == sgipool_front) && !heap->guard &&
			   !(READ_ONCE(cache->mode) & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_TRACE)) &&
			   !sgipool_handlers_are_running() &&
			   rcu_enqueue(heap->cache, head, flags,
				       (unsigned long)obj | (destruct ? DESTRUCT : 0))))
			return;
	}
	rcu_defer_checked(cache, obj, head, flags, destruct, caller);
}

void __sgipool_free_rcu(struct sgipool_cache *cache, const void *obj, struct rcu_head *head,
			bool destruct)
{
	if (!cache || __sgipool_accept(cache))
		rcu_defer(cache ?: sgipool_front, obj, head, 0, destruct, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_free_rcu);

void sgipool_free_rcu_for(const void *p, struct rcu_head *head, unsigned long caller)
{
	rcu_defer_checked(sgipool_front, p, head, 0, false, caller);
}

/* For a pool object that can spare only the one @word. */
void sgipool_free_rcu_word(const void *obj, void *word, unsigned long caller)
{
	rcu_defer(sgipool_front, obj, word, ONE_WORD, false, caller);
}

void __sgipool_set_dtor(struct sgipool_cache *cache, void (*dtor)(void *obj))
{
	/*
	 * A destructor may allocate or flush, which work on a reclaim queue must not. This
	 * comes before the first free, and is never undone: work must not run on two queues.
	 */
	if (dtor)
		WRITE_ONCE(cache->rcu.wq, sgipool_wq);
	WRITE_ONCE(cache->rcu.dtor, dtor);
}
EXPORT_SYMBOL_GPL(__sgipool_set_dtor);

static bool rcu_has_finished(struct sgipool_rcu *rcu, unsigned long round)
{
	struct rcu_job *job;
	bool finished = false;

	scoped_guard(raw_spinlock, &rcu->lock) {
		finished = (long)(rcu->rounds - round) >= 0;
		list_for_each_entry(job, &rcu->jobs, link)
			finished &= (long)(job->round - round) > 0;
	}
	return finished;
}

/* Waits for what was queued so far. A flush_work() would warn if reclaim work called it. */
void sgipool_rcu_flush(struct sgipool_cache *cache)
{
	unsigned long round = 0;

	if (!sgipool_rcu_pending(cache))
		return;
	scoped_guard(raw_spinlock, &cache->rcu.lock)
		round = cache->rcu.rounds + 1;
	rcu_start_round(cache);
	wait_var_event(&cache->rcu, rcu_has_finished(&cache->rcu, round));
}

void sgipool_rcu_barrier(void)
{
	struct sgipool_cache *cache;

	mutex_lock(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!sgipool_rcu_pending(cache))
			continue;
		/* A cache with a user stays in the registry. */
		sgipool_cache_get(cache);
		mutex_unlock(&sgipool_registry_lock);
		sgipool_rcu_flush(cache);
		mutex_lock(&sgipool_registry_lock);
		sgipool_cache_put(cache);
	}
	mutex_unlock(&sgipool_registry_lock);
}
EXPORT_SYMBOL_GPL(sgipool_rcu_barrier);

void sgipool_rcu_init(struct sgipool_rcu *rcu, size_t size)
{
	rcu->wq = sgipool_reclaim_wq;
	rcu->object_size = size ?: 1;
	raw_spin_lock_init(&rcu->lock);
	INIT_LIST_HEAD(&rcu->jobs);
	timer_setup(&rcu->starter, rcu_starter_fired, 0);
	INIT_WORK(&rcu->collector, rcu_collector_work);
}

/* Returns whether any cache has its destructor in @module. */
static bool rcu_find_dtors(struct module *module, bool forget)
{
	struct sgipool_cache *cache;
	bool found = false;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!within_module((unsigned long)READ_ONCE(cache->rcu.dtor), module))
			continue;
		found = true;
		if (forget)
			__sgipool_set_dtor(cache, NULL);
	}
	return found;
}

/* A module that leaves its cache behind must not leave calls to its destructor too. */
void sgipool_rcu_forget(struct module *module)
{
	if (!rcu_find_dtors(module, false))
		return;
	sgipool_rcu_barrier();
	/* Those destructors may have queued more, and some of that may be running. */
	rcu_find_dtors(module, true);
	sgipool_rcu_barrier();
}

static unsigned long rcu_count(struct shrinker *shrinker, struct shrink_control *control)
{
	return max(atomic_long_read(&rcu_collected), 0L);
}

/* Reclaim cannot wait for a grace period, but it can ask for shorter ones. */
static unsigned long rcu_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	WRITE_ONCE(rcu_hurried_at, jiffies);
	return SHRINK_STOP;
}

/* Hurries the rounds that have begun, and waits a little for them. Returns the bytes freed. */
unsigned long sgipool_rcu_reclaim(unsigned long wanted)
{
	unsigned long before = atomic_long_read(&rcu_freed_bytes), end = jiffies + OOM_PATIENCE;

	while (atomic_long_read(&rcu_collected) > 0 && time_before(jiffies, end) &&
	       atomic_long_read(&rcu_freed_bytes) - before < wanted) {
		WRITE_ONCE(rcu_hurried_at, jiffies);
		schedule_timeout_idle(1);
	}
	return atomic_long_read(&rcu_freed_bytes) - before;
}

int sgipool_rcu_start(void)
{
	rcu_shrinker = sgipool_shrinker_create(rcu_count, rcu_scan);
	return rcu_shrinker ? 0 : -ENOMEM;
}

void sgipool_rcu_stop(void)
{
	sgipool_shrinker_free(rcu_shrinker);
}
