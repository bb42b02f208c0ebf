/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The quick paths: what the module tries before the slow allocation and the slow free.
 * Each is a pop, a push or a call of the slab allocator, with the little that some modes
 * add to it. They serve the calls that are not inline, and those that missed inline.
 */
#ifndef _SGIPOOL_QUICK_H
#define _SGIPOOL_QUICK_H

#include "../heap/remote.h"
#include "cache.h"
#include "clear.h"

static __always_inline size_t sgipool_bytes_to_clear(const struct sgipool_cache *cache, gfp_t gfp)
{
	return gfp & __GFP_ZERO ? cache->grains_size : cache->clear_size;
}

static __always_inline struct sgipool_cpu *sgipool_cpu_of(struct __sgipool_list *list)
{
	return container_of(list, struct sgipool_cpu, list);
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

	if (unlikely(!__sgipool_pop(list, class, &obj))) {
		preempt_enable();
		if (!class && nid == NUMA_NO_NODE)
			return sgipool_alloc_unlisted(cache, gfp, _RET_IP_);
		return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
	}
	/* Only rare exits use @gfp, so the compiler would spend an instruction on moving it. */
	if (!may_zero)
		OPTIMIZER_HIDE_VAR(gfp);
	/* Pop first: a charge that an empty list made us undo could fail another CPU. */
	if (!class && sgipool_is_limited(cache) &&
	    unlikely(!sgipool_take_credit(sgipool_cpu_of(list), 1))) {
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
	if (nid == NUMA_NO_NODE && (gfp & __GFP_ACCOUNT))
		return class ? sgipool_front_kmalloc(cache, gfp, size, _RET_IP_) :
			       sgipool_charged_alloc(cache, gfp, _RET_IP_);
	return sgipool_slow_alloc(cache, gfp, nid, size ?: cache->entry.size, _RET_IP_);
}

static __always_inline void *sgipool_quick_alloc_size(size_t size, gfp_t gfp, int nid)
{
	if (likely(__sgipool_has_class(size)))
		return sgipool_quick_alloc(sgipool_classes[__sgipool_class(size)], gfp, nid, size,
					   true);
	if (nid == NUMA_NO_NODE && size)
		return sgipool_front_kmalloc(sgipool_front, gfp, size, _RET_IP_);
	return sgipool_slow_alloc(sgipool_front, gfp, nid, size, _RET_IP_);
}

/* The cache's kmem_cache, if a request that no pool object serves may go straight there. */
static __always_inline struct kmem_cache *sgipool_direct_slab(struct sgipool_cache *cache,
							      gfp_t gfp)
{
	return unlikely(gfp & cache->indirect_gfp) ? NULL : READ_ONCE(cache->direct);
}

/* Counts @n objects from the direct slab. A look for a new limit must follow. */
static __always_inline void sgipool_count_direct(struct sgipool_cache *cache, size_t n,
						 enum sgipool_reason reason)
{
	sgipool_check_preemptible();
	__sgipool_count(cache->cpus->slab_allocs, n);
	sgipool_count_fallbacks(cache, n, reason);
}

/*
 * Counts what the direct slab gave, and returns it. One comparison looks for both NULL and
 * a new limit, as sgipool_counted_uncharged() would: the floor is 0, or above any address.
 */
static __always_inline void *sgipool_passed_on(struct sgipool_cache *cache, void *obj,
					       enum sgipool_reason reason)
{
	sgipool_check_preemptible();
	__sgipool_count(cache->cpus->slab_allocs, 1);
	barrier();
	if (unlikely((unsigned long)obj <= data_race(cache->direct_floor))) /* either will do */
		return sgipool_passed_on_rarely(cache, obj, reason);
	sgipool_count_fallbacks(cache, 1, reason);
	return obj;
}

/* Whether @page belongs to @slab. That may be NULL. */
static __always_inline bool sgipool_is_from(const struct kmem_cache *slab, struct page *page)
{
	/* In a pool page this reads a list's link, which may be changing, and is never odd. */
	struct folio *folio = data_race(page_folio(page));

	return folio_test_slab(folio) && sgipool_slab_owns(slab, &folio->page);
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
	if (unlikely(!sgipool_give_credit(sgipool_cpu_of(list), 1)))
		sgipool_uncharge_shared(cache, 1);
	return true;
}

/* The same for an object of the direct slab, if @page says that it is one. */
static __always_inline bool sgipool_free_direct(struct sgipool_cache *cache, void *obj,
						struct page *page)
{
	struct kmem_cache *slab = READ_ONCE(cache->direct);

	if (!slab || !sgipool_is_from(slab, page))
		return false;
	/* With preemption off, so that a new limit cannot miss it. */
	__sgipool_count(cache->cpus->slab_frees, 1);
	preempt_enable();
	sgipool_slab_free(obj);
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
		struct page *page = __sgipool_page(obj);
		unsigned long owner = __sgipool_owner_of(obj);

		if (likely(__sgipool_push(raw_cpu_ptr(READ_ONCE(cache->entry.push_to)), obj,
					  owner))) {
			preempt_enable();
			return;
		}
		if (sgipool_push_limited(cache, obj, owner) ||
		    sgipool_free_direct(cache, obj, page))
			return;
	}
	preempt_enable();
	sgipool_slow_free(cache, obj, NULL, caller ?: _RET_IP_);
}

/* A free that names no cache. @size is what the caller claims, if it is @sized. */
static __always_inline void sgipool_quick_free_any(const void *p, size_t size, bool sized,
						   unsigned long caller)
{
	__sgipool_might_free(p);
	if (!__sgipool_may_be_pooled(p)) {
		if (ZERO_OR_NULL_PTR(p))
			return;
	} else if (sgipool_is_pool_page(__sgipool_page(p))) {
		unsigned long owner = __sgipool_owner_of(p);
		bool pushed;

		preempt_disable();
		pushed = __sgipool_push(raw_cpu_ptr(READ_ONCE(__sgipool_owner(owner)->list)), p,
					owner);
		preempt_enable();
		if (pushed)
			return;
	} else if (__sgipool_front_was_plain() && folio_test_slab(page_folio(__sgipool_page(p)))) {
		sgipool_slab_free(p);
		return;
	}
	if (sized)
		sgipool_slow_free(sgipool_front, (void *)p, &size, caller ?: _RET_IP_);
	else
		sgipool_slow_free(sgipool_front, (void *)p, NULL, caller ?: _RET_IP_);
}

#endif /* _SGIPOOL_QUICK_H */
