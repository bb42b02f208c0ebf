// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling: in each period, one allocation of each busy cache comes from its guarded heap.
 *
 *	tick --> armed: the spine counts down --> the sample --> inline again --> tick
 *
 * The countdown starts at a random number, up to the last period's allocations. Taking the
 * first allocation after the tick would always find the start of a client's burst. The next
 * tick gives the sample its weight: the allocations that it turned out to stand for.
 *
 * Only an allocation starts the timer. An idle cache stays armed, and costs nothing.
 *
 * Unless the user sets a period, sampling follows KFENCE, and should then cost no more. So all
 * caches together get one sample in each period, countdowns are short, and a cache gets its
 * guarded heap only once it has been busy.
 */
#include <linux/random.h>

#include "../cache/live.h"
#include "debug.h"

/* All countdowns together send at most twice this through the spine in a millisecond. */
#define COUNTDOWN_PER_MS	6

/* A sample costs as much as hundreds of plain allocations. More caches lengthen the period. */
#define SAMPLES_PER_PERIOD	16U

/* A countdown can always be this long, so that a quiet cache does not guard every object. */
#define MIN_COUNTDOWN		16UL

struct sgipool_sampler {
	struct sgipool_cache *cache;
	atomic_t countdown;		/* to the next sample, or 0 */
	bool busy;			/* these two: busy_lock */
	struct list_head link;
	unsigned long allocs;		/* these two, at the period's start: the registry's lock */
	unsigned long since;
};

unsigned int sgipool_sample_ms __read_mostly;
bool sgipool_samples_like_kfence __read_mostly = true;

/* The caches that have allocated while armed, since the last tick. */
static DEFINE_RAW_SPINLOCK(busy_lock);
static LIST_HEAD(busy_caches);
static unsigned int nr_busy;
static unsigned int nr_were_busy;	/* in the period before */

static void sample_tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick, sample_tick);

/* In jiffies. */
static unsigned long sample_period(void)
{
	unsigned int samples = SAMPLES_PER_PERIOD;
	u64 ms;

	lockdep_assert_held(&busy_lock);
	if (READ_ONCE(sgipool_samples_like_kfence))
		samples = 1;
	ms = (u64)READ_ONCE(sgipool_sample_ms) * max(nr_were_busy, samples);
	/* Work without a delay would wake a worker under busy_lock. */
	return msecs_to_jiffies(clamp_t(u64, div_u64(ms, samples), 1, INT_MAX));
}

static noinline void sample_enlist(struct sgipool_sampler *sampler)
{
	scoped_guard(raw_spinlock_irqsave, &busy_lock) {
		if (sampler->busy)
			return;
		WRITE_ONCE(sampler->busy, true);
		list_add_tail(&sampler->link, &busy_caches);
		nr_busy++;
		queue_delayed_work_on(sgipool_timer_cpu(), sgipool_wq, &tick, sample_period());
	}
}

static bool sample_is_armed(struct sgipool_cache *cache)
{
	return atomic_read(&cache->sampler->countdown);
}

/* Counts a pool allocation of an armed cache, and returns whether it is the sample. */
bool sgipool_sample_is_due(struct sgipool_cache *cache)
{
	bool due = !atomic_dec_if_positive(&cache->sampler->countdown);

	/* The decrement pairs with smp_mb() in sample_next_busy(): one of us sees the other. */
	if (!READ_ONCE(cache->sampler->busy))
		sample_enlist(cache->sampler);
	if (!due)
		return false;
	sgipool_mode_follow(cache, SGIPOOL_MODE_SAMPLE, sample_is_armed);
	return READ_ONCE(cache->heaps[SGIPOOL_GUARDED]);
}

/* Starts a period, and returns the pool allocations in the one that ends. */
static unsigned long sample_new_period(struct sgipool_cache *cache)
{
	unsigned long before = cache->sampler->allocs;

	lockdep_assert_held(&sgipool_registry_lock);
	cache->sampler->allocs = sgipool_pool_allocs(cache);
	cache->sampler->since = jiffies;
	return max_t(long, cache->sampler->allocs - before, 1);
}

static void sample_arm(struct sgipool_cache *cache, unsigned int countdown)
{
	if (!READ_ONCE(sgipool_sample_ms))
		countdown = 0;
	atomic_set(&cache->sampler->countdown, countdown);
	sgipool_mode_follow(cache, SGIPOOL_MODE_SAMPLE, sample_is_armed);
}

