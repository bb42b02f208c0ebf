// SPDX-License-Identifier: GPL-2.0
/*
 * The slow free: where every pointer goes that the inline and quick paths decline. The
 * page says what the memory is and whose. The cache that the caller names is only checked
 * against that, and sgipool_front stands for "any".
 */
#include <linux/debug_locks.h>

#include "quick.h"

/* Only a kernel with lockdep calls this. The slab allocator checks its own memory. */
void __sgipool_check_no_locks(const void *p)
{
	guard(rcu)();
	if (__sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)))
		debug_check_no_locks_freed(p, sgipool_heap_of(p)->cache->entry.size);
}
EXPORT_SYMBOL_GPL(__sgipool_check_no_locks);

/* Guard's checks for any memory: returns whether @p may be freed as one object, or reports. */
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p)
{
	if (sgipool_ledger_find(&sgipool_deferred, p, false)) {
		sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored", p);
		return false;
	}
	if (!(sgipool_is_guarded(p) ? sgipool_guard_is_array(p, false) :
				      sgipool_ledger_find(&sgipool_arrays, p, false)))
		return true;
	sgipool_guard_report_array(cache == sgipool_front ? NULL : cache->name, p,
				   "is an array, but is freed as one object");
	return false;
}

/* sgipool_identify(), for a pointer that is about to be freed into @cache. Reports if need be. */
enum sgipool_memory sgipool_identify_for(const struct sgipool_cache *cache, const void *p)
{
	struct sgipool_place place = sgipool_locate(p);
	enum sgipool_memory memory = place.memory;

	if (unlikely(sgipool_mode(cache) & SGIPOOL_MODE_DEAD) && memory == SGIPOOL_SLAB)
		memory = SGIPOOL_ORPHAN;
	if (unlikely(memory == SGIPOOL_FOREIGN))
		sgipool_report(SGIPOOL_WRONG_COPY, cache->name,
			       "%p belongs to another copy of sgipool, %ps; ignored", p,
			       place.identity);
	if (unlikely(memory == SGIPOOL_ORPHAN))
		sgipool_report(SGIPOOL_OWNERLESS, cache->name,
			       "%p was leaked by a cache that is gone; ignored", p);
	if (unlikely(memory == SGIPOOL_INVALID))
		sgipool_report(SGIPOOL_INVALID_POINTER, cache->name, "%p %s; ignored", p,
			       virt_addr_valid(p) && !page_count(virt_to_page(p)) ?
			       "is in a free page: a late double free?" : "is in no allocator");
	return memory;
}

static bool free_is_double(struct sgipool_cache *cache, unsigned long mode, const void *obj)
{
	return sgipool_reserve_is_headed_by(&cache->reserve, obj) ||
	       (!(mode & SGIPOOL_MODE_SLAB) && sgipool_heads_a_list(obj));
}

/* Checks and wipes an unguarded object. Returns it, or NULL if it is free already. */
inline void *sgipool_free_prepare(struct sgipool_cache *cache, unsigned long mode, void *obj)
{
	if (unlikely(free_is_double(cache, mode, obj))) {
		sgipool_report(SGIPOOL_DOUBLE_FREE, cache->name, "%p is free already; ignored",
			       obj);
		return NULL;
	}
	return mode & SGIPOOL_MODE_WIPE ? memset(obj, 0, cache->wipe_size) : obj;
}

/*
 * Returns whether a reserve that was short has kept @obj. The inline path opens only at the
 * free after the one that filled it, so that a repeat of that one is still caught.
 */
static bool free_to_reserve(struct sgipool_cache *cache, void *obj)
{
	if (sgipool_reserve_put(&cache->reserve, obj)) {
		sgipool_reserve_wake(cache);
		return true;
	}
	sgipool_mode_update(cache);
	return false;
}

