/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The quick paths: what the module tries before the slow allocation and the slow free.
 * Each is a pop or a push, on a list or a magazine, with the little that some modes
 * add to it. They serve the calls that are not inline, and those that missed inline.
 */
#ifndef _SGIPOOL_QUICK_H
#define _SGIPOOL_QUICK_H

#include "../heap/remote.h"
#include "../slab/quick.h"
#include "cache.h"

static __always_inline size_t sgipool_bytes_to_clear(const struct sgipool_cache *cache, gfp_t gfp)
{
	return gfp & __GFP_ZERO ? cache->grains_size : cache->clear_size;
}

/* Whether a pop or a push is charged. Ask while preemption is still off: see setlimit.c. */
static __always_inline bool sgipool_is_limited(const struct sgipool_cache *cache)
{
	return data_race(cache->args.limit); /* any two values that race are both limits */
}

static __always_inline bool sgipool_may_pop(gfp_t gfp)
{
	__sgipool_might_alloc(gfp);
	return likely(!(gfp & ~__SGIPOOL_GFP_POOLED));
}

/* An allocation that needs slab memory. @size is what a class was asked for, and else 0. */
static __always_inline void *sgipool_alloc_unpooled(struct sgipool_cache *cache, gfp_t gfp, int nid,
						    size_t size)
{
	struct sgipool_rack *rack = READ_ONCE(cache->direct);

	if (unlikely(gfp & cache->rare_gfp))
		return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
	if (!size && likely(rack))
		return sgipool_cache_alloc_direct(cache, gfp, nid, rack);
	if (size && likely(sgipool_is_direct(cache)))
		return sgipool_class_alloc_direct(cache, gfp, nid, size, _RET_IP_);
	return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
}

/*
 * An allocation that a pool object would satisfy. Finds preemption off, and turns it on.
 * @size is what a caller of the front end asked for, and else 0. @class and @may_zero,
 * whether @gfp can have __GFP_ZERO, are constants.
 */
static __always_inline void *sgipool_alloc_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
						  size_t size, bool class, bool may_zero)
{
	struct __sgipool_list *list = raw_cpu_ptr(READ_ONCE(cache->quick_pop));
	void *obj;

	if (unlikely(!__sgipool_pop(list, 0, &obj))) {
		preempt_enable();
		if (!class && (READ_ONCE(cache->mode) & SGIPOOL_MODE_SLAB))
			return sgipool_alloc_unpooled(cache, gfp, nid, 0);
		return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
	}
	/* Only rare exits use @gfp, so the compiler would spend an instruction on moving it. */
	if (!may_zero)
		OPTIMIZER_HIDE_VAR(gfp);
	/* Pop first: a charge that an empty list made us undo could fail another CPU. */
	if (!class && sgipool_is_limited(cache) &&
	    unlikely(!sgipool_take_credit(cache, 1))) {
		preempt_enable();
		return sgipool_charge_popped(cache, gfp, nid, obj, _RET_IP_);
	}
	preempt_enable();
	return sgipool_clear(obj, sgipool_bytes_to_clear(cache, may_zero ? gfp : 0));
}

static __always_inline void *sgipool_quick_alloc(struct sgipool_cache *cache, gfp_t gfp, int nid,
						 size_t size, bool class)
{
	if (sgipool_may_pop(gfp) && (nid == NUMA_NO_NODE || nid == numa_node_id())) {
		preempt_disable();
		return sgipool_alloc_pinned(cache, gfp, nid, size, class, true);
	}
	if ((gfp & ~__SGIPOOL_GFP_POOLED) || (READ_ONCE(cache->mode) & SGIPOOL_MODE_SLAB))
		return sgipool_alloc_unpooled(cache, gfp, nid, size);
	return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
}

static __always_inline void *sgipool_quick_alloc_size(size_t size, gfp_t gfp, int nid)
{
	if (likely(__sgipool_has_class(size)))
		return sgipool_quick_alloc(sgipool_classes[__sgipool_class(size)], gfp, nid, size,
					   true);
	if (unlikely(!size))
		return ZERO_SIZE_PTR;
	if (likely(!(gfp & __GFP_THISNODE) && sgipool_is_direct(sgipool_front)))
		return sgipool_large_alloc_direct(size, gfp, nid, _RET_IP_);
	return sgipool_slow_alloc(sgipool_front, gfp, nid, size, _RET_IP_);
}

