// SPDX-License-Identifier: GPL-2.0
/*
 * A round: the collector takes the waiting lists of all caches and CPUs, waits out one grace
 * period, and hands them to the crews.
 *
 * A round costs as much as some hundred frees, so it waits up to a second for more to come. It
 * starts at the next tick in a flood, for reclaim, for a flush or a destroy, and for a cache
 * whose callers may be waiting for its objects.
 *
 * In a flood, grace periods are expedited too. The crews have a high priority, so they take CPU
 * time from the callers until they keep up. If they do not, or if slow readers let the backlog
 * grow towards the memory that is left, allocations that may sleep are slowed.
 */
#include <linux/wait_bit.h>

#include "rcu.h"

/* So many waiting bytes start a round. So many for each online CPU are a flood. */
#define FLOOD_BYTES	SZ_512K

/* A backlog of up to so many bytes for each online CPU never slows allocations. */
#define THROTTLE_BYTES	SZ_2M

/* While it awaits readers, neither does one of up to this part of the available memory. */
#define THROTTLE_SHARE	8

/* How long the OOM killer waits for rounds. */
#define OOM_PATIENCE	(HZ / 2)

/* How long after reclaim has asked for it the grace periods are expedited. */
#define EXPEDITE_FOR	(HZ / 10)

/*
 * A round starts from a timer. Waking the collector from a free would deadlock under a run queue's
 * lock, where kfree_rcu() is allowed. A delayed work's timer could stay on an isolated CPU.
 */
struct starter {
	struct timer_list timer;
	atomic_t armed;
	unsigned long delay;
};

/* A timer may be an eighth late. */
static struct starter soon = { .delay = 1 }, late = { .delay = HZ * 7 / 8 };

static void rounds_collect(struct work_struct *work);
static DECLARE_WORK(collector, rounds_collect);

static LLIST_HEAD(waiting_lists);
static atomic_long_t waiting_bytes;	/* reported, and not past their grace period */
static atomic64_t rounds;		/* that have begun */
static bool awaited;			/* a task has come to wait since the last round began */
static unsigned long reclaimed_at = INITIAL_JIFFIES - EXPEDITE_FOR;
static struct shrinker *rounds_shrinker;

static void starter_fired(struct timer_list *timer)
{
	/* Pairs with the exchange below: the round sees what those who found it armed have left. */
	atomic_xchg(&container_of(timer, struct starter, timer)->armed, 0);
	if (!llist_empty(&waiting_lists))
		queue_work(sgipool_reclaim_wq, &collector);
}

static void starter_arm(struct starter *starter)
{
	if (atomic_xchg(&starter->armed, 1))
		return;
	starter->timer.expires = jiffies + starter->delay;
	guard(preempt)();
	add_timer_on(&starter->timer, sgipool_timer_cpu());
}

/* For a task that is about to wait at a limit. */
void sgipool_rounds_start_now(void)
{
	WRITE_ONCE(awaited, true);
	queue_work(sgipool_reclaim_wq, &collector);
}

/* Has the next round take a CPU's list. */
void sgipool_rounds_add(struct sgipool_rcu_cpu *cpu)
{
	struct sgipool_cache *cache = cpu->job.cache;

	/* Once the list is added, only being an RCU reader keeps its cache. */
	lockdep_assert_preemption_disabled();
	/* Its barrier pairs with the one in starter_arm(), for whoever makes the cache urgent. */
	llist_add(&cpu->waiting, &waiting_lists);
	/* A chain of destructors would else take a second for each link. */
	if (sgipool_rcu_is_urgent(cache) || sgipool_in_destructor())
		starter_arm(&soon);
	else
		starter_arm(&late);
}

/* Counts so many @bytes of a CPU's list as backlog. An object must be added afterwards. */
void sgipool_rounds_report(struct sgipool_rcu_cpu *cpu, long bytes)
{
	atomic_long_add(bytes, &cpu->job.cache->rcu->backlog);
	atomic_long_add(bytes, &sgipool_rcu_backlog);
	if (atomic_long_add_return(bytes, &waiting_bytes) > FLOOD_BYTES)
		starter_arm(&soon);
	atomic_long_add(bytes, &cpu->reported);
}

