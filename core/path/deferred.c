// SPDX-License-Identifier: GPL-2.0
/* See deferred.h. */
#include "deferred.h"

void sgipool_deferred_init(struct sgipool_deferred *list)
{
	*list = (struct sgipool_deferred){ .head = __SGIPOOL_END };
	raw_spin_lock_init(&list->lock);
}

void sgipool_deferred_add(struct sgipool_deferred *list, void *entry)
{
	void *first = READ_ONCE(list->head);

	atomic_long_inc(&list->length);
	do {
		sgipool_set_next(sgipool_heap_of(entry), entry, first);
	} while (!try_cmpxchg(&list->head, &first, entry));
}

/* What follows @entry, or NULL. It may be of any node, and of either of the cache's heaps. */
static void *deferred_next(void *entry)
{
	struct sgipool_heap *heap = sgipool_heap_of(entry);
	void *next = sgipool_read_link(heap, entry);

	if (next == __SGIPOOL_END)
		return next;
	if (!IS_ALIGNED((unsigned long)next, __SGIPOOL_GRAIN) || !virt_addr_valid(next) ||
	    !sgipool_is_pool_page(virt_to_page(next)) ||
	    sgipool_heap_of(next)->cache != heap->cache)
		return NULL;
	return next;
}

/* Unlinks the first entry. If its link is damaged, it unlinks all, and sets *@damaged. */
static void *deferred_unlink(struct sgipool_deferred *list, bool *damaged)
{
	void *entry, *next;

	/* With one taker at a time, an entry cannot leave the list and come back meanwhile. */
	lockdep_assert_held(&list->lock);
	entry = READ_ONCE(list->head);
	do {
		if (__sgipool_is_end(entry))
			return NULL;
		next = deferred_next(entry);
		*damaged = !next;
		if (*damaged)
			next = __SGIPOOL_END;
	} while (!try_cmpxchg(&list->head, &entry, next));
	return entry;
}

void *sgipool_deferred_take(struct sgipool_deferred *list)
{
	struct sgipool_heap *heap;
	bool damaged = false;
	void *entry = NULL;

	if (sgipool_deferred_is_empty(list))
		return NULL;
	scoped_guard(raw_spinlock_irqsave, &list->lock)
		entry = deferred_unlink(list, &damaged);
	if (!entry)
		return NULL;
	heap = sgipool_heap_of(entry);
	if (damaged) {
		/* How many are lost shows only once nobody adds any. */
		sgipool_give_up(heap, entry, 0);
		sgipool_report_damage(heap);
		return NULL;
	}
	atomic_long_dec(&list->length);
	__sgipool_link(entry, heap->layout.link_offset)->link = 0;
	return entry;
}
