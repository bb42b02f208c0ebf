// SPDX-License-Identifier: GPL-2.0
/*
 * The stores that may have idle memory. Ageing and the shrinker visit only these, so a
 * store that nobody uses costs them nothing, and with none on the list no timer runs.
 *
 * A quiet store has only a few objects on its CPUs. To drain those after each rare call would
 * cost far more than the call. So it waits on a second list, and becomes active only once a
 * minute, when its memory grows, or when the kernel is short of it.
 *
 * Whoever works on a store in the background counts as one of its users. A store with
 * users stays on the list and in existence.
 */
#include <linux/wait_bit.h>

#include "store.h"

#define QUIET_PERIOD	(60 * HZ)

struct workqueue_struct *sgipool_reclaim_wq;
struct delayed_work sgipool_ageing;

/* Protects what follows, and each store's members that belong to this file. */
static DEFINE_RAW_SPINLOCK(active_lock);
static LIST_HEAD(active_stores);
static LIST_HEAD(quiet_stores);
static unsigned int nr_stores[SGIPOOL_ACTIVE + 1];	/* of each activity but idle */
static struct list_head *last_scanned = &active_stores;

unsigned int sgipool_count_stores(enum sgipool_activity activity)
{
	return READ_ONCE(nr_stores[activity]);
}

/* The CPU for a timer: one that is not isolated, if there is one. */
int sgipool_timer_cpu(void)
{
	int cpu = smp_processor_id();

	lockdep_assert_preemption_disabled();
	if (cpu_online(cpu) && !sgipool_cpu_is_isolated(cpu))
		return cpu;
	for_each_online_cpu(cpu)
		if (!sgipool_cpu_is_isolated(cpu))
			return cpu;
	return cpumask_first(cpu_online_mask);
}

static void active_end_quiet(struct work_struct *unused)
{
	sgipool_activate_quiet(UINT_MAX);
}

static DECLARE_DELAYED_WORK(quiet_end, active_end_quiet);

static void active_set_timers(struct irq_work *unused)
{
	guard(preempt)();
	if (!sgipool_count_stores(SGIPOOL_QUIET) && delayed_work_pending(&quiet_end))
		cancel_delayed_work(&quiet_end);
	/*
	 * Count again, since a store that has just become quiet may rely on the cancelled timer.
	 * The barrier at the end of a cancel pairs with smp_mb() in sgipool_ageing_arm().
	 */
	if (sgipool_count_stores(SGIPOOL_QUIET))
		queue_delayed_work_on(sgipool_timer_cpu(), sgipool_reclaim_wq, &quiet_end,
				      QUIET_PERIOD);
	if (sgipool_count_stores(SGIPOOL_ACTIVE))
		queue_delayed_work_on(sgipool_timer_cpu(), sgipool_reclaim_wq, &sgipool_ageing,
				      SGIPOOL_AGEING_PERIOD);
}

static struct irq_work timer_starter = IRQ_WORK_INIT_HARD(active_set_timers);

/* Starts the timers that are needed. With no quiet store, this or ageing stops the slow one. */
void sgipool_ageing_arm(void)
{
	/* Pairs with the barrier before the work runs: it sees our store, or we see that it ran. */
	smp_mb();
	if (!delayed_work_pending(&sgipool_ageing) ||
	    (sgipool_count_stores(SGIPOOL_QUIET) && !delayed_work_pending(&quiet_end)))
		sgipool_run_unlocked(&timer_starter);
}

void sgipool_ageing_stop(void)
{
	irq_work_sync(&timer_starter);
	cancel_delayed_work_sync(&sgipool_ageing);
	cancel_delayed_work_sync(&quiet_end);
}

/* Moves a store to the list for its new @activity. */
static void active_set(struct sgipool_store *store, enum sgipool_activity activity)
{
	lockdep_assert_held(&active_lock);
	if (store->activity == activity)
		return;
	if (last_scanned == &store->active)
		last_scanned = store->active.prev;
	list_del_init(&store->active);
	/* At the head, so that one run of ageing cannot both park a gate and drain it. */
	if (activity == SGIPOOL_ACTIVE)
		list_add(&store->active, &active_stores);
	else if (activity == SGIPOOL_QUIET)
		list_add_tail(&store->active, &quiet_stores);
	else
		WRITE_ONCE(store->was_idle, true);
	if (store->activity != SGIPOOL_IDLE)
		WRITE_ONCE(nr_stores[store->activity], nr_stores[store->activity] - 1);
	if (activity != SGIPOOL_IDLE)
		WRITE_ONCE(nr_stores[activity], nr_stores[activity] + 1);
	WRITE_ONCE(store->activity, activity);
}

