// SPDX-License-Identifier: GPL-2.0
/*
 * A guarded heap's freed objects wait here before the tiers may reuse them, so
 * that a late write or a second free still finds them free. An object leaves
 * after SGIPOOL_QUARANTINE later frees, by ageing, or when the heap is shrunk.
 */
#include "heap.h"

/* Adds @obj, and returns what that pushes out. With no @obj, takes out one older than @end. */
static void *quarantine_shift(struct sgipool_quarantine *q, unsigned long end, void *obj)
{
	void *oldest = NULL;

	scoped_guard(raw_spinlock_irqsave, &q->lock) {
		if (obj ? q->entered - q->left == SGIPOOL_QUARANTINE : (long)(end - q->left) > 0)
			oldest = q->objects[q->left++ % SGIPOOL_QUARANTINE];
		if (obj)
			q->objects[q->entered++ % SGIPOOL_QUARANTINE] = obj;
	}
	return oldest;
}

/* Takes @obj in, and returns the one that this pushes out, if any. */
void *sgipool_quarantine_swap(struct sgipool_heap *heap, void *obj)
{
	obj = quarantine_shift(heap->quarantine, 0, obj);
	sgipool_age_later(&heap->store);
	return obj;
}

unsigned int sgipool_quarantine_length(struct sgipool_heap *heap)
{
	struct sgipool_quarantine *q = heap->quarantine;
	long length = q ? sgipool_peek(q->entered) - sgipool_peek(q->left) : 0;

	return clamp_t(long, length, 0, SGIPOOL_QUARANTINE);
}

/* Returns to their pages all objects, or only those that were here at the last call. */
void sgipool_quarantine_drain(struct sgipool_heap *heap, bool only_aged)
{
	struct sgipool_quarantine *q = heap->quarantine;
	unsigned long end;
	void *obj;

	if (!q)
		return;
	scoped_guard(raw_spinlock_irqsave, &q->lock) {
		end = only_aged ? q->aged : q->entered;
		q->aged = q->entered;
	}
	do {
		scoped_guard(raw_spinlock, &heap->store.drain_lock) {
			obj = quarantine_shift(q, end, NULL);
			if (obj)
				sgipool_pages_put_one(obj);
		}
	} while (obj);
}
