// SPDX-License-Identifier: GPL-2.0
/*
 * The workers that free the lists whose grace period is over. Each such list is a job. A crew has
 * one queue of jobs for all caches, and each of its workers takes jobs until none is left. So a
 * light load needs one thread, however many caches it is spread over.
 *
 * A destructor may sleep, allocate or flush, which work that reclaim waits for must not. Lists with
 * destructors therefore have a crew of their own. While its workers are blocked, a watchdog
 * keeps doubling them, so that one cache's destructor holds up no other cache.
 */
#include <linux/wait_bit.h>

#include "limit.h"
#include "quick.h"
#include "rcu.h"

/* As many as a workqueue runs at once on any kernel. */
#define WORKERS		256

/* Blocked destructors must not take all the workers from other caches. */
#define JOBS_PER_CACHE	min(2 * num_online_cpus(), WORKERS / 8U)

/* If fewer jobs begin in a tick than this and one for each worker, those are blocked. */
#define JOBS_PER_TICK	8

struct crew_worker {
	struct work_struct work;
	struct crew *crew;
};

struct crew {
	struct workqueue_struct *wq;
	struct list_head queue;
	unsigned int begun;		/* jobs, since the last look at whether they are blocked */
	DECLARE_BITMAP(busy, WORKERS);
	struct crew_worker workers[WORKERS];
};

/* Protects the crews, each CPU's job, and each cache's running jobs. Only tasks take it. */
static DEFINE_RAW_SPINLOCK(crew_lock);
static struct crew plain_crew, destructor_crew;

static void crew_watchdog(struct work_struct *work);
static DECLARE_DELAYED_WORK(watchdog, crew_watchdog);

/* The bytes that jobs have ever freed. */
atomic_long_t sgipool_rcu_freed;

/* The lists of all caches, and their reported bytes, from their first free to their job's end. */
atomic_long_t sgipool_rcu_lists, sgipool_rcu_backlog;

/* How many of a cache's objects await RCU. It may count some that have just been freed. */
unsigned long sgipool_rcu_pending(struct sgipool_cache *cache)
{
	/* Pairs with the release in crew_do(): whatever is freed was also queued. */
	unsigned long freed = atomic_long_read_acquire(&cache->rcu->freed), queued = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		queued += sgipool_peek(per_cpu_ptr(cache->rcu->cpus, cpu)->queued);
	return queued - freed;
}