/* @blocked bytes wait for their cache's own destructors, so a grace period will not help them. */
static bool rounds_are_expedited(long blocked)
{
	return jiffies - READ_ONCE(reclaimed_at) < EXPEDITE_FOR ||
	       atomic_long_read(&waiting_bytes) - blocked > (long)num_online_cpus() * FLOOD_BYTES;
}

/* Waits for a grace period. It looks at each tick whether that has become urgent. */
static void rounds_await_readers(long blocked, bool was_awaited)
{
	unsigned long started = start_poll_synchronize_rcu();

	while (!poll_state_synchronize_rcu(started)) {
		if (rounds_are_expedited(blocked)) {
			synchronize_rcu_expedited();
			return;
		}
		/* A task that waits should not wait for the next look too. */
		if (was_awaited || READ_ONCE(awaited)) {
			cond_synchronize_rcu(started);
			return;
		}
		schedule_timeout_idle(1);
	}
}

static void rounds_collect(struct work_struct *work)
{
	bool was_awaited = READ_ONCE(awaited);
	u64 round = atomic64_inc_return(&rounds);
	struct sgipool_rcu_cpu *cpu, *next;
	LIST_HEAD(jobs);
	long bytes = 0, blocked = 0;

	WRITE_ONCE(awaited, false);
	llist_for_each_entry_safe(cpu, next, llist_del_all(&waiting_lists), waiting) {
		if (sgipool_job_take(cpu, round)) {
			list_add(&cpu->job.link, &jobs);
			bytes += cpu->job.bytes;
		} else {
			blocked += atomic_long_read(&cpu->reported);
			scoped_guard(preempt)
				sgipool_rounds_add(cpu);
		}
		cond_resched();
	}
	if (list_empty(&jobs))
		return;
	rounds_await_readers(blocked, was_awaited);
	atomic_long_sub(bytes, &waiting_bytes);
	sgipool_jobs_submit(&jobs);
}

/* Whether memory will run short if the callers go on at this pace. */
static bool rounds_fall_behind(struct sgipool_cache *cache)
{
	long harmless = (long)num_online_cpus() * THROTTLE_BYTES;
	long backlog = atomic_long_read(&sgipool_rcu_backlog);

	if (backlog <= harmless)
		return false;
	/* A cache with less than half of an average list's part in it is not the cause. */
	if (atomic_long_read(&cache->rcu->backlog) <
	    backlog / (2 * atomic_long_read(&sgipool_rcu_lists) + 1))
		return false;
	/* So much is past its grace period. */
	if (backlog - atomic_long_read(&waiting_bytes) > harmless)
		return true;
	return backlog >> PAGE_SHIFT > sgipool_pages_available() / THROTTLE_SHARE;
}

/* It naps only before a refill, and only for a tick, since a destructor may need our locks. */
void sgipool_rcu_nap_if_flooded(struct sgipool_heap *heap)
{
	if (!sgipool_cpu_length(heap, raw_smp_processor_id(), NUMA_NO_NODE) &&
	    rounds_fall_behind(heap->cache) && !sgipool_in_destructor() &&
	    !(current->flags & PF_MEMALLOC))
		schedule_timeout_killable(1);
}

/* No free of @cache waits for a late round until sgipool_rcu_relax(), if that ever comes. */
void sgipool_rcu_hurry(struct sgipool_cache *cache)
{
	atomic_inc(&cache->rcu->hurried);
	smp_mb__after_atomic(); /* pairs with llist_add() in sgipool_rounds_add() */
	if (atomic_read(&cache->users))
		starter_arm(&soon);
}

void sgipool_rcu_relax(struct sgipool_cache *cache)
{
	atomic_dec(&cache->rcu->hurried);
}

