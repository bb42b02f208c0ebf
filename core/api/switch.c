// SPDX-License-Identifier: GPL-2.0
/*
 * Switching guard on and off. That changes where new objects come from, and live ones stay as they
 * are. A guarded heap, once added, stays too.
 */
#include "../path/nolock.h"
#include "api.h"

bool sgipool_guard_all __read_mostly;

/* Whether the front end has been guarded ever since it started. */
bool sgipool_front_always_guarded;

bool sgipool_wants_guard(const struct sgipool_cache *cache)
{
	return READ_ONCE(sgipool_guard_all) || (cache->args.flags & SGIPOOL_GUARD);
}

/*
 * To be turned @on, a pooled cache must have its guarded heap. A registered cache needs the
 * registry's lock. sgipool_stray_update() must follow, outside it.
 */
void sgipool_cache_set_guard(struct sgipool_cache *cache, bool on)
{
	struct sgipool_ledger_entry one;

	lockdep_assert(hlist_unhashed(&cache->by_name) || lockdep_is_held(&sgipool_registry_lock));
	sgipool_assert(!on || !cache->heaps[SGIPOOL_PLAIN] || cache->heaps[SGIPOOL_GUARDED]);
	if (on == !!(sgipool_mode(cache) & SGIPOOL_MODE_GUARD) || sgipool_is_rack_only(cache))
		return;
	if (!on && sgipool_is_front(cache))
		WRITE_ONCE(sgipool_front_always_guarded, false);
	/* Without guard, an array could be freed in a way that leaves it listed. */
	if (cache == sgipool_front) {
		smp_wmb(); /* pairs with smp_rmb() in array_unmark() */
		sgipool_ledger_clear(&sgipool_arrays, &one);
	}
	if (on)
		atomic_inc(&sgipool_guarded_caches);
	else
		atomic_dec(&sgipool_guarded_caches);
	sgipool_mode_set(cache, SGIPOOL_MODE_GUARD, on);
	sgipool_nolock_follow_guard(cache);
}

/* The front end takes its classes along. Either all of them change, or none. */
static int switch_cache(struct sgipool_cache *cache, bool on)
{
	int classes = 0;

	if (cache == sgipool_front)
		classes = __SGIPOOL_CLASSES;
	if (on && sgipool_need_guarded_heap(cache))
		return -ENOMEM;
	for (int i = 0; i < classes; i++)
		if (on && sgipool_need_guarded_heap(sgipool_classes[i]))
			return -ENOMEM;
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
			err = switch_cache(cache, on);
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
	list_for_each_entry(cache, &sgipool_registry, link) {
		struct sgipool_heap *heap = cache->heaps[SGIPOOL_GUARDED];

		if (heap)
			sgipool_holders_forget_callers(sgipool_guard_of(heap));
	}
}