/* Frees the object that has @link in it, and returns the next link. */
static __always_inline struct sgipool_rcu_link *crew_free_one(struct sgipool_cache *cache,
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

static void crew_do(const struct sgipool_rcu_job *job)
{
	struct sgipool_rcu_link *link = job->first;
	struct sgipool_cache *cache = job->cache;
	unsigned long count;

	for (count = 0; link; count++) {
		link = crew_free_one(cache, link);
		if (count % 64 == 0)
			cond_resched();
	}
	/* Pairs with the acquire in sgipool_rcu_pending(). */
	atomic_long_add_return_release(count, &cache->rcu->freed);
	atomic_long_add(count * READ_ONCE(cache->rcu->object_size), &sgipool_rcu_freed);
	atomic_long_dec(&sgipool_rcu_lists);
	if (job->bytes) {
		atomic_long_sub(job->bytes, &cache->rcu->backlog);
		atomic_long_sub(job->bytes, &sgipool_rcu_backlog);
	}
	sgipool_limit_wake_all(cache);
}

/* A cache's destructors run one after the other, unless megabytes of its objects are waiting. */
static bool crew_may_destruct(struct sgipool_rcu *rcu)
{
	if (atomic_long_read(&rcu->backlog) < SZ_1M)
		return !rcu->nr_running;
	return rcu->nr_running < JOBS_PER_CACHE;
}

/* The first job that may begin, or NULL. */
static struct sgipool_rcu_job *crew_next_job(struct crew *crew)
{
	struct sgipool_rcu_job *job;

	lockdep_assert_held(&crew_lock);
	list_for_each_entry(job, &crew->queue, link)
		if (crew == &plain_crew || crew_may_destruct(job->cache->rcu))
			return job;
	return NULL;
}

static void crew_watch(void)
{
	guard(preempt)();
	queue_delayed_work_on(sgipool_timer_cpu(), sgipool_reclaim_wq, &watchdog, 1);
}

/* Moves a job to @own, which leaves its CPU free for the next round. Else the worker is done. */
static bool worker_begin(struct crew_worker *worker, struct sgipool_rcu_job *own)
{
	struct crew *crew = worker->crew;
	struct sgipool_rcu_job *job;
	bool more = false;

	scoped_guard(raw_spinlock, &crew_lock) {
		job = crew_next_job(crew);
		if (!job) {
			__clear_bit(worker - crew->workers, crew->busy);
			return false;
		}
		list_del(&job->link);
		*own = *job;
		job->first = NULL;
		list_add(&own->link, &own->cache->rcu->running);
		own->cache->rcu->nr_running++;
		crew->begun++;
		more = !list_empty(&crew->queue);
	}
	if (more && crew == &destructor_crew)
		crew_watch();
	return true;
}

static void worker_end(struct sgipool_rcu_job *own)
{
	struct sgipool_rcu *rcu = own->cache->rcu;

	scoped_guard(raw_spinlock, &crew_lock) {
		list_del(&own->link);
		rcu->nr_running--;
	}
	/* A waiter hurries the cache, and then tests its condition under the lock. */
	if (atomic_read(&rcu->hurried))
		wake_up_var(rcu);
	sgipool_cache_put(own->cache);
}

static void worker_run(struct work_struct *work)
{
	struct crew_worker *worker = container_of(work, struct crew_worker, work);
	struct sgipool_rcu_job job;

	while (worker_begin(worker, &job)) {
		crew_do(&job);
		worker_end(&job);
	}
}

/* Also true in the other crew, which calls no client and queues no free. */
bool sgipool_in_destructor(void)
{
	struct work_struct *work = current_work();

	return work && work->func == worker_run;
}

/* If all the workers are busy, the first that is done takes the next job. */
static void crew_add_worker(struct crew *crew)
{
	unsigned int i = 0;

	scoped_guard(raw_spinlock, &crew_lock) {
		i = find_first_zero_bit(crew->busy, WORKERS);
		if (i == WORKERS)
			return;
		__set_bit(i, crew->busy);
	}
	queue_work(crew->wq, &crew->workers[i].work);
}

static void crew_watchdog(struct work_struct *work)
{
	struct crew *crew = &destructor_crew;
	unsigned int more = 0;

	scoped_guard(raw_spinlock, &crew_lock) {
		unsigned int busy = bitmap_weight(crew->busy, WORKERS);

		if (crew->begun < JOBS_PER_TICK + busy)
			more = max(busy, 1U);
		crew->begun = 0;
		if (!crew_next_job(crew))
			return;
	}
	if (!more)
		crew_watch();
	while (more--)
		crew_add_worker(crew);
}

/* Makes a CPU's list its job, for @round. Returns false if no worker has begun its last job yet. */
bool sgipool_job_take(struct sgipool_rcu_cpu *cpu, u64 round)
{
	scoped_guard(raw_spinlock, &crew_lock) {
		if (cpu->job.first)
			return false;
		/* A free reports before it adds its object, so bytes left behind have a list. */
		cpu->job.first = xchg(&cpu->list, NULL);
		cpu->job.bytes = atomic_long_xchg(&cpu->reported, 0);
		cpu->job.round = round;
	}
	return true;
}

/* Queues @jobs, whose grace period is over. A crew gets one worker, and more for long lists. */
void sgipool_jobs_submit(struct list_head *jobs)
{
	struct crew *crews[] = { &plain_crew, &destructor_crew };
	unsigned int workers[ARRAY_SIZE(crews)] = {};
	struct sgipool_rcu_job *job, *next;

	list_for_each_entry_safe(job, next, jobs, link) {
		bool destructs = READ_ONCE(job->cache->rcu->dtor);

		if (!workers[destructs] || (job->bytes && workers[destructs] < num_online_cpus()))
			workers[destructs]++;
		scoped_guard(raw_spinlock, &crew_lock) {
			if (sgipool_rcu_is_urgent(job->cache))
				list_move(&job->link, &crews[destructs]->queue);
			else
				list_move_tail(&job->link, &crews[destructs]->queue);
		}
		cond_resched();
	}
	for (int i = 0; i < ARRAY_SIZE(crews); i++)
		while (workers[i]--)
			crew_add_worker(crews[i]);
}

/* Whether each of a cache's lists is empty, or has been taken by a round after @round. */
bool sgipool_jobs_are_taken(struct sgipool_rcu *rcu, u64 round)
{
	bool taken = true;
	int id;

	scoped_guard(raw_spinlock, &crew_lock) {
		for_each_possible_cpu(id) {
			struct sgipool_rcu_cpu *cpu = per_cpu_ptr(rcu->cpus, id);

			taken &= !READ_ONCE(cpu->list) || cpu->job.round > round;
		}
	}
	return taken;
}

/* Whether a cache's jobs of all rounds up to @round have ended. */
bool sgipool_jobs_have_ended(struct sgipool_rcu *rcu, u64 round)
{
	struct sgipool_rcu_job *job;
	bool ended = true;
	int id;

	scoped_guard(raw_spinlock, &crew_lock) {
		for_each_possible_cpu(id) {
			job = &per_cpu_ptr(rcu->cpus, id)->job;
			ended &= !job->first || job->round > round;
		}
		list_for_each_entry(job, &rcu->running, link)
			ended &= job->round > round;
	}
	return ended;
}

static void crew_init(struct crew *crew, struct workqueue_struct *wq)
{
	crew->wq = wq;
	INIT_LIST_HEAD(&crew->queue);
	for (int i = 0; i < WORKERS; i++) {
		INIT_WORK(&crew->workers[i].work, worker_run);
		crew->workers[i].crew = crew;
	}
}

void sgipool_crews_start(void)
{
	crew_init(&plain_crew, sgipool_reclaim_wq);
	crew_init(&destructor_crew, sgipool_wq);
}

/* No job is left. Destroying the workqueues waits for workers that have yet to see that. */
void sgipool_crews_stop(void)
{
	cancel_delayed_work_sync(&watchdog);
}
