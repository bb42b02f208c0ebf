// SPDX-License-Identifier: GPL-2.0
/* The rest of a free's quick path: a limit, init_on_free, slab memory, and many objects at once. */
#include "limit.h"
#include "quick.h"

/* The wipe comes after the look for a double free, since it would erase a free object's link. */
static __always_inline bool quick_push(struct sgipool_cache *cache, unsigned long mode, void *obj)
{
	struct __sgipool_list *list = raw_cpu_ptr(cache->lists);
	unsigned long owner = __sgipool_owner_of(obj);
	bool fits;

	if (cache->wipe_size && sgipool_heads_a_list(obj))
		return false;
	if (!__sgipool_enter_for(&list->gate, owner))
		return false;
	fits = list->head != obj && list->room;
	if (fits) {
		list->room--;
		__sgipool_relink(list, sgipool_clear(obj, cache->wipe_size), list->link_offset);
	}
	__sgipool_open(&list->gate, owner);
	if (fits && (mode & SGIPOOL_MODE_LIMIT))
		sgipool_uncharge(cache->limit, 1);
	return fits;
}

/* Without a limit or a wipe, the inline path has tried already. */
static noinline void quick_pool_pinned(struct sgipool_cache *named, void *obj, const size_t *size,
				       unsigned long caller)
{
	struct sgipool_cache *cache = named;
	unsigned long mode;
	bool pushed = false;

	if (named == sgipool_front && sgipool_is_pool_page(__sgipool_page(obj)))
		cache = sgipool_heap_of(obj)->cache;
	mode = sgipool_mode(cache);
	if (sgipool_mode_may_push(mode) && ((mode & SGIPOOL_MODE_LIMIT) || cache->wipe_size))
		pushed = quick_push(cache, mode, obj);
	preempt_enable();
	if (!pushed)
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
	if (__sgipool_may_be_pooled(p) &&
	    sgipool_page_mark(__sgipool_page(p)) == SGIPOOL_POOL_MARK) {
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
