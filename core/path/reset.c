// SPDX-License-Identifier: GPL-2.0
/*
 * Freeing every object of a cache at once. First all free objects go back to their blocks, so
 * that the live ones are just those on no block's list. Only a cache that must do something
 * for each of them then looks at any. At last each block gets a new list of all its objects.
 */
#include <linux/debug_locks.h>

#include "limit.h"
#include "nolock.h"
#include "rcu.h"
#include "reserve.h"
#include "spine.h"

struct reset {
	struct sgipool_cache *cache;
	unsigned long mode;
	unsigned long caller;
	void (*dtor)(void *obj);
};

static void *reset_object(struct sgipool_heap *heap, void *entry)
{
	if (heap->quarantine)
		return sgipool_guard_object(entry);
	return entry;
}

static void reset_count(struct sgipool_heap *heap, void *entry, void *count)
{
	++*(unsigned long *)count;
}

/* A free object whose link is damaged, and that no list leads to, looks like a live one. */
static bool reset_knows_the_live(struct sgipool_cache *cache, struct sgipool_heap **heaps,
				 int count)
{
	unsigned long seem_live = 0;
	long lost = 0;

	for (int i = 0; i < count; i++)
		lost += atomic_long_read(&heaps[i]->lost);
	if (!lost)
		return true;
	for (int i = 0; i < count; i++)
		sgipool_sweep_live(heaps[i], reset_count, &seem_live);
	if (seem_live <= sgipool_live(cache))
		return true;
	sgipool_report(SGIPOOL_CORRUPT_LIST, cache->name,
		       "several free objects are damaged, so this reset runs no destructor");
	return false;
}

static void reset_destruct(struct sgipool_heap *heap, void *entry, void *data)
{
	struct reset *reset = data;

	reset->dtor(reset_object(heap, entry));
}

/* What a free does to an object. Its client has not put it back into its first state. */
static void reset_retire(struct sgipool_heap *heap, void *entry, void *data)
{
	struct reset *reset = data;
	struct sgipool_cache *cache = reset->cache;
	void *obj = reset_object(heap, entry);

	debug_check_no_locks_freed(obj, cache->entry.size);
	if (reset->mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(cache, obj, reset->caller, false);
	if (reset->mode & SGIPOOL_MODE_WATCH)
		sgipool_watch_free(obj);
	if (cache->args.init_once)
		cache->args.init_once(obj);
	if (heap->quarantine)
		sgipool_guard_free(obj, NULL, reset->caller, false);
	else
		memset(obj, 0, cache->wipe_size);
}

/*
 * How many entries of @heap are to stay: enough for the reserve and the stash. A guarded heap
 * leaves all its pages to ageing, so that a late free can be checked meanwhile.
 */
static long reset_keeps(struct sgipool_cache *cache, struct sgipool_heap *heap)
{
	long keep = cache->args.reserve;

	if (heap->quarantine)
		return LONG_MAX;
	if (cache->nolock)
		keep += atomic_read(&cache->entry.stash_room);
	return keep;
}

/* Fills the reserve and the stash from a heap's blocks. */
static void reset_set_aside(struct sgipool_cache *cache, struct sgipool_heap *heap)
{
	struct sgipool_batch batch;
	void *obj;
	int nid;

	for_each_node(nid) {
		while (sgipool_pages_take(heap->nodes[nid], 1, &batch)) {
			obj = sgipool_batch_pop(heap, &batch);
			if (!sgipool_reserve_put(cache, obj) && !sgipool_nolock_stash(cache, obj)) {
				sgipool_pages_put_one(obj);
				return;
			}
			cond_resched();
		}
	}
}

/* Returns how many objects were live. The @heaps are paused, and the one in use is first. */
static unsigned long reset_heaps(struct reset *reset, struct sgipool_heap **heaps, int count)
{
	struct sgipool_cache *cache = reset->cache;
	bool retire = (reset->mode & (SGIPOOL_MODE_TRACE | SGIPOOL_MODE_WATCH)) ||
		      cache->wipe_size || cache->args.init_once || IS_ENABLED(CONFIG_LOCKDEP);
	unsigned long freed = 0;

	/* A destructor may read other objects, so all of them run before any is freed. */
	if (reset->dtor && reset_knows_the_live(cache, heaps, count))
		for (int i = 0; i < count; i++)
			sgipool_sweep_live(heaps[i], reset_destruct, reset);
	for (int i = 0; i < count; i++) {
		if (retire || heaps[i]->quarantine)
			sgipool_sweep_live(heaps[i], reset_retire, reset);
		freed += sgipool_sweep_free(heaps[i], reset_keeps(cache, heaps[i]));
		reset_set_aside(cache, heaps[i]);
	}
	return freed;
}

static bool reset_is_allowed(struct sgipool_cache *cache)
{
	const char *fault = NULL;

	if (sgipool_mode(cache) & SGIPOOL_MODE_DEAD)
		fault = "has been destroyed";
	else if (!(cache->args.flags & SGIPOOL_RESETTABLE))
		fault = "lacks SGIPOOL_RESETTABLE";
	if (fault)
		sgipool_report(SGIPOOL_WRONG_CALL, cache->name, "it %s; ignored", fault);
	return !fault;
}

void __sgipool_cache_reset(struct sgipool_cache *cache)
{
	struct reset reset = { .cache = cache, .caller = _RET_IP_ };
	struct sgipool_heap *heaps[SGIPOOL_NR_HEAPS], *heap;
	unsigned long freed;
	int count = 0;

	might_sleep();
	if (!cache || !__sgipool_accept(cache) || !reset_is_allowed(cache))
		return;
	/* Destructors may queue more. */
	while (sgipool_rcu_pending(cache))
		sgipool_rcu_flush(cache);
	sgipool_nolock_pause(cache);
	reset.dtor = READ_ONCE(cache->rcu->dtor);
	reset.mode = sgipool_mode(cache);
	/* A guarded heap that is added after this has no objects. */
	sgipool_for_each_heap(heap, cache) {
		sgipool_store_pause(&heap->store);
		heaps[count++] = heap;
	}
	if (reset.mode & SGIPOOL_MODE_GUARD)
		swap(heaps[SGIPOOL_PLAIN], heaps[SGIPOOL_GUARDED]);
	sgipool_reserve_empty(cache);
	for (int i = 0; i < count; i++)
		sgipool_heap_gather(heaps[i]);

	freed = reset_heaps(&reset, heaps, count);

	for (int i = 0; i < count; i++) {
		if (!heaps[i]->quarantine)
			sgipool_heap_release(heaps[i]);
		sgipool_store_resume(&heaps[i]->store);
		sgipool_age_later(&heaps[i]->store);
	}
	sgipool_nolock_resume(cache);
	sgipool_discharge(cache, freed);
	sgipool_reserve_follow(cache);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_reset);
