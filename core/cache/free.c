// SPDX-License-Identifier: GPL-2.0
/*
 * The slow free: where every pointer goes that the inline push declines. The page
 * says what the memory is and whose. The cache that the caller names is only checked
 * against that, and sgipool_front stands for "any".
 */
#include "cache.h"

/* Guard's checks for any memory: returns whether @p may be freed as one object, or reports. */
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p)
{
	if (sgipool_ledger_find(&sgipool_deferred, p, false)) {
		sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored", p);
		return false;
	}
	if (!sgipool_ledger_find(&sgipool_arrays, p, false))
		return true;
	sgipool_guard_report_array(cache == sgipool_front ? NULL : cache->name, p,
				   "is an array, but is freed as one object");
	return false;
}

/* sgipool_identify(), for a pointer that is about to be freed into @cache. Reports if need be. */
enum sgipool_memory sgipool_identify_for(const struct sgipool_cache *cache, const void *p)
{
	enum sgipool_memory memory = sgipool_identify(p);

	if (unlikely(sgipool_mode(cache) & SGIPOOL_MODE_DEAD) && memory == SGIPOOL_SLAB)
		memory = SGIPOOL_ORPHAN;
	if (unlikely(memory == SGIPOOL_ORPHAN))
		sgipool_report(SGIPOOL_OWNERLESS, cache->name,
			       "%p was leaked by a cache that is gone; ignored", p);
	if (unlikely(memory == SGIPOOL_INVALID))
		sgipool_report(SGIPOOL_INVALID_POINTER, cache->name, "%p %s; ignored", p,
			       __sgipool_is_linear(p) && !page_count(virt_to_page(p)) ?
			       "is in a free page: a late double free?" : "is in no allocator");
	return memory;
}

static bool free_is_double(struct sgipool_cache *cache, unsigned long mode, const void *obj)
{
	return ((mode & SGIPOOL_MODE_RESERVE) &&
		sgipool_reserve_is_headed_by(&cache->reserve, obj)) ||
	       (!(mode & SGIPOOL_MODE_SLAB) && sgipool_heads_a_list(obj));
}

/* Checks and wipes an unguarded object. Returns it, or NULL if it is free already. */
static void *free_prepare(struct sgipool_cache *cache, unsigned long mode, void *obj)
{
	if (unlikely(free_is_double(cache, mode, obj))) {
		sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored",
			       obj);
		return NULL;
	}
	return mode & SGIPOOL_MODE_WIPE ? memset(obj, 0, cache->entry.wipe) : obj;
}

static void free_pool_memory(struct sgipool_cache *named, void *obj, const size_t *size,
			     unsigned long caller)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);
	struct sgipool_cache *cache = heap->cache;
	unsigned long mode = sgipool_mode(cache);

	if (unlikely(named != cache && named != sgipool_front)) {
		bool start = sgipool_object_start(obj) == obj;

		if (sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to %s; %s", obj,
				   cache->name, start ? "freed there" : "ignored"))
			sgipool_guard_print_history(obj);
		if (!start)
			return;
	}
	obj = heap->guard ? sgipool_guard_free(obj, size, caller) : free_prepare(cache, mode, obj);
	if (!obj)
		return;
	if ((mode & SGIPOOL_MODE_RESERVE) && sgipool_reserve_put(&cache->reserve, obj)) {
		/* Ageing repacks the reserve. */
		sgipool_age_later(heap);
	} else {
		if (heap->quarantine)
			obj = sgipool_quarantine_swap(heap, obj);
		if (obj)
			sgipool_heap_free(obj);
	}
	if (mode & SGIPOOL_MODE_LIMIT)
		sgipool_uncharge(cache, 1);
}

