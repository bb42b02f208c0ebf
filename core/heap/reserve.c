// SPDX-License-Identifier: GPL-2.0
/*
 * A reserve: objects set aside, and handed out only when no other is at hand.
 * Every free tops the reserve up first, so each missing object is matched by a
 * live one. While fewer objects are live than its size, it therefore has one left.
 *
 * It is an array, not a list, because it may hold slab memory, which has no link.
 */
#include "heap.h"

void *sgipool_reserve_take(struct sgipool_reserve *reserve)
{
	scoped_guard(raw_spinlock_irqsave, &reserve->lock) {
		if (reserve->length) {
			WRITE_ONCE(reserve->length, reserve->length - 1);
			WRITE_ONCE(reserve->used, true);
			return xchg(&reserve->objects[reserve->length], NULL);
		}
	}
	return NULL;
}

/* Returns whether the reserve kept @obj. */
bool sgipool_reserve_put(struct sgipool_reserve *reserve, void *obj)
{
	if (sgipool_reserve_is_full(reserve))
		return false;
	scoped_guard(raw_spinlock_irqsave, &reserve->lock) {
		if (reserve->length == reserve->size)
			return false;
		WRITE_ONCE(reserve->objects[reserve->length], obj);
		WRITE_ONCE(reserve->length, reserve->length + 1);
	}
	return true;
}

/* Needs no lock: an object's slot is cleared before the object becomes live. */
bool sgipool_reserve_is_headed_by(struct sgipool_reserve *reserve, const void *obj)
{
	unsigned long length = READ_ONCE(reserve->length);

	return length && READ_ONCE(reserve->objects[length - 1]) == obj;
}

/* Trades the reserve's object number @i for one from the fullest page. */
static void reserve_trade(struct sgipool_heap *heap, unsigned long i)
{
	struct sgipool_reserve *reserve = heap->reserve;
	void *obj = READ_ONCE(reserve->objects[i]);
	struct sgipool_batch batch;

	/* @obj only picks the node. We read it without the lock, so its page may be gone. */
	if (!obj || !sgipool_pages_take(heap->nodes[page_to_nid(virt_to_page(obj))], 1, &batch))
		return;
	obj = sgipool_batch_pop(heap, &batch);
	scoped_guard(raw_spinlock_irqsave, &reserve->lock)
		if (i < reserve->length && sgipool_heap_of(reserve->objects[i]) == heap)
			obj = xchg(&reserve->objects[i], obj);
	sgipool_pages_put_one(obj);
}

/* Frees top the reserve up with whatever they bring, so each object may come to pin a page. */
void sgipool_reserve_repack(struct sgipool_heap *heap)
{
	for (unsigned long i = 0; READ_ONCE(heap->reserve->used) && i < heap->reserve->size; i++) {
		scoped_guard(raw_spinlock, &heap->store.drain_lock)
			reserve_trade(heap, i);
		cond_resched();
	}
}
