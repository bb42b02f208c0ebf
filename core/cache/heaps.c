// SPDX-License-Identifier: GPL-2.0
/*
 * A cache's heaps, and the switches that say which one new objects come from: guard, and
 * sampling. Objects that are live stay as they are. A guarded heap, once added, stays too.
 */
#include "cache.h"

/* Whether the front end has been guarded ever since it started. */
bool sgipool_front_always_guarded;

/* Keeps two switches from each giving a cache a guarded heap. Comes before the registry's lock. */
static DEFINE_MUTEX(adding_lock);

static void heaps_report_damage(struct sgipool_heap *heap, void *obj)
{
	sgipool_report(SGIPOOL_CORRUPT_LIST, heap->cache->name,
		       "%p was written at offset %u while free; the rest of its list is given up",
		       obj, heap->layout.link_offset);
}

/* Waits for memory, so the caller must not hold the registry's lock. */
int sgipool_add_heap(struct sgipool_cache *cache, bool guarded)
{
	struct sgipool_layout layout = {
		.ctor = cache->args.init_once, .damaged = heaps_report_damage
	};
	unsigned int size = cache->entry.size, align = cache->args.align;
	struct sgipool_guard *guard;
	struct sgipool_heap *heap;

	/* An object whose state must survive a free has its link behind it. */
	layout.link_offset = cache->wipe_size ? __sgipool_link_offset(size) : ALIGN(size, sizeof(long));
	layout.stride = ALIGN(max_t(unsigned int, size, layout.link_offset + sizeof(long)), align);
	layout.pitch = layout.stride;
	layout.reclaimable = cache->args.flags & SGIPOOL_RECLAIMABLE;
	layout.typesafe = sgipool_is_typesafe(cache);
	sgipool_layout_choose_order(&layout);
	guard = guarded ? sgipool_guard_create(cache->name, size, align, &layout) : NULL;
	if (guarded && !guard)
		return -ENOMEM;
	heap = sgipool_heap_create(&layout, &cache->reserve, guard ? &guard->quarantine : NULL);
	if (!heap) {
		sgipool_guard_destroy(guard);
		return -ENOMEM;
	}
	heap->cache = cache;
	heap->guard = guard;
	scoped_guard(mutex, &sgipool_registry_lock)
		sgipool_mode_add_heap(cache, heap);
	return 0;
}

void sgipool_free_heaps(struct sgipool_cache *cache)
{
	for (int i = 0; i < SGIPOOL_NR_HEAPS; i++) {
		struct sgipool_heap *heap = cache->heaps[i];
		struct sgipool_guard *guard = heap ? heap->guard : NULL;

		if (heap)
			sgipool_heap_destroy(heap);
		sgipool_guard_destroy(guard);
		cache->heaps[i] = NULL;
	}
}

/* Needs the registry's lock, and may drop it for a while. A cache with a user stays listed. */
int sgipool_need_guarded_heap(struct sgipool_cache *cache)
{
	int err = 0;

	if (!cache->heaps[SGIPOOL_PLAIN] || cache->heaps[SGIPOOL_GUARDED])
		return 0;
	sgipool_cache_get(cache);
	mutex_unlock(&sgipool_registry_lock);
	scoped_guard(mutex, &adding_lock)
		err = cache->heaps[SGIPOOL_GUARDED] ? 0 : sgipool_add_heap(cache, true);
	mutex_lock(&sgipool_registry_lock);
	sgipool_cache_put(cache);
	return err;
}

/*
 * To be turned @on, a pooled cache must have its guarded heap. A registered cache needs the
 * registry's lock. sgipool_stray_update() must follow, outside it.
 */
void sgipool_cache_set_guard(struct sgipool_cache *cache, bool on)
{
	struct sgipool_ledger_entry one;

	sgipool_assert(!on || !cache->heaps[SGIPOOL_PLAIN] || cache->heaps[SGIPOOL_GUARDED]);
	if (on == cache->guard || sgipool_is_rack_only(cache))
		return;
	if (!on && sgipool_is_front(cache))
		WRITE_ONCE(sgipool_front_always_guarded, false);
	/* Without guard, an array could be freed in a way that leaves it listed. */
	if (cache == sgipool_front) {
		smp_wmb(); /* pairs with smp_rmb() in array_unmark() */
		sgipool_ledger_clear(&sgipool_arrays, &one);
	}
	atomic_add(on ? 1 : -1, &sgipool_guarded_caches);
	smp_store_release(&cache->guard, on); /* pairs with mode_of()'s acquire */
	sgipool_mode_update(cache);
	sgipool_nolock_follow_guard(cache);
}

/* The front end takes its classes along. Either all of them change, or none. */
static int heaps_switch(struct sgipool_cache *cache, bool on)
{
	int classes = cache == sgipool_front ? __SGIPOOL_CLASSES : 0;
	int err = on ? sgipool_need_guarded_heap(cache) : 0;

	for (int i = 0; on && !err && i < classes; i++)
		err = sgipool_need_guarded_heap(sgipool_classes[i]);
	if (err)
		return err;
	sgipool_cache_set_guard(cache, on);
	for (int i = 0; i < classes; i++)
		sgipool_cache_set_guard(sgipool_classes[i], on);
	return 0;
}

/* Guards the cache called @name, or stops that. */
int sgipool_guard_by_name(const char *name, bool on)
{
	int err = -ENOENT;

	scoped_guard(mutex, &sgipool_registry_lock) {
		struct sgipool_cache *cache = sgipool_lookup(name);

		if (cache && sgipool_is_rack_only(cache))
			err = -EOPNOTSUPP;
		else if (cache)
			err = heaps_switch(cache, on);
	}
	sgipool_stray_update();
	return err;
}

int sgipool_guard_follow(struct sgipool_cache *cache)
{
	bool on = sgipool_wants_guard(cache);

	if (on && sgipool_need_guarded_heap(cache))
		return -ENOMEM;
	/* While the lock was dropped, guard may have been turned off for all. */
	sgipool_cache_set_guard(cache, on && sgipool_wants_guard(cache));
	return 0;
}

/* Goes on after an error, so that as many caches as possible follow. */
int sgipool_for_all_caches(int (*follow)(struct sgipool_cache *cache))
{
	struct sgipool_cache *cache;
	int err = 0;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		err = follow(cache) ?: err;
		cond_resched();
	}
	return err;
}

/* Call after changing sgipool_guard_all. */
int sgipool_guard_changed(void)
{
	int err = sgipool_for_all_caches(sgipool_guard_follow);

	sgipool_stray_update();
	return err;
}

/* Call before a new module runs: its code may lie where another's did. */
void sgipool_forget_callers(void)
{
	struct sgipool_cache *cache;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link)
		if (cache->heaps[SGIPOOL_GUARDED])
			sgipool_holders_forget_callers(cache->heaps[SGIPOOL_GUARDED]->guard);
}
