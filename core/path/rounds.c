// SPDX-License-Identifier: GPL-2.0
/*
 * A round: a cache's collector takes all of its CPUs' lists, waits out one grace period, and frees
 * what is on them.
 *
 * In a flood, grace periods are expedited, and each list gets a worker of its own while the next
 * round starts. Workers have a high priority, so they take CPU time from the callers until they
 * keep up. If that is not enough, allocations that may sleep are slowed.
 */
#include <linux/wait_bit.h>

#include "limit.h"
#include "quick.h"
#include "rcu.h"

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

/* A round, or one list of it, that has not been freed yet. */
struct rcu_job {
	struct work_struct work;
	struct list_head link;
	struct sgipool_cache *cache;
	unsigned long round;
	struct sgipool_rcu_link *first;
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
		queued += sgipool_peek(per_cpu_ptr(cache->rcu->cpus, cpu)->queued);
	return queued;
}

/* How many of a cache's objects await RCU. It may count some that have just been freed. */
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache)
{
	/* Pairs with the release in rcu_free_list(): whatever is freed was also queued. */
	unsigned long freed = atomic_long_read_acquire(&cache->rcu->freed);

	return rcu_sum_queued(cache) - freed;
}

static bool rcu_backlog_exceeds(struct sgipool_cache *cache, size_t bytes_per_cpu)
{
	return sgipool_rcu_pending(cache) >
	       bytes_per_cpu * num_online_cpus() / READ_ONCE(cache->rcu->object_size);
}

static bool rcu_is_flooded(struct sgipool_cache *cache)
{
	return rcu_backlog_exceeds(cache, FLOOD_BYTES);
}

/* Frees the object that has @link in it, and returns the next link. */
static __always_inline struct sgipool_rcu_link *rcu_free_one(struct sgipool_cache *cache,
							     struct sgipool_rcu_link *link)
{
	unsigned long next = link->next;
	void (*dtor)(void *obj) = NULL;
	void *obj;

	if (next & SGIPOOL_RCU_ONE_WORD) {
		obj = sgipool_object_start(sgipool_heap_of(link), link);
	} else {
		obj = (void *)(link->obj & ~SGIPOOL_RCU_DESTRUCT);
		if (link->obj & SGIPOOL_RCU_DESTRUCT)
			dtor = READ_ONCE(cache->rcu->dtor);
	}
	if (dtor)
		dtor(obj);
	if ((next & SGIPOOL_RCU_GUARDED) && !sgipool_ledger_find(&sgipool_deferred, obj, true))
		sgipool_guard_undefer(obj);
	sgipool_quick_free(cache, obj, SGIPOOL_NO_CALLER);
	if (dtor)
		cond_resched();
	return (void *)(next & ~(SGIPOOL_RCU_ONE_WORD | SGIPOOL_RCU_GUARDED));
}

static void rcu_free_list(struct sgipool_cache *cache, struct sgipool_rcu_link *link)
{
	unsigned long count;

	for (count = 0; link; count++) {
		link = rcu_free_one(cache, link);
		if (count % 64 == 0)
			cond_resched();
	}
	atomic_long_add_return_release(count, &cache->rcu->freed);
	atomic_long_sub(count, &rcu_collected);
	atomic_long_add(count * READ_ONCE(cache->rcu->object_size), &rcu_freed_bytes);
	sgipool_limit_wake_all(cache);
}

static void rcu_begin_job(struct sgipool_rcu *rcu, struct rcu_job *job, struct rcu_job *round)
{
	scoped_guard(raw_spinlock, &rcu->lock) {
		if (round)
			job->round = round->round;
		else
			job->round = ++rcu->rounds;
		list_add_tail(&job->link, &rcu->jobs);
		WRITE_ONCE(rcu->nr_jobs, rcu->nr_jobs + 1);
	}
}

static void rcu_end_job(struct sgipool_cache *cache, struct rcu_job *job)
{
	scoped_guard(raw_spinlock, &cache->rcu->lock) {
		list_del(&job->link);
		WRITE_ONCE(cache->rcu->nr_jobs, cache->rcu->nr_jobs - 1);
	}
	/* The waiter tests its condition under the lock, which is barrier enough. */
	wake_up_var(cache->rcu);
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
static bool rcu_delegate(struct sgipool_cache *cache, struct rcu_job *round,
			 struct sgipool_rcu_link *first)
{
	struct rcu_job *job = NULL;

	if (rcu_is_flooded(cache) && READ_ONCE(cache->rcu->nr_jobs) <= MAX_JOBS)
		job = kmalloc(sizeof(*job), GFP_NOWAIT | __GFP_NOWARN);
	if (!job)
		return false;
	*job = (struct rcu_job){ .cache = cache, .first = first };
	INIT_WORK(&job->work, rcu_list_work);
	rcu_begin_job(cache->rcu, job, round);
	sgipool_cache_queue_work(cache, READ_ONCE(cache->rcu->wq), &job->work);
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
		/* A task at the limit should not wait for the next look too. */
		if (sgipool_limit_has_waiters(cache)) {
			cond_synchronize_rcu(started);
			return;
		}
		schedule_timeout_idle(1);
	}
}

