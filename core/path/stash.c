// SPDX-License-Identifier: GPL-2.0
/* See stash.h. */
#include "../cache/slab.h"
#include "stash.h"

/*
 * Whether @count more objects leave others some memory. Our own allocations would fail in time,
 * but the next task's would start the OOM killer.
 */
bool sgipool_can_set_aside(struct sgipool_cache *cache, unsigned long count)
{
	struct sgipool_heap *heap = sgipool_heap_for(cache, sgipool_mode(cache));
	size_t each = ALIGN(cache->entry.size, cache->args.align), pages;

	if (heap)
		each = (PAGE_SIZE << heap->layout.order) / sgipool_per_block(&heap->layout);
	pages = size_mul(count, each + sizeof(void *)) / PAGE_SIZE;
	return pages < SZ_1M / PAGE_SIZE || pages + pages / 8 < sgipool_pages_available();
}

/* Even if this fails, the stash can be emptied, and sgipool_stash_exit() can follow. */
int sgipool_stash_init(struct sgipool_stash *stash, unsigned long size, atomic_t *room)
{
	*stash = (struct sgipool_stash){ .room = room };
	if (size < INT_MAX)
		stash->slots = kvcalloc(size, sizeof(*stash->slots), SGIPOOL_GFP_STASH);
	if (!stash->slots)
		return -ENOMEM;
	stash->size = size;
	atomic_set(room, size);
	return 0;
}

void sgipool_stash_exit(struct sgipool_stash *stash)
{
	sgipool_assert(!atomic_read(&stash->length));
	kvfree(stash->slots);
}

void *sgipool_stash_take(struct sgipool_stash *stash)
{
	int i = atomic_dec_if_positive(&stash->length);
	void *entry;

	if (i < 0)
		return NULL;
	for (;; i = (i + stash->size - 1) % stash->size) {
		if (!READ_ONCE(stash->slots[i]))
			continue;
		entry = xchg(&stash->slots[i], NULL);
		if (entry)
			break;
	}
	atomic_inc(stash->room);
	return entry;
}

/* Returns whether the stash kept @entry. */
bool sgipool_stash_put(struct sgipool_stash *stash, void *entry)
{
	int room = atomic_dec_if_positive(stash->room);
	unsigned int i = stash->size - 1 - room;

	if (room < 0)
		return false;
	while (READ_ONCE(stash->slots[i]) || cmpxchg(&stash->slots[i], NULL, entry))
		i = (i + 1) % stash->size;
	atomic_inc(&stash->length);
	return true;
}

/* Whether @entry is what was put last. An object's slot is cleared before it becomes live. */
bool sgipool_stash_is_headed_by(struct sgipool_stash *stash, const void *entry)
{
	int length = atomic_read(&stash->length);

	return length && READ_ONCE(stash->slots[length - 1]) == entry;
}

static void stash_give_back(void *entry)
{
	if (sgipool_is_marked(entry))
		sgipool_pages_put_one(entry);
	else
		sgipool_slab_free(entry);
}

void sgipool_stash_empty(struct sgipool_stash *stash)
{
	void *entry;

	while ((entry = sgipool_stash_take(stash))) {
		stash_give_back(entry);
		cond_resched();
	}
}

/*
 * Replaces each entry from slot @first on for which @offer gives a new one. No slot is empty
 * meanwhile. The @old entry may be live by the time that @offer sees it, or gone.
 */
void sgipool_stash_trade(struct sgipool_stash *stash, unsigned int first,
			 void *(*offer)(void *old, void *data), void *data)
{
	for (unsigned int i = first; i < stash->size; i++) {
		void *old = READ_ONCE(stash->slots[i]), *new = NULL;

		if (old)
			new = offer(old, data);
		if (new && cmpxchg(&stash->slots[i], old, new) == old)
			stash_give_back(old);
		else if (new)
			stash_give_back(new);
		cond_resched();
	}
}
