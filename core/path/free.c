// SPDX-License-Identifier: GPL-2.0
/*
 * The spine of a free, which is the last function here, and its steps. The page says what the
 * memory is and whose. The cache that the caller names is only checked against that, and
 * sgipool_front stands for "any".
 */
#include "../cache/slab.h"
#include "limit.h"
#include "reserve.h"
#include "spine.h"

/* The cache that a pool object goes back to, or NULL if the free is to be ignored. */
static struct sgipool_cache *free_pool_owner(struct sgipool_cache *named, void *obj)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);
	bool is_start;

	if (likely(named == heap->cache || named == sgipool_front))
		return heap->cache;
	is_start = sgipool_object_start(heap, obj) == obj;
	if (sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to %s; %s", obj,
			   heap->name, is_start ? "freed there" : "ignored"))
		sgipool_guard_print_history(obj);
	if (!is_start)
		return NULL;
	return heap->cache;
}

/* The cache in which a slab object counts as live, or NULL. */
static struct sgipool_cache *free_slab_owner(struct sgipool_cache *named, void *obj)
{
	struct sgipool_cache *owner = sgipool_slab_owner(obj);

	/* If a slab does not tell us its cache, we must believe the caller. */
	if (!sgipool_slab_layout.known && READ_ONCE(named->backing.rack))
		owner = named;
	if (owner && owner != named && !sgipool_is_front(named))
		sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to %s; freed there",
			       obj, owner->name);
	if (owner && owner->backing.counted)
		return owner;
	if (owner || sgipool_is_front(named))
		return NULL;

	/* Once a cache has used kmalloc(), any such memory that is large enough could be its. */
	if (READ_ONCE(named->backing.used_kmalloc) && ksize(obj) >= named->entry.size)
		return named;
	sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to the slab allocator", obj);
	return NULL;
}

/* Checks and wipes a pool object. Returns its heap's entry, or NULL after a report. */
void *sgipool_retire(struct sgipool_cache *cache, void *obj, const size_t *size,
		     unsigned long caller, bool nolock)
{
	if (sgipool_heap_of(obj)->quarantine)
		return sgipool_guard_free(obj, size, caller, nolock);
	if (unlikely(sgipool_heads_a_list(obj) || sgipool_reserve_is_headed_by(cache, obj))) {
		sgipool_report_double_free(cache->name, obj);
		return NULL;
	}
	return sgipool_clear(obj, cache->wipe_size);
}

/* Memory from kmalloc() may be somebody else's, and have neither the alignment nor the state. */
static bool free_suits_reserve(struct sgipool_cache *cache, void *obj)
{
	return !sgipool_slab_layout.known || sgipool_slab_owner(obj) == cache;
}

/* Checks and wipes a slab object. The slab allocator would, but a reserve may keep this one. */
static void *free_retire_slab(struct sgipool_cache *cache, void *obj)
{
	debug_check_no_locks_freed(obj, cache->entry.size);
	if (sgipool_reserve_is_headed_by(cache, obj)) {
		sgipool_report_double_free(cache->name, obj);
		return NULL;
	}
	return memset(obj, 0, min(cache->wipe_size, cache->entry.size));
}

/*
 * Returns whether a reserve that was short has kept @entry. The inline path opens only at the
 * free after the one that filled it, so that a repeat of that one is still caught.
 */
static bool free_to_reserve(struct sgipool_cache *cache, void *entry)
{
	if (!(sgipool_mode(cache) & SGIPOOL_MODE_SHORT))
		return false;
	if (sgipool_reserve_put(cache, entry))
		return true;
	sgipool_reserve_follow(cache);
	return false;
}

/* Gives a heap's entry that is no longer live to the reserve, the quarantine or the heap. */
void sgipool_put_back(struct sgipool_cache *cache, void *entry)
{
	struct sgipool_heap *heap = sgipool_heap_of(entry);

	if (free_to_reserve(cache, entry)) {
		/* Ageing repacks the reserve. */
		sgipool_age_later(&heap->store);
		return;
	}
	if (heap->quarantine)
		entry = sgipool_quarantine_swap(heap, entry);
	if (entry)
		sgipool_heap_free(entry);
}

/* Returns the cache that @obj is no longer live in, or NULL. */
static struct sgipool_cache *free_pool_object(struct sgipool_cache *named, void *obj,
					      const size_t *size, unsigned long caller)
{
	struct sgipool_cache *cache = free_pool_owner(named, obj);
	void *entry;

	if (!cache)
		return NULL;
	entry = sgipool_retire(cache, obj, size, caller, false);
	if (!entry)
		return NULL;
	sgipool_put_back(cache, entry);
	return cache;
}

/* The same for slab memory. */
static struct sgipool_cache *free_slab_object(struct sgipool_cache *named, void *obj)
{
	struct sgipool_cache *cache = free_slab_owner(named, obj);

	if (cache && cache->reserve && free_suits_reserve(cache, obj)) {
		if (!free_retire_slab(cache, obj))
			return NULL;
		if (free_to_reserve(cache, obj))
			return cache;
	}
	sgipool_slab_free(obj);
	return cache;
}

/* Frees any pointer but NULL. */
noinline void sgipool_slow_free(struct sgipool_cache *named, void *p, const size_t *size,
				unsigned long caller)
{
	unsigned long mode = sgipool_mode(named);
	struct sgipool_cache *cache = NULL;
	enum sgipool_memory memory;

	/* A guarded page that is leaving its heap stays as it is meanwhile. */
	guard(rcu)();
	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(named, p, caller, false);
	if ((mode & SGIPOOL_MODE_GUARD) && !sgipool_check_single(named, p))
		return;
	if (mode & SGIPOOL_MODE_WATCH)
		sgipool_watch_free(p);

	memory = sgipool_identify_for(named, p);
	if (memory == SGIPOOL_IN_POOL)
		cache = free_pool_object(named, p, size, caller);
	else if (memory == SGIPOOL_IN_SLAB)
		cache = free_slab_object(named, p);
	if (cache)
		sgipool_discharge(cache, 1);
}
