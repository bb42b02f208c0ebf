// SPDX-License-Identifier: GPL-2.0
/* The rest of a free's quick path: a limit, init_on_free, another node, slab memory, and bulks. */
#include "limit.h"
#include "quick.h"

/* The wipe comes after the look for a double free, since it would erase a free object's link. */
static __always_inline bool quick_push(struct sgipool_cache *cache, void *obj,
				       unsigned long owner, size_t wipe)
{
	struct __sgipool_list *list = raw_cpu_ptr(cache->lists);
	bool fits;

	if (!__sgipool_enter_for(&list->gate, owner))
		return false;
	fits = list->head != obj && list->room;
	if (fits) {
		list->room--;
		__sgipool_relink(list, sgipool_clear(obj, wipe), list->link_offset);
	}
	__sgipool_open(&list->gate, owner);
	return fits;
}

static noinline notrace void quick_uncharge_pinned(struct sgipool_limit *limit)
{
	sgipool_uncharge_shared(limit, 1);
	preempt_enable();
}

/* Ends a free whose object has been pushed. */
static __always_inline void quick_end_pinned(struct sgipool_cache *cache, unsigned long mode)
{
	if ((mode & SGIPOOL_MODE_LIMIT) && !sgipool_give_credit(cache->limit, 1))
		quick_uncharge_pinned(cache->limit);
	else
		preempt_enable();
}

/* Returns whether a pool object is now on one of this CPU's lists of @cache. */
static bool quick_place(struct sgipool_cache *cache, unsigned long mode, void *obj)
{
	unsigned long owner = __sgipool_owner_of(obj);

	if (cache->wipe_size)
		return !sgipool_heads_a_list(obj) &&
		       quick_push(cache, obj, owner, cache->wipe_size);
	if ((mode & SGIPOOL_MODE_LIMIT) && quick_push(cache, obj, owner, 0))
		return true;
	if (nr_node_ids == 1 || !sgipool_heap_give_remote(cache->heaps[SGIPOOL_PLAIN], obj))
		return false;
	sgipool_live_add_here(cache, -1);
	return true;
}

static noinline void quick_pool_pinned(struct sgipool_cache *named, void *obj, const size_t *size,
				       unsigned long caller)
{
	struct sgipool_cache *cache = named;
	unsigned long mode;

	if (sgipool_is_pool_page(__sgipool_page(obj))) {
		if (named == sgipool_front)
			cache = sgipool_heap_of(obj)->cache;
		mode = sgipool_mode(cache);
		if (sgipool_mode_may_push(mode) && quick_place(cache, mode, obj)) {
			quick_end_pinned(cache, mode);
			return;
		}
	}
	preempt_enable();
	sgipool_slow_free(named, obj, size, caller);
}

/* The rack of @cache's own kmem_cache, if the slab that begins with @page is of that. */
static __always_inline struct sgipool_rack *quick_own_rack(struct sgipool_cache *cache,
							   struct page *page)
{
	struct sgipool_rack *rack = READ_ONCE(cache->backing.rack);

	if (!rack || sgipool_slab_cache(page) != rack->slab)
		return NULL;
	return rack;
}

/* For any pointer that the inline path has declined. If that is NULL, @named may be too. */
notrace void sgipool_free_rest_pinned(struct sgipool_cache *named, void *p, const size_t *size,
				      unsigned long caller)
{
	struct page *page;

	lockdep_assert_preemption_disabled();
	if (sgipool_in_marked_page(p, &page)) {
		unsigned long owner = __sgipool_owner_of(p), mode = sgipool_mode(named);

		/* A limit is the commonest reason to be here. */
		if ((mode & SGIPOOL_MODE_LIMIT) && sgipool_mode_may_push(mode) &&
		    !named->wipe_size && quick_push(named, p, owner, 0))
			quick_end_pinned(named, mode);
		else
			quick_pool_pinned(named, p, size, caller);
		return;
	}
	if (sgipool_in_slab(p, &page)) {
		struct sgipool_rack *rack = quick_own_rack(named, page);
		unsigned long mode = sgipool_mode(named);

		if (rack && sgipool_mode_may_pass_on(mode)) {
			if (likely(rack->counted))
				sgipool_live_add(named, mode, -1);
			sgipool_rack_free_pinned(rack, page, p, true);
			return;
		}
	}
	preempt_enable();
	if (!ZERO_OR_NULL_PTR(p))
		sgipool_slow_free(named, p, size, caller);
}

/* Pushes as many as this CPU's list takes in one go. */
static size_t quick_push_many(struct sgipool_cache *cache, size_t n, void **objs)
{
	if (!sgipool_mode_may_push(sgipool_mode(cache)) || cache->wipe_size)
		return 0;
	n = sgipool_heap_give(cache->heaps[SGIPOOL_PLAIN], objs, n);
	if (n)
		sgipool_discharge(cache, n);
	return n;
}

void sgipool_free_many(struct sgipool_cache *cache, size_t n, void **objs, unsigned long caller)
{
	for (size_t i = 0; IS_ENABLED(CONFIG_LOCKDEP) && i < n; i++)
		__sgipool_might_free(objs[i]);
	for (size_t done = 0; done < n;) {
		size_t pushed = quick_push_many(cache, n - done, objs + done);

		if (!pushed)
			sgipool_quick_free(cache, objs[done++], caller);
		done += pushed;
	}
}
