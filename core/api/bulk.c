// SPDX-License-Identifier: GPL-2.0
/*
 * Many objects in one call. A run is the fast path with the gate shut once for
 * all its objects. Whatever ends a run is left to the slow path of a single call.
 */
#include "api.h"

/* Shuts this CPU's gate. Working on a @copy lets the compiler keep the list in registers. */
static __always_inline struct __sgipool_list *bulk_enter(struct sgipool_cache *cache,
							 struct __sgipool_list *copy)
{
	struct __sgipool_list __percpu *lists = READ_ONCE(cache->entry.list);
	struct __sgipool_list *list = get_cpu_ptr(lists);
	unsigned long owner;

	if (!__sgipool_enter(list, &owner)) {
		put_cpu_ptr(lists);
		return NULL;
	}
	*copy = *list;
	copy->gate = owner;
	return list;
}

static __always_inline void bulk_leave(struct __sgipool_list *list, struct __sgipool_list *copy)
{
	list->head = copy->head;
	list->allocs = copy->allocs;
	list->mark = copy->mark;
	__sgipool_open(list, copy->gate);
	preempt_enable();
}

static void **bulk_pop_run(struct sgipool_cache *cache, void **objs, void **end)
{
	struct __sgipool_list copy, *list = bulk_enter(cache, &copy);

	if (!list)
		return objs;
	while (objs < end && !__sgipool_is_end(copy.head))
		*objs++ = __sgipool_unlink(&copy, copy.link_offset);
	bulk_leave(list, &copy);
	return objs;
}

/* Whether @obj may be pushed after @last: it differs, and is in its page or one of @owner's. */
static bool bulk_may_follow(const void *obj, const void *last, unsigned long owner)
{
	unsigned long differing = (unsigned long)obj ^ (unsigned long)last;

	if (likely(differing - 1 < PAGE_SIZE - 1))
		return true;
	return differing && __sgipool_is_linear(obj) && __sgipool_owner_of(obj) == owner;
}

static void **bulk_push_run(struct sgipool_cache *cache, void **objs, void **end)
{
	struct __sgipool_list copy, *list = bulk_enter(cache, &copy);
	void *last;

	if (!list)
		return objs;
	end = objs + min_t(size_t, end - objs, (unsigned long)copy.allocs - copy.mark);
	/* For an empty list, any address will do whose page holds no object. */
	last = __sgipool_is_end(copy.head) ? list : copy.head;
	while (objs < end && bulk_may_follow(*objs, last, copy.gate)) {
		last = *objs++;
		__sgipool_relink(&copy, last, copy.link_offset);
	}
	bulk_leave(list, &copy);
	return objs;
}

void sgipool_cache_free_bulk(struct sgipool_cache *cache, size_t n, void **objs)
{
	void **end = objs + n;

	while ((objs = sgipool_mode(cache) ? objs : bulk_push_run(cache, objs, end)) < end)
		__sgipool_cache_free_slow(cache, *objs++);
}
EXPORT_SYMBOL_GPL(sgipool_cache_free_bulk);

/* __GFP_ZERO erased the init_once state, and the caller never gets these to restore it. */
static void bulk_unwind(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs)
{
	if ((gfp & __GFP_ZERO) && cache->args.init_once)
		for (size_t i = 0; i < n; i++)
			cache->args.init_once(objs[i]);
	sgipool_cache_free_bulk(cache, n, objs);
}

static __always_inline void **bulk_alloc_run(struct sgipool_cache *cache, gfp_t gfp, void **objs,
					     void **end)
{
	void **next = __sgipool_may_pop(gfp) ? bulk_pop_run(cache, objs, end) : objs;

	if (__sgipool_wants_zero(gfp))
		while (objs < next)
			__sgipool_zero(&cache->entry, *objs++, 0, gfp);
	return next;
}

static noinline bool bulk_alloc_rest(struct sgipool_cache *cache, gfp_t gfp, void **objs,
				     void **next, void **end, unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(cache, cache->entry.size, gfp);

	req.caller = caller;
	/* With a limit the gate never opens, so we have no object yet. */
	req.prepaid = sgipool_mode(cache) & SGIPOOL_MODE_LIMIT;
	if (req.prepaid && !sgipool_charge_request(&req, end - next)) {
		atomic_long_inc(&cache->failures);
		sgipool_request_end(&req);
		return false;
	}
	while (next < end && (*next = sgipool_alloc_request(&req)))
		next = sgipool_mode(cache) ? next + 1 : bulk_alloc_run(cache, gfp, next + 1, end);
	if (next < end && req.prepaid)
		sgipool_uncharge(cache, end - next);
	if (next < end)
		bulk_unwind(cache, gfp, next - objs, objs);
	sgipool_request_end(&req);
	return next == end;
}

bool sgipool_cache_alloc_bulk(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs)
{
	void **end = objs + n, **next = bulk_alloc_run(cache, gfp, objs, end);

	return next == end || bulk_alloc_rest(cache, gfp, objs, next, end, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_bulk);