/* Waits until rounds after @round have taken a cache's lists. The end of their jobs wakes us. */
static void rounds_await_taking(struct sgipool_cache *cache, u64 round)
{
	sgipool_rcu_hurry(cache);
	wait_var_event(cache->rcu, sgipool_jobs_are_taken(cache->rcu, round));
	sgipool_rcu_relax(cache);
}

static void rounds_await_ending(struct sgipool_cache *cache, u64 round)
{
	sgipool_rcu_hurry(cache);
	wait_var_event(cache->rcu, sgipool_jobs_have_ended(cache->rcu, round));
	sgipool_rcu_relax(cache);
}

/*
 * Waits for what was queued so far. After the first wait, all of that is in a round that has
 * begun. A flush_work() would warn if reclaim work called it.
 */
void sgipool_rcu_flush(struct sgipool_cache *cache)
{
	if (!sgipool_rcu_pending(cache))
		return;
	rounds_await_taking(cache, atomic64_read(&rounds));
	rounds_await_ending(cache, atomic64_read(&rounds));
}

/* All the caches @await the same round, so that none adds one for frees that came later. */
static void rounds_await_all(void (*await)(struct sgipool_cache *cache, u64 round))
{
	u64 round = atomic64_read(&rounds);
	struct sgipool_cache *cache;

	mutex_lock(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!sgipool_rcu_pending(cache))
			continue;
		/* A cache with a user stays in the registry. */
		sgipool_cache_get(cache);
		mutex_unlock(&sgipool_registry_lock);
		await(cache, round);
		mutex_lock(&sgipool_registry_lock);
		sgipool_cache_put(cache);
	}
	mutex_unlock(&sgipool_registry_lock);
}

void sgipool_rcu_barrier(void)
{
	rounds_await_all(rounds_await_taking);
	rounds_await_all(rounds_await_ending);
}
EXPORT_SYMBOL_GPL(sgipool_rcu_barrier);

/* A list may have reported nothing yet, and so counts as a page more. */
static unsigned long rounds_count(struct shrinker *shrinker, struct shrink_control *control)
{
	return (atomic_long_read(&sgipool_rcu_backlog) +
		atomic_long_read(&sgipool_rcu_lists) * PAGE_SIZE) / SGIPOOL_UNIT;
}

static void rounds_expedite(void)
{
	WRITE_ONCE(reclaimed_at, jiffies);
	starter_arm(&soon);
}

/* Reclaim cannot wait for a grace period, but it can ask for early and short ones. */
static unsigned long rounds_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	rounds_expedite();
	return SHRINK_STOP;
}

static unsigned long rounds_freed(void)
{
	return atomic_long_read(&sgipool_rcu_freed) + sgipool_magazines_returned();
}

/* Waits a little for all that awaits RCU, in magazines too. Returns the bytes freed. */
unsigned long sgipool_rcu_reclaim(unsigned long wanted)
{
	unsigned long before = rounds_freed(), end = jiffies + OOM_PATIENCE;

	while ((atomic_long_read(&sgipool_rcu_lists) || sgipool_magazines_backlog()) &&
	       time_before(jiffies, end) && rounds_freed() - before < wanted) {
		rounds_expedite();
		schedule_timeout_idle(1);
	}
	return rounds_freed() - before;
}

int sgipool_rcu_start(void)
{
	timer_setup(&soon.timer, starter_fired, 0);
	timer_setup(&late.timer, starter_fired, 0);
	sgipool_crews_start();
	rounds_shrinker = sgipool_shrinker_create(rounds_count, rounds_scan);
	if (!rounds_shrinker)
		return -ENOMEM;
	return 0;
}

/* No cache is left, and so no list. */
void sgipool_rcu_stop(void)
{
	if (!rounds_shrinker)
		return;
	sgipool_shrinker_free(rounds_shrinker);
	timer_delete_sync(&soon.timer);
	timer_delete_sync(&late.timer);
	/* Those miss a callback whose timer has been added on another CPU meanwhile. */
	synchronize_rcu();
	cancel_work_sync(&collector);
	sgipool_crews_stop();
}