static void rcu_collector_work(struct work_struct *work)
{
	struct sgipool_cache *cache = container_of(work, struct sgipool_rcu, collector)->cache;
	struct rcu_job round = {};
	unsigned long count;
	bool any = false;
	int id;

	rcu_begin_job(cache->rcu, &round, NULL);
	for_each_possible_cpu(id) {
		struct sgipool_rcu_cpu *cpu = per_cpu_ptr(cache->rcu->cpus, id);

		cpu->taken = xchg(&cpu->list, NULL);
		any |= !!cpu->taken;
	}
	count = rcu_sum_queued(cache) - cache->rcu->collected;
	cache->rcu->collected += count;
	atomic_long_add(count, &rcu_collected);

	if (any)
		rcu_await_readers(cache);

	for_each_possible_cpu(id) {
		struct sgipool_rcu_link *first = per_cpu_ptr(cache->rcu->cpus, id)->taken;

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

/* It naps only before a refill, and only for a tick, since a destructor may need our locks. */
void sgipool_rcu_nap_if_flooded(struct sgipool_cache *cache, struct sgipool_heap *heap)
{
	if (!sgipool_cpu_length(heap, raw_smp_processor_id(), NUMA_NO_NODE) &&
	    rcu_backlog_exceeds(cache, THROTTLE_BYTES) && !sgipool_in_destructor() &&
	    !(current->flags & PF_MEMALLOC))
		schedule_timeout_killable(1);
}

void sgipool_rcu_start_now(struct sgipool_cache *cache)
{
	sgipool_cache_queue_work(cache, READ_ONCE(cache->rcu->wq), &cache->rcu->collector);
}

static void rcu_starter_fired(struct timer_list *timer)
{
	struct sgipool_cache *cache = container_of(timer, struct sgipool_rcu, starter)->cache;

	/* Pairs with the exchange below: the round sees what those who found it armed have left. */
	atomic_xchg(&cache->rcu->armed, 0);
	sgipool_rcu_start_now(cache);
	sgipool_cache_put(cache);
}

/*
 * A round starts from a timer. Waking the worker from here would deadlock under a run queue's
 * lock, where kfree_rcu() is allowed. A delayed work's timer could stay on an isolated CPU.
 */
void sgipool_rcu_start_soon(struct sgipool_cache *cache)
{
	if (atomic_xchg(&cache->rcu->armed, 1))
		return;
	sgipool_cache_get(cache);
	cache->rcu->starter.expires = jiffies + 1;
	guard(preempt)();
	add_timer_on(&cache->rcu->starter, sgipool_timer_cpu());
}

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
	scoped_guard(raw_spinlock, &cache->rcu->lock)
		round = cache->rcu->rounds + 1;
	sgipool_rcu_start_soon(cache);
	wait_var_event(cache->rcu, rcu_has_finished(cache->rcu, round));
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

/* If this fails, sgipool_rcu_exit() must follow all the same. */
int sgipool_rcu_init(struct sgipool_cache *cache)
{
	struct sgipool_rcu *rcu = kzalloc(sizeof(*rcu), GFP_KERNEL);

	if (!rcu)
		return -ENOMEM;
	cache->rcu = rcu;
	rcu->cache = cache;
	rcu->wq = sgipool_reclaim_wq;
	rcu->object_size = max(cache->entry.size, 1U);
	raw_spin_lock_init(&rcu->lock);
	INIT_LIST_HEAD(&rcu->jobs);
	timer_setup(&rcu->starter, rcu_starter_fired, 0);
	INIT_WORK(&rcu->collector, rcu_collector_work);
	rcu->cpus = alloc_percpu(struct sgipool_rcu_cpu);
	if (!rcu->cpus)
		return -ENOMEM;
	return 0;
}

void sgipool_rcu_exit(struct sgipool_cache *cache)
{
	if (cache->rcu)
		free_percpu(cache->rcu->cpus);
	kfree(cache->rcu);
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
	if (!rcu_shrinker)
		return -ENOMEM;
	return 0;
}

void sgipool_rcu_stop(void)
{
	sgipool_shrinker_free(rcu_shrinker);
}
