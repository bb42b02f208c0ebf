/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The quick path: what the module tries before a spine. It is a pop or a push of this CPU's list,
 * with clearing and a limit's credit, or else a call for slab memory with a count. It serves the
 * calls that are not inline, and those that missed inline.
 *
 * The commonest case is here, and the others are in quick_alloc.c and quick_free.c. A function
 * whose name ends in "pinned" finds preemption off, and turns it on.
 */
#ifndef _SGIPOOL_PATH_QUICK_H
#define _SGIPOOL_PATH_QUICK_H

#include "../cache/slab.h"
#include "spine.h"

void *sgipool_alloc_limited_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
				   unsigned long caller);
void *sgipool_alloc_rest_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				unsigned long caller);
void *sgipool_alloc_large(size_t size, gfp_t gfp, int nid, unsigned long caller);
void sgipool_free_rest_pinned(struct sgipool_cache *named, void *p, const size_t *size,
			      unsigned long caller);
void sgipool_free_many(struct sgipool_cache *cache, size_t n, void **objs, unsigned long caller);

/* Whether this CPU's list has objects that suit a request. */
static __always_inline bool sgipool_list_suits(gfp_t gfp, int nid)
{
	return likely(!(gfp & ~__SGIPOOL_GFP_POOLED)) &&
	       (nid == NUMA_NO_NODE || nid == numa_node_id());
}

/* The inline path's pop, which a mode with a limit declines. The object is not cleared yet. */
static __always_inline bool sgipool_quick_pop(struct sgipool_cache *cache, void **obj)
{
	struct __sgipool_list *list = raw_cpu_ptr(READ_ONCE(cache->entry.pop_from));
	unsigned long offset = list->link_offset;

	if (!__sgipool_take(list, offset, obj))
		return false;
	__sgipool_link(*obj, offset)->link = 0;
	return true;
}

/*
 * @size is what a caller of the front end asked for, and else 0. @suited is a constant: the inline
 * path has seen to it that the list suits.
 */
static __always_inline void *sgipool_alloc_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
						  size_t size, bool suited)
{
	bool suits = suited || sgipool_list_suits(gfp, nid);
	void *obj;

	if (!suits || unlikely(!sgipool_quick_pop(cache, &obj))) {
		unsigned long mode = sgipool_mode(cache);

		if (suits && (mode & SGIPOOL_MODE_LIMIT) && sgipool_mode_may_pop(mode))
			return sgipool_alloc_limited_pinned(cache, gfp, nid, _RET_IP_);
		return sgipool_alloc_rest_pinned(cache, gfp, nid, size, _RET_IP_);
	}
	preempt_enable();
	return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
}

static __always_inline void *sgipool_quick_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid,
						 size_t size)
{
	__sgipool_might_alloc(gfp);
	preempt_disable();
	return sgipool_alloc_pinned(cache, gfp, nid, size, false);
}

static __always_inline void *sgipool_quick_alloc_size(size_t size, gfp_t gfp, int nid)
{
	if (likely(__sgipool_has_class(size)))
		return sgipool_quick_alloc(sgipool_class_for(size), gfp, nid, size);
	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	return sgipool_alloc_large(size, gfp, nid, _RET_IP_);
}

/* Frees slab memory of which no cache and no tool must hear. Returns whether @p is such memory. */
static __always_inline bool sgipool_free_uncounted_pinned(const void *p)
{
	struct sgipool_rack *rack;
	struct page *page;

	/* A call that races with a change of mode may see either state. */
	if (!sgipool_in_slab(p, &page) || unlikely(!data_race(sgipool_frees_are_plain))) {
		preempt_enable();
		return false;
	}
	rack = sgipool_rack_find(sgipool_slab_cache(page));
	if (likely(rack->takes_any)) {
		sgipool_rack_free_pinned(rack, page, (void *)p, true);
		return true;
	}
	preempt_enable();
	if (rack->counted)
		return false;
	sgipool_kfree(p);
	return true;
}

/* The inline path of a free, in the module. */
static __always_inline void sgipool_quick_free(struct sgipool_cache *cache, void *obj,
					       unsigned long caller)
{
	preempt_disable();
	if (likely(__sgipool_cache_push(cache, obj)))
		preempt_enable();
	else
		sgipool_free_rest_pinned(cache, obj, NULL, caller);
}

/* Whether any address lies in a pool page of some copy. If so, gives that *@page. */
static __always_inline bool sgipool_in_marked_page(const void *p, struct page **page)
{
	if (!__sgipool_may_be_pooled(p))
		return false;
	*page = __sgipool_page(p);
	return sgipool_page_mark(*page) == SGIPOOL_POOL_MARK;
}

/* A free that names no cache. The page's owner has the list. */
static __always_inline void sgipool_quick_free_any(const void *p, const size_t *size,
						   unsigned long caller)
{
	struct page *page = NULL;
	unsigned long owner;

	__sgipool_might_free(p);
	/* From here on, a guarded page that is leaving its heap keeps its owner. */
	preempt_disable();
	if (!sgipool_in_marked_page(p, &page)) {
		if (!sgipool_free_uncounted_pinned(p) && !ZERO_OR_NULL_PTR(p))
			sgipool_slow_free(sgipool_front, (void *)p, size, caller);
		return;
	}
	owner = data_race(page_private(page)); /* evacuation changes it */
	if (likely(__sgipool_owner(owner)->identity == __sgipool_identity) &&
	    __sgipool_push(raw_cpu_ptr(READ_ONCE(__sgipool_owner(owner)->list)), p, owner))
		preempt_enable();
	else
		sgipool_free_rest_pinned(sgipool_front, (void *)p, size, caller);
}

#endif /* _SGIPOOL_PATH_QUICK_H */