/* Call after leaving idle memory where ageing may not know of any. */
void sgipool_age_later(struct sgipool_store *store)
{
	/* Pairs with smp_store_mb() in reclaim_age(): it sees the memory, or we see its store. */
	smp_mb();
	if (likely(READ_ONCE(store->touched)))
		return;
	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		WRITE_ONCE(store->touched, true);
		active_set(store, SGIPOOL_ACTIVE);
	}
	sgipool_ageing_arm();
}

/* Makes so many of the quiet stores active, those that have been quiet longest. */
void sgipool_activate_quiet(unsigned int count)
{
	struct sgipool_store *store;

	count = min(count, sgipool_count_stores(SGIPOOL_QUIET));
	if (!count)
		return;
	while (count--) {
		scoped_guard(raw_spinlock_irqsave, &active_lock) {
			store = list_first_entry_or_null(&quiet_stores, typeof(*store), active);
			if (store)
				active_set(store, SGIPOOL_ACTIVE);
		}
	}
	sgipool_ageing_arm();
}

/* The first store after @link that is not paused, with the caller as a user. */
static struct sgipool_store *active_get_after(struct list_head *link)
{
	struct sgipool_store *store;

	while ((link = link->next) != &active_stores) {
		store = list_entry(link, struct sgipool_store, active);
		if (!store->paused) {
			store->users++;
			return store;
		}
	}
	return NULL;
}

/* Ends one use, and returns whether somebody waits for that. */
static bool active_release(struct sgipool_store *store)
{
	lockdep_assert_held(&active_lock);
	store->users--;
	return !store->users && store->paused;
}

/* Steps from @prev, or with NULL to the first. An untouched @prev gets a new @activity. */
struct sgipool_store *sgipool_active_next(struct sgipool_store *prev,
					  enum sgipool_activity activity)
{
	struct sgipool_store *next = NULL;
	bool awaited = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		if (!prev)
			return active_get_after(&active_stores);
		next = active_get_after(&prev->active);
		awaited = active_release(prev);
		if (!prev->users && !READ_ONCE(prev->touched))
			active_set(prev, activity);
	}
	/* The waiter tests its condition under the lock, which is barrier enough. */
	if (awaited)
		wake_up_var(prev);
	return next;
}

/* Gives each active store in turn, or NULL if there is none. sgipool_store_put() must follow. */
struct sgipool_store *sgipool_active_rotate(void)
{
	struct sgipool_store *store = NULL;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		store = active_get_after(last_scanned);
		if (!store)
			store = active_get_after(&active_stores);
		if (store)
			last_scanned = &store->active;
	}
	return store;
}

/* Returns false if the store is paused. */
bool sgipool_store_get(struct sgipool_store *store)
{
	bool running = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		running = !store->paused;
		store->users += running;
	}
	return running;
}

void sgipool_store_put(struct sgipool_store *store)
{
	bool awaited = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock)
		awaited = active_release(store);
	if (awaited)
		wake_up_var(store);
}

static bool active_try_pause(struct sgipool_store *store)
{
	bool unused = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		store->paused = true;
		unused = !store->users;
	}
	return unused;
}

/* Waits for all background work on a store, and keeps more from starting. */
void sgipool_store_pause(struct sgipool_store *store)
{
	wait_var_event(store, active_try_pause(store));
}

void sgipool_store_resume(struct sgipool_store *store)
{
	scoped_guard(raw_spinlock_irqsave, &active_lock)
		store->paused = false;
}

/* For a paused store that is about to be freed. */
void sgipool_store_remove(struct sgipool_store *store)
{
	scoped_guard(raw_spinlock_irqsave, &active_lock)
		active_set(store, SGIPOOL_IDLE);
	/* It may have been the last quiet one. */
	sgipool_ageing_arm();
}
