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

/*
 * The cache whose own kmem_cache a slab object is from. Any other slab memory needs none of the
 * steps that follow, so this frees it, and returns NULL.
 */
static struct sgipool_cache *free_slab_owner(struct sgipool_cache *named, void *obj)
{
	struct sgipool_cache *owner = sgipool_slab_owner(obj);
	bool stood_in = false;

	/* If a slab does not tell us its cache, we must believe the caller. */
	if (!sgipool_slab_layout.known && READ_ONCE(named->backing.rack))
		owner = named;
	if (owner && owner != named && !sgipool_is_front(named))
		sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to %s; freed there",
			       obj, owner->name);
	if (owner && owner->backing.counted)
		return owner;

	/* Once a cache has used kmalloc(), any such memory that is large enough could be its. */
	if (!owner && !sgipool_is_front(named)) {
		stood_in = READ_ONCE(named->backing.used_kmalloc) &&
			   ksize(obj) >= named->entry.size;
		if (!stood_in)
			sgipool_report(SGIPOOL_WRONG_CACHE, named->name,
				       "%p belongs to the slab allocator", obj);
	}
	sgipool_slab_free(obj);
	if (stood_in)
		sgipool_discharge(named, 1);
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

/* The same for a slab object. The slab allocator would do it, but a reserve may keep this one. */
static void *free_retire_slab(struct sgipool_cache *cache, void *obj)
{
	if (!cache->reserve)
		return obj;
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
		cache = free_pool_owner(named, p);
	else if (memory == SGIPOOL_IN_SLAB)
		cache = free_slab_owner(named, p);
	if (!cache)
		return;

	if (memory == SGIPOOL_IN_POOL)
		p = sgipool_retire(cache, p, size, caller, false);
	else
		p = free_retire_slab(cache, p);
	if (!p)
		return;

	if (memory == SGIPOOL_IN_POOL)
		sgipool_put_back(cache, p);
	else if (!free_to_reserve(cache, p))
		sgipool_slab_free(p);
	sgipool_discharge(cache, 1);
}