static void free_slab_memory(struct sgipool_cache *cache, unsigned long mode, void *obj)
{
	bool own = sgipool_slab_is_own(cache, obj);
	/* Once the cache has used kmalloc(), any slab memory that is large enough could be its. */
	bool counted = own || (READ_ONCE(cache->used_kmalloc) && ksize(obj) >= cache->entry.size);
	/* But only an object of its own kmem_cache is sure to suit the reserve. */
	bool reserved = own && (mode & SGIPOOL_MODE_SLAB) && (mode & SGIPOOL_MODE_RESERVE);

	if (!counted && !sgipool_is_front(cache))
		sgipool_report(SGIPOOL_WRONG_CACHE, cache->name, "%p belongs to the slab allocator",
			       obj);
	if (reserved && !free_prepare(cache, mode, obj))
		return;
	if (!reserved || !sgipool_reserve_put(&cache->reserve, obj))
		sgipool_slab_free(obj);
	if (!counted)
		return;
	sgipool_count(cache->cpus->slab_live, -1);
	if (mode & SGIPOOL_MODE_LIMIT)
		sgipool_uncharge(cache, 1);
}

/* A push to the real list is all that a light mode needs most of the time. */
static __always_inline bool free_light(struct sgipool_cache *named, void *obj)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);
	struct sgipool_cache *cache = heap->cache;
	unsigned long mode = sgipool_mode(cache);

	if (!mode || (mode & ~SGIPOOL_MODES_LIGHT) || heap->guard ||
	    (named != cache && named != sgipool_front) || !sgipool_reserve_is_full(&cache->reserve))
		return false;
	/* Look for a double free before the wipe erases the link. The push checks its own list. */
	if ((mode & (SGIPOOL_MODE_WIPE | SGIPOOL_MODE_RESERVE)) &&
	    (mode & SGIPOOL_MODE_WIPE ? free_is_double(cache, mode, obj) :
					sgipool_reserve_is_headed_by(&cache->reserve, obj)))
		return false;
	if (mode & SGIPOOL_MODE_WIPE)
		memset(obj, 0, cache->entry.wipe);
	if (!__sgipool_push(&heap->cpus->list, false, obj, __sgipool_owner_of(obj)))
		return false;
	if (mode & SGIPOOL_MODE_LIMIT)
		sgipool_uncharge(cache, 1);
	return true;
}

static noinline void free_in_any_mode(struct sgipool_cache *cache, void *p, bool pooled,
				      const size_t *size, unsigned long caller)
{
	unsigned long mode = sgipool_mode(cache);
	enum sgipool_memory memory;

	if ((mode & SGIPOOL_MODE_GUARD) && !sgipool_check_single(cache, p))
		return;
	if (mode & SGIPOOL_MODE_WATCH)
		sgipool_ledger_find(&sgipool_watched_allocs, p, true);

	memory = pooled ? SGIPOOL_POOL : sgipool_identify_for(cache, p);
	if (memory == SGIPOOL_POOL)
		free_pool_memory(cache, p, size, caller);
	else if (memory == SGIPOOL_SLAB)
		free_slab_memory(cache, mode, p);
}

static noinline void free_pool_object(struct sgipool_cache *cache, void *obj, const size_t *size,
				      unsigned long caller)
{
	if (!free_light(cache, obj))
		free_in_any_mode(cache, obj, true, size, caller);
}

/* @size is what the caller claims, or NULL. If @p is NULL, @cache may be too. */
static __always_inline void slow_free(struct sgipool_cache *cache, void *p, const size_t *size)
{
	bool linear = __sgipool_is_linear(p);

	if (linear && __sgipool_is_pool_page(__sgipool_page(p))) {
		free_pool_object(cache, p, size, _RET_IP_);
	} else if (linear && cache == sgipool_front && sgipool_mode(cache) == SGIPOOL_MODE_SLAB &&
		   PageSlab(compound_head(__sgipool_page(p)))) {
		sgipool_slab_free(p);
	} else if (!ZERO_OR_NULL_PTR(p)) {
		free_in_any_mode(cache, p, false, size, _RET_IP_);
	}
}

void __sgipool_free_slow(const void *p)
{
	slow_free(sgipool_front, (void *)p, NULL);
}
EXPORT_SYMBOL_GPL(__sgipool_free_slow);

void __sgipool_free_sized_slow(const void *p, size_t size)
{
	slow_free(sgipool_front, (void *)p, &size);
}
EXPORT_SYMBOL_GPL(__sgipool_free_sized_slow);

void __sgipool_cache_free_slow(struct sgipool_cache *cache, void *obj)
{
	slow_free(cache, obj, NULL);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_free_slow);