static void sample_advance(struct sgipool_cache *cache, unsigned int nr_caches)
{
	unsigned long ms = jiffies_to_msecs(jiffies - cache->sampler->since), allocs, most;
	int left = atomic_read(&cache->sampler->countdown);

	/* The cache has slowed down, so do not wait for all of the countdown. */
	if (left > MIN_COUNTDOWN)
		atomic_cmpxchg(&cache->sampler->countdown, left, DIV_ROUND_UP(left, 2));
	if (left || sgipool_need_guarded_heap(cache))
		return;
	allocs = sample_new_period(cache);
	sgipool_guard_weigh(sgipool_guard_of(cache->heaps[SGIPOOL_GUARDED]), allocs);
	most = min_t(unsigned long, ms, 60 * MSEC_PER_SEC) * 2 * COUNTDOWN_PER_MS / nr_caches;
	most = max(min(allocs, most), MIN_COUNTDOWN);
	if (READ_ONCE(sgipool_samples_like_kfence))
		most = MIN_COUNTDOWN;
	sample_arm(cache, 1 + reciprocal_scale(get_random_u32(), most));
}

/* Takes @sampler off the list, or with NULL the first. Returns it if it was there. */
static struct sgipool_sampler *sample_next_busy(struct sgipool_sampler *sampler)
{
	scoped_guard(raw_spinlock_irqsave, &busy_lock) {
		if (!sampler)
			sampler = list_first_entry_or_null(&busy_caches, typeof(*sampler), link);
		if (!sampler || !sampler->busy)
			return NULL;
		list_del(&sampler->link);
		WRITE_ONCE(sampler->busy, false);
		nr_busy--;
	}
	/* Pairs with the decrement in sgipool_sample_is_due(). */
	smp_mb();
	return sampler;
}

static void sample_tick(struct work_struct *work)
{
	struct sgipool_sampler *sampler;
	unsigned int count = 0;

	guard(mutex)(&sgipool_registry_lock);
	scoped_guard(raw_spinlock_irqsave, &busy_lock) {
		bool crowded = nr_busy > 2 * max(nr_were_busy, SAMPLES_PER_PERIOD);

		count = nr_busy;
		nr_were_busy = count;
		/* This period was meant for far fewer caches, so it goes on. */
		if (crowded) {
			queue_delayed_work_on(sgipool_timer_cpu(), sgipool_wq, &tick,
					      sample_period());
			return;
		}
	}
	/* Those that join meanwhile have started the timer again. */
	for (unsigned int i = 0; i < count && (sampler = sample_next_busy(NULL)); i++) {
		sample_advance(sampler->cache, count);
		cond_resched();
	}
}

/* Makes a cache follow sgipool_sample_ms. It may drop the registry's lock for a while. */
int sgipool_sample_follow(struct sgipool_cache *cache)
{
	bool on = READ_ONCE(sgipool_sample_ms);

	lockdep_assert_held(&sgipool_registry_lock);
	if (!cache->heaps[SGIPOOL_PLAIN] || (!on && !atomic_read(&cache->sampler->countdown)))
		return 0;
	if (on && !READ_ONCE(sgipool_samples_like_kfence) && sgipool_need_guarded_heap(cache))
		return -ENOMEM;
	sample_new_period(cache);
	sample_arm(cache, 1);
	return 0;
}

/* Call after changing sgipool_sample_ms. */
int sgipool_sampling_changed(void)
{
	sgipool_sample_flush();
	return sgipool_for_all_caches(sgipool_sample_follow);
}

int sgipool_sample_init(struct sgipool_cache *cache)
{
	cache->sampler = kzalloc(sizeof(*cache->sampler), GFP_KERNEL);
	if (!cache->sampler)
		return -ENOMEM;
	cache->sampler->cache = cache;
	return 0;
}

void sgipool_sample_exit(struct sgipool_cache *cache)
{
	kfree(cache->sampler);
}

/* For a cache that has left the registry. */
void sgipool_sample_forget(struct sgipool_cache *cache)
{
	guard(mutex)(&sgipool_registry_lock);
	sample_next_busy(cache->sampler);
}

/* Ends the current period now. The caller must not hold the registry's lock. */
void sgipool_sample_flush(void)
{
	flush_delayed_work(&tick);
}