/* Gives a heap's entry that is no longer live to the reserve, the quarantine or the heap. */
static __always_inline void free_entry(struct sgipool_cache *cache, struct sgipool_heap *heap,
				       unsigned long mode, void *entry)
{
	if ((mode & SGIPOOL_MODE_RESERVE) && free_to_reserve(cache, entry)) {
		/* Ageing repacks the reserve. */
		sgipool_age_later(&heap->store);
		return;
	}
	if (heap->quarantine)
		entry = sgipool_quarantine_swap(heap, entry);
	if (entry)
		sgipool_heap_free(entry);
}

void sgipool_put_back(struct sgipool_cache *cache, unsigned long mode, void *entry)
{
	free_entry(cache, sgipool_heap_of(entry), mode, entry);
}

/* Counts frees of pool objects that no inline or quick path has made. */
inline void sgipool_count_frees(struct sgipool_cache *cache, unsigned long mode, unsigned long n)
{
	if (mode & SGIPOOL_MODE_LIMIT) {
		sgipool_uncharge(cache, n);
	} else {
		__sgipool_count(cache->cpus->slow_live, -n);
		sgipool_counted_uncharged(cache);
	}
}

static void free_pool_memory(struct sgipool_cache *named, void *obj, const size_t *size,
			     unsigned long caller)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);
	struct sgipool_cache *cache = heap->cache;
	unsigned long mode = sgipool_mode(cache);

	if (unlikely(named != cache && named != sgipool_front)) {
		bool start = sgipool_object_start(heap, obj) == obj;

		if (sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to %s; %s", obj,
				   cache->name, start ? "freed there" : "ignored"))
			sgipool_guard_print_history(obj);
		if (!start)
			return;
	}
	obj = heap->guard ? sgipool_guard_free(obj, size, caller, false) :
			    sgipool_free_prepare(cache, mode, obj);
	if (!obj)
		return;
	free_entry(cache, heap, mode, obj);
	sgipool_count_frees(cache, mode, 1);
}

/* Frees an object of the cache's own kmem_cache. Only such a one is sure to suit its reserve. */
static void free_own_slab(struct sgipool_cache *cache, void *obj)
{
	unsigned long mode = sgipool_mode(cache);
	bool reserved = (mode & SGIPOOL_MODE_SLAB) && cache->args.reserve;

	if (reserved)
		debug_check_no_locks_freed(obj, cache->entry.size);
	if (reserved && !sgipool_free_prepare(cache, mode, obj))
		return;
	if (!reserved || !(mode & SGIPOOL_MODE_RESERVE) || !free_to_reserve(cache, obj))
		sgipool_slab_free(obj);
	sgipool_count_slab_free(cache, mode & SGIPOOL_MODE_LIMIT);
}

static void free_slab_memory(struct sgipool_cache *named, void *obj)
{
	struct sgipool_cache *owner = sgipool_slab_owner(obj);
	bool stand_in;

	/* If a slab does not tell us its cache, we must believe the caller. */
	if (!sgipool_slab_layout.known && READ_ONCE(named->rack))
		owner = named;
	if (owner) {
		if (owner != named && !sgipool_is_front(named))
			sgipool_report(SGIPOOL_WRONG_CACHE, named->name,
				       "%p belongs to %s; freed there", obj, owner->name);
		free_own_slab(owner, obj);
		return;
	}

	/* Once the cache has used kmalloc(), any such memory that is large enough could be its. */
	stand_in = READ_ONCE(named->used_kmalloc) && ksize(obj) >= named->entry.size;
	if (!stand_in && !sgipool_is_front(named))
		sgipool_report(SGIPOOL_WRONG_CACHE, named->name, "%p belongs to the slab allocator",
			       obj);
	sgipool_slab_free(obj);
	if (stand_in)
		sgipool_count_slab_free(named, sgipool_mode(named) & SGIPOOL_MODE_LIMIT);
}

