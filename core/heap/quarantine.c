// SPDX-License-Identifier: GPL-2.0
/*
 * A guarded heap's freed objects wait here before the tiers may reuse them, so
 * that a late write or a second free still finds them free. An object leaves
 * after SGIPOOL_QUARANTINE later frees, by ageing, or when the heap is shrunk.
 */
#include "heap.h"

/* Takes out the oldest object, if it entered before number @end. */
static void *quarantine_take(struct sgipool_quarantine *q, unsigned long end)
{
	lockdep_assert_held(&q->lock);
	if ((long)(end - q->left) <= 0)
		return NULL;
	return q->objects[q->left++ % SGIPOOL_QUARANTINE];
}

/* Takes @obj in, and returns the one that this pushes out, if any. */
void *sgipool_quarantine_swap(struct sgipool_heap *heap, void *obj)
{
	struct sgipool_quarantine *q = heap->quarantine;
	void *oldest = NULL;

	scoped_guard(raw_spinlock_irqsave, &q->lock) {
		oldest = quarantine_take(q, q->entered + 1 - SGIPOOL_QUARANTINE);
		q->objects[q->entered++ % SGIPOOL_QUARANTINE] = obj;
	}
	sgipool_age_later(&heap->store);
	return oldest;
}

unsigned int sgipool_quarantine_length(struct sgipool_heap *heap)
{
	struct sgipool_quarantine *q = heap->quarantine;

	if (!q)
		return 0;
	return clamp_t(long, sgipool_peek(q->entered) - sgipool_peek(q->left), 0,
		       SGIPOOL_QUARANTINE);
}

/* Returns to their pages all objects, or only those that were here at the last call. */
void sgipool_quarantine_drain(struct sgipool_heap *heap, bool only_aged)
{
	struct sgipool_quarantine *q = heap->quarantine;
	unsigned long end;
	void *obj = NULL;

	if (!q)
		return;
	scoped_guard(raw_spinlock_irqsave, &q->lock) {
		end = only_aged ? q->aged : q->entered;
		q->aged = q->entered;
	}
	do {
		scoped_guard(raw_spinlock, &heap->store.drain_lock) {
			scoped_guard(raw_spinlock_irqsave, &q->lock)
				obj = quarantine_take(q, end);
			if (obj)
				sgipool_pages_put_one(obj);
		}
	} while (obj);
}
