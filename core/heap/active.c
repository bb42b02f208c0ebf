// SPDX-License-Identifier: GPL-2.0
/*
 * The heaps that may have idle memory. Ageing and the shrinker visit only these, so a
 * heap that nobody uses costs them nothing, and with none on the list no timer runs.
 *
 * Whoever works on a heap in the background counts as one of its users. A heap with
 * users stays on the list and in existence.
 */
#include <linux/wait_bit.h>

#include "heap.h"

struct workqueue_struct *sgipool_reclaim_wq;
struct delayed_work sgipool_ageing;

/* Protects what follows, and each heap's @touched, @paused, @users and @active. */
static DEFINE_RAW_SPINLOCK(active_lock);
static LIST_HEAD(active_heaps);
static unsigned int nr_active;
static struct list_head *last_scanned = &active_heaps;

/* The CPU for a timer: one that is not isolated, if there is one. Needs preemption off. */
int sgipool_timer_cpu(void)
{
	int cpu = smp_processor_id();

	if (sgipool_cpu_is_isolated(cpu) || !cpu_online(cpu))
		for_each_online_cpu(cpu)
			if (!sgipool_cpu_is_isolated(cpu))
				break;
	return cpu < nr_cpu_ids ? cpu : WORK_CPU_UNBOUND;
}

static void active_arm_timer(void)
{
	if (!delayed_work_pending(&sgipool_ageing) && !list_empty(&active_heaps))
		queue_delayed_work_on(sgipool_timer_cpu(), sgipool_reclaim_wq, &sgipool_ageing,
				      SGIPOOL_AGEING_PERIOD);
}

void sgipool_ageing_rearm(void)
{
	scoped_guard(raw_spinlock_irqsave, &active_lock)
		active_arm_timer();
}

/* Call after leaving idle memory where ageing may not know of any. */
void sgipool_age_later(struct sgipool_heap *heap)
{
	/* Pairs with smp_store_mb() in reclaim_age(): it sees the memory, or we see its store. */
	smp_mb();
	if (likely(READ_ONCE(heap->touched)))
		return;
	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		WRITE_ONCE(heap->touched, true);
		if (list_empty(&heap->active)) {
			list_add_tail(&heap->active, &active_heaps);
			WRITE_ONCE(nr_active, nr_active + 1);
			active_arm_timer();
		}
	}
}

unsigned int sgipool_active_count(void)
{
	return READ_ONCE(nr_active);
}

static void active_remove(struct sgipool_heap *heap)
{
	if (last_scanned == &heap->active)
		last_scanned = heap->active.prev;
	WRITE_ONCE(nr_active, nr_active - !list_empty(&heap->active));
	list_del_init(&heap->active);
}

/* The first heap after @link that is not paused, with the caller as a user. */
static struct sgipool_heap *active_get_after(struct list_head *link)
{
	struct sgipool_heap *heap;

	while ((link = link->next) != &active_heaps) {
		heap = list_entry(link, struct sgipool_heap, active);
		if (!heap->paused) {
			heap->users++;
			return heap;
		}
	}
	return NULL;
}

/* Ends the caller's use of @heap, and returns the next one's if @advance is set. */
static struct sgipool_heap *active_put(struct sgipool_heap *heap, bool advance, bool retire)
{
	struct sgipool_heap *next = NULL;
	bool awaited = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		if (advance)
			next = active_get_after(heap ? &heap->active : &active_heaps);
		if (heap && !--heap->users) {
			awaited = heap->paused;
			if (retire && !READ_ONCE(heap->touched))
				active_remove(heap);
		}
	}
	/* The waiter tests its condition under the lock, which is barrier enough. */
	if (awaited)
		wake_up_var(heap);
	return next;
}

/* Steps from @prev, or with NULL to the first. To @retire takes an untouched @prev off the list. */
struct sgipool_heap *sgipool_active_next(struct sgipool_heap *prev, bool retire)
{
	return active_put(prev, true, retire);
}

/* Gives each active heap in turn, or NULL if there is none. sgipool_heap_put() must follow. */
struct sgipool_heap *sgipool_active_rotate(void)
{
	struct sgipool_heap *heap = NULL;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		heap = active_get_after(last_scanned) ?: active_get_after(&active_heaps);
		if (heap)
			last_scanned = &heap->active;
	}
	return heap;
}

/* Returns false if the heap is paused. */
bool sgipool_heap_get(struct sgipool_heap *heap)
{
	bool running = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		running = !heap->paused;
		heap->users += running;
	}
	return running;
}

void sgipool_heap_put(struct sgipool_heap *heap)
{
	active_put(heap, false, false);
}

static bool active_try_pause(struct sgipool_heap *heap)
{
	bool unused = false;

	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		heap->paused = true;
		unused = !heap->users;
	}
	return unused;
}

/* Waits for all background work on a heap, and keeps more from starting. */
void sgipool_heap_pause(struct sgipool_heap *heap)
{
	wait_var_event(heap, active_try_pause(heap));
}

/* A @dying heap leaves the list instead. */
void sgipool_heap_resume(struct sgipool_heap *heap, bool dying)
{
	scoped_guard(raw_spinlock_irqsave, &active_lock) {
		if (dying)
			active_remove(heap);
		else
			heap->paused = false;
	}
}