/*
 * The push of a cache with a limit, after the plain push has missed. @owner is @obj's.
 * Finds preemption off, and turns it on if it succeeds.
 */
static __always_inline bool sgipool_push_limited(struct sgipool_cache *cache, void *obj,
						 unsigned long owner)
{
	struct __sgipool_list *list;

	if (!(owner & __SGIPOOL_OPEN))
		return false;
	list = raw_cpu_ptr(READ_ONCE(cache->quick_push));
	if (unlikely(!__sgipool_push(list, obj, owner)))
		return false;
	preempt_enable();
	if (unlikely(!sgipool_give_credit(cache, 1)))
		sgipool_uncharge_shared(cache, 1);
	return true;
}

/* The same for an object of the cache's own kmem_cache, if @obj is one. */
static __always_inline bool sgipool_free_direct(struct sgipool_cache *cache, void *obj)
{
	struct sgipool_rack *rack;
	struct page *page;

	/* An error path may free NULL before it has a cache. */
	if (!sgipool_in_slab(obj, &page))
		return false;
	rack = READ_ONCE(cache->direct);
	if (!rack || sgipool_slab_cache(page) != rack->slab)
		return false;
	/* With preemption off, so that a new limit cannot miss it. */
	__sgipool_count(cache->cpus->slab_frees, 1);
	if (rack->capacity) {
		sgipool_rack_free_pinned(rack, page, obj, true);
	} else {
		preempt_enable();
		sgipool_kfree(obj);
	}
	return true;
}

/* Frees slab memory of which no cache and no tool must hear, if @p is such memory. */
static __always_inline bool sgipool_free_uncounted(const void *p)
{
	struct sgipool_rack *rack;
	struct page *page;

	/* A call that races with a change of mode may see either state. */
	if (!sgipool_in_slab(p, &page) || unlikely(!data_race(sgipool_frees_are_plain)))
		return false;
	preempt_disable();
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

/*
 * Here and below, a @caller of 0 stands for _RET_IP_, which is then read only on the way to
 * the slow path.
 */
static __always_inline void sgipool_quick_free(struct sgipool_cache *cache, void *obj,
					       unsigned long caller)
{
	__sgipool_might_free(obj);
	preempt_disable();
	if (__sgipool_may_be_pooled(obj)) {
		unsigned long owner = __sgipool_owner_of(obj);

		if (likely(__sgipool_push(raw_cpu_ptr(READ_ONCE(cache->entry.push_to)), obj,
					  owner))) {
			preempt_enable();
			return;
		}
		if (sgipool_push_limited(cache, obj, owner) || sgipool_free_direct(cache, obj))
			return;
	}
	preempt_enable();
	sgipool_slow_free(cache, obj, NULL, caller ?: _RET_IP_);
}

/* With preemption off, a guarded page that is leaving its heap keeps its owner. */
static __always_inline bool sgipool_push_any(const void *p)
{
	unsigned long owner;

	guard(preempt)();
	owner = __sgipool_owner_of(p);
	return sgipool_is_pool_page(__sgipool_page(p)) &&
	       __sgipool_push(raw_cpu_ptr(READ_ONCE(__sgipool_owner(owner)->list)), p, owner);
}

/* A free that names no cache. @size is what the caller claims, if it is @sized. */
static __always_inline void sgipool_quick_free_any(const void *p, size_t size, bool sized,
						   unsigned long caller)
{
	__sgipool_might_free(p);
	if (!__sgipool_may_be_pooled(p)) {
		if (ZERO_OR_NULL_PTR(p))
			return;
	} else if (sgipool_page_mark(__sgipool_page(p)) == SGIPOOL_POOL_MARK) {
		if (sgipool_push_any(p))
			return;
	} else if (sgipool_free_uncounted(p)) {
		return;
	}
	if (sized)
		sgipool_slow_free(sgipool_front, (void *)p, &size, caller ?: _RET_IP_);
	else
		sgipool_slow_free(sgipool_front, (void *)p, NULL, caller ?: _RET_IP_);
}

#endif /* _SGIPOOL_QUICK_H */
