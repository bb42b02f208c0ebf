// SPDX-License-Identifier: GPL-2.0
/* The rest of an allocation's quick path: a limit, another node, and slab memory. */
#include "limit.h"
#include "quick.h"

/* The charge comes inside the gate: one that we had to undo could have failed another CPU. */
static __always_inline void *quick_pop_limited(struct sgipool_cache *cache,
					       bool (*charge)(struct sgipool_limit *limit, long n))
{
	struct __sgipool_list *list = raw_cpu_ptr(cache->lists);
	unsigned long owner;
	void *next, *obj = NULL;

	if (!__sgipool_enter(&list->gate, &owner))
		return NULL;
	if (__sgipool_second(list, list->link_offset, &next) && charge(cache->limit, 1))
		obj = __sgipool_unlink(list, list->link_offset, next);
	__sgipool_open(&list->gate, owner);
	return obj;
}

static noinline __cold void *quick_no_memory(struct sgipool_cache *cache)
{
	if (cache->backing.counted)
		sgipool_discharge(cache, 1);
	atomic_long_inc(&cache->failures[SGIPOOL_NO_MEMORY]);
	return NULL;
}

static __always_inline void *quick_count_slab(struct sgipool_cache *cache, void *obj,
					      enum sgipool_reason reason)
{
	if (unlikely(!obj))
		return quick_no_memory(cache);
	sgipool_count_fallback(cache, reason);
	return obj;
}

/* The mode has no limit, so counting the object is all there is to admitting it. */
static noinline notrace void *quick_slab_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
						size_t size, unsigned long caller)
{
	struct sgipool_rack *rack = sgipool_rack_for(cache, gfp);
	void *obj;

	if (likely(cache->backing.counted))
		sgipool_live_add_here(cache, 1);
	if (likely(rack)) {
		obj = sgipool_alloc_hooks(sgipool_rack_alloc_pinned(rack, rack->slab, gfp, nid, 0));
		return quick_count_slab(cache, obj, sgipool_slab_reason(gfp));
	}
	preempt_enable();
	if (size)
		obj = sgipool_kmalloc_aligned(size, cache->args.align, gfp, nid, caller);
	else
		obj = sgipool_slab_alloc(cache, gfp, nid, caller);
	return quick_count_slab(cache, obj, sgipool_slab_reason(gfp));
}

static noinline void *quick_give_up(struct sgipool_cache *cache, gfp_t gfp, int nid, size_t size,
				    unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(cache, size, gfp, caller);

	req.nid = nid;
	if (!size)
		req.size = cache->entry.size;
	return sgipool_slow_alloc_one(&req);
}

/* Ends a pop, which may have found no @obj. */
static __always_inline void *quick_end_pinned(struct sgipool_cache *cache, void *obj, gfp_t gfp,
					      int nid, size_t size, unsigned long caller)
{
	preempt_enable();
	if (unlikely(!obj))
		return quick_give_up(cache, gfp, nid, size, caller);
	return sgipool_clear(obj, sgipool_bytes_to_clear(cache, gfp));
}

static noinline notrace void *quick_shared_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
						  unsigned long caller)
{
	void *obj = NULL;

	/* Only the spine knows who must queue behind the waiters. */
	if (!READ_ONCE(cache->limit->wanted))
		obj = quick_pop_limited(cache, sgipool_charge_shared);
	return quick_end_pinned(cache, obj, gfp, nid, 0, caller);
}

static noinline void *quick_remote_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
					  size_t size, unsigned long caller)
{
	struct sgipool_heap *heap = cache->heaps[SGIPOOL_PLAIN];
	void *obj = NULL;
	int from = nid;

	if (nid == NUMA_NO_NODE)
		from = numa_node_id();
	if ((unsigned int)from < nr_node_ids)
		obj = sgipool_heap_take_remote(heap, from);
	if (obj)
		sgipool_live_add_here(cache, 1);
	return quick_end_pinned(cache, obj, gfp, nid, size, caller);
}

/* For a cache whose mode has a limit, and allows a pop. This CPU's list suits the request. */
notrace void *sgipool_alloc_limited_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
					   unsigned long caller)
{
	if (!sgipool_has_credit(cache->limit))
		return quick_shared_pinned(cache, gfp, nid, caller);
	return quick_end_pinned(cache, quick_pop_limited(cache, sgipool_take_credit), gfp, nid, 0,
				caller);
}

/* @size is as for sgipool_alloc_pinned(). */
notrace void *sgipool_alloc_rest_pinned(struct sgipool_cache *cache, gfp_t gfp, int nid,
					size_t size, unsigned long caller)
{
	unsigned long mode = sgipool_mode(cache);

	lockdep_assert_preemption_disabled();
	if (sgipool_needs_slab(mode, gfp)) {
		if (sgipool_mode_may_pass_on(mode))
			return quick_slab_pinned(cache, gfp, nid, size, caller);
	} else if (nr_node_ids > 1 && sgipool_mode_may_pop(mode) && !(mode & SGIPOOL_MODE_LIMIT)) {
		return quick_remote_pinned(cache, gfp, nid, size, caller);
	}
	return quick_end_pinned(cache, NULL, gfp, nid, size, caller);
}

/* For a size above the classes. */
void *sgipool_alloc_large(size_t size, gfp_t gfp, int nid, unsigned long caller)
{
	if (unlikely(!sgipool_mode_may_pass_on(sgipool_mode(sgipool_front))))
		return quick_give_up(sgipool_front, gfp, nid, size, caller);
	return quick_count_slab(sgipool_front, sgipool_kmalloc(size, gfp, nid, caller),
				SGIPOOL_FOR_SIZE);
}
