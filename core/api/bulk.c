// SPDX-License-Identifier: GPL-2.0
/*
 * Many objects in one call. A run is the fast path with the gate shut once for
 * all its objects. Whatever ends a run is left to the slow path of a single call.
 */
#include "api.h"

/*
 * Shuts this CPU's gate. Finds preemption off, and turns it on if it fails. Working on
 * a @copy lets the compiler keep the list in registers.
 */
static __always_inline struct __sgipool_list *bulk_enter(struct __sgipool_list __percpu *lists,
							 struct __sgipool_list *copy)
{
	struct __sgipool_list *list = raw_cpu_ptr(lists);
	unsigned long owner;

	if (!__sgipool_enter(&list->gate, &owner)) {
		preempt_enable();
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
	list->room = copy->room;
	__sgipool_open(&list->gate, copy->gate);
	preempt_enable();
}

/* A pop must be @charged if there is a limit, and only then. That can change during a bulk. */
static __always_inline void **bulk_pop_run(struct sgipool_cache *cache, void **objs, void **end,
					   bool charged)
{
	struct __sgipool_list copy, *list;

	preempt_disable();
	if (sgipool_is_limited(cache) != charged) {
		preempt_enable();
		return objs;
	}
	list = bulk_enter(READ_ONCE(cache->quick_pop), &copy);
	if (!list)
		return objs;
	while (objs < end && __sgipool_unlink(&copy, copy.link_offset, objs))
		objs++;
	bulk_leave(list, &copy);
	return objs;
}

/* Whether @obj may be pushed after @last: it differs, and is in its page or one of @owner's. */
static bool bulk_may_follow(const void *obj, const void *last, unsigned long owner)
{
	unsigned long differing = (unsigned long)obj ^ (unsigned long)last;

	if (likely(differing - 1 < PAGE_SIZE - 1))
		return true;
	return differing && __sgipool_may_be_pooled(obj) && __sgipool_owner_of(obj) == owner;
}

/* If @limited is stale, its list is shut. */
static __always_inline void **bulk_push_run(struct sgipool_cache *cache, void **objs, void **end,
					    bool limited)
{
	struct __sgipool_list copy, *list;
	void **first = objs, *last;

	preempt_disable();
	list = bulk_enter(limited ? READ_ONCE(cache->quick_push) : READ_ONCE(cache->entry.push_to),
			  &copy);
	if (!list)
		return objs;
	end = objs + min_t(size_t, end - objs, copy.room);
	/* For an empty list, any address will do whose page holds no object. */
	last = __sgipool_is_end(copy.head) ? list : copy.head;
	while (objs < end && bulk_may_follow(*objs, last, copy.gate)) {
		last = *objs++;
		__sgipool_might_free(last);
		__sgipool_relink(&copy, last, copy.link_offset);
	}
	copy.room -= objs - first;
	bulk_leave(list, &copy);
	if (limited && objs != first)
		sgipool_uncharge(cache, objs - first);
	return objs;
}

void sgipool_free_bulk_for(struct sgipool_cache *cache, size_t n, void **objs, unsigned long caller)
{
	void **end = objs + n;

	while (objs < end) {
		unsigned long mode = READ_ONCE(cache->mode);
		void **from = objs;

		if (!(mode & ~SGIPOOL_MODES_INLINE_PUSH))
			objs = bulk_push_run(cache, objs, end, false);
		else if (!(mode & ~SGIPOOL_MODES_QUICK_PUSH))
			objs = bulk_push_run(cache, objs, end, true);
		if (objs == from)
			sgipool_quick_free(cache, *objs++, caller);
	}
}

void sgipool_cache_free_bulk(struct sgipool_cache *cache, size_t n, void **objs)
{
	if (n && __sgipool_accept(cache))
		sgipool_free_bulk_for(cache, n, objs, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_free_bulk);

/* __GFP_ZERO erased the init_once state, and the caller never gets these to restore it. */
static void bulk_unwind(const struct sgipool_request *req, size_t n, void **objs)
{
	if ((req->gfp & __GFP_ZERO) && req->cache->args.init_once)
		for (size_t i = 0; i < n; i++)
			req->cache->args.init_once(objs[i]);
	sgipool_free_bulk_for(req->cache, n, objs, req->caller);
}

static __always_inline void **bulk_alloc_run(struct sgipool_cache *cache, gfp_t gfp, void **objs,
					     void **end, bool charged)
{
	void **next = sgipool_may_pop(gfp) ? bulk_pop_run(cache, objs, end, charged) : objs;
	size_t bytes = sgipool_bytes_to_clear(cache, gfp);

	while (bytes && objs < next)
		sgipool_clear(*objs++, bytes);
	return next;
}

/* Fills the array from @next on, or else frees all that it has. */
static bool bulk_alloc_try(struct sgipool_request *req, void **objs, void **next, void **end)
{
	struct sgipool_cache *cache = req->cache;

	/* A bulk that has objects began without a limit. It must not wait while it holds them. */
	req->charged = (sgipool_mode(cache) & (SGIPOOL_MODE_LIMIT | SGIPOOL_MODE_DEAD)) ==
		       SGIPOOL_MODE_LIMIT && next == objs;
	req->failure = SGIPOOL_OVER_LIMIT;
	if (req->charged && !sgipool_charge_request(req, end - next))
		return false;
	while ((next = bulk_alloc_run(cache, req->gfp, next, end, req->charged)) < end &&
	       (*next = sgipool_alloc_request(req)))
		next++;
	if (next < end && req->charged)
		sgipool_uncharge(cache, end - next);
	if (next < end)
		bulk_unwind(req, next - objs, objs);
	return next == end;
}

static noinline bool bulk_alloc_rest(struct sgipool_cache *cache, gfp_t gfp, void **objs,
				     void **next, void **end, unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(cache, cache->entry.size, gfp);
	bool done;

	req.caller = caller;
	req.in_bulk = true;
	while (!(done = bulk_alloc_try(&req, objs, next, end)) &&
	       sgipool_reserve_wait(&req, end - objs))
		next = objs;
	if (!done)
		sgipool_failed(&req, req.failure);
	sgipool_request_end(&req);
	return done;
}

bool sgipool_alloc_bulk_for(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs,
			    unsigned long caller)
{
	void **end = objs + n, **next = bulk_alloc_run(cache, gfp, objs, end, false);

	return next == end || bulk_alloc_rest(cache, gfp, objs, next, end, caller);
}

bool sgipool_cache_alloc_bulk(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs)
{
	return __sgipool_accept(cache) && sgipool_alloc_bulk_for(cache, gfp, n, objs, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_bulk);