static noinline void free_in_any_mode(struct sgipool_cache *cache, void *p, const size_t *size,
				      unsigned long caller)
{
	enum sgipool_memory memory = SGIPOOL_POOL;
	unsigned long mode = sgipool_mode(cache);

	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(cache, p, caller, false);
	if ((mode & SGIPOOL_MODE_GUARD) && !sgipool_check_single(cache, p))
		return;
	if (mode & SGIPOOL_MODE_WATCH)
		sgipool_ledger_find(&sgipool_watched_allocs, p, true);

	if (!__sgipool_may_be_pooled(p) || !sgipool_is_pool_page(__sgipool_page(p)))
		memory = sgipool_identify_for(cache, p);
	if (memory == SGIPOOL_POOL)
		free_pool_memory(cache, p, size, caller);
	else if (memory == SGIPOOL_SLAB)
		free_slab_memory(cache, p);
}

/*
 * The two shortcuts below each serve a free that only one thing has kept from the quick
 * path. If a shortcut declines, it goes on the whole way.
 */

/* Finds preemption off, and turns it on. */
static __always_inline bool free_push(struct sgipool_heap *heap, void *obj)
{
	bool pushed = __sgipool_push(&raw_cpu_ptr(heap->cpus)->list, obj, __sgipool_owner_of(obj));

	preempt_enable();
	return pushed;
}

/* That thing is init_on_free. Look for a double free before the wipe erases the link. */
static noinline void free_wiped(struct sgipool_cache *named, void *obj, const size_t *size,
				unsigned long caller)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);
	unsigned long mode;

	if (!free_is_double(heap->cache, 0, obj)) {
		sgipool_clear(obj, heap->cache->grains_size);
		/* No mode closes this list for us, so read it as the quick path reads its list. */
		preempt_disable();
		mode = READ_ONCE(heap->cache->mode);
		if (likely(!(mode & SGIPOOL_MODE_LIMIT))) {
			if (free_push(heap, obj))
				return;
		} else if (mode & SGIPOOL_MODE_SWITCH) {
			preempt_enable();
		} else if (free_push(heap, obj)) {
			sgipool_uncharge(heap->cache, 1);
			return;
		}
	}
	free_in_any_mode(named, obj, size, caller);
}

static __always_inline bool free_push_remote(struct sgipool_node *node, void *obj,
					     struct __sgipool_list __percpu **lists)
{
	bool pushed;

	preempt_disable();
	pushed = sgipool_remote_push(node, raw_cpu_ptr(READ_ONCE(*lists)), obj);
	preempt_enable();
	return pushed;
}

/* It is the object's node. One list is open only without a limit, and the other only with one. */
static __always_inline void free_remote(struct sgipool_cache *named, void *obj, const size_t *size,
					unsigned long caller, struct sgipool_node *node)
{
	struct sgipool_cache *cache = node->heap->cache;
	bool listed = __sgipool_owner_of(obj) == sgipool_owner_word(&node->owner);

	if (listed && free_push_remote(node, obj, &cache->entry.push_to))
		return;
	if (listed && free_push_remote(node, obj, &cache->quick_push))
		sgipool_uncharge(cache, 1);
	else
		free_in_any_mode(named, obj, size, caller);
}

/* @size is what the caller claims, or NULL. If @p is NULL, @cache may be too. */
void sgipool_slow_free(struct sgipool_cache *cache, void *p, const size_t *size,
		       unsigned long caller)
{
	struct sgipool_node *node;
	unsigned long mode;
	bool plain;

	/* A guarded page that is leaving its heap stays as it is meanwhile. */
	guard(rcu)();
	if (!__sgipool_may_be_pooled(p) || !sgipool_is_pool_page(__sgipool_page(p))) {
		if (!ZERO_OR_NULL_PTR(p))
			free_in_any_mode(cache, p, size, caller);
		return;
	}
	node = sgipool_node_of(p);
	mode = READ_ONCE(node->heap->cache->mode) & ~SGIPOOL_MODES_QUICK_PUSH;
	plain = !node->heap->guard && (cache == node->heap->cache || cache == sgipool_front);
	if (plain && mode == SGIPOOL_MODE_WIPE)
		free_wiped(cache, p, size, caller);
	else if (plain && !mode && node->nid != numa_node_id())
		free_remote(cache, p, size, caller, node);
	else
		free_in_any_mode(cache, p, size, caller);
}
