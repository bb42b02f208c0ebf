// SPDX-License-Identifier: GPL-2.0
/* Asking about an allocation, and changing its size. */
#include "api.h"

bool sgipool_owns(const void *p)
{
	return sgipool_is_marked(p);
}
EXPORT_SYMBOL_GPL(sgipool_owns);

static size_t usable_pool_size(const void *p)
{
	struct sgipool_heap *heap = sgipool_heap_of(p);

	if (heap->quarantine)
		return sgipool_guard_size(p);
	return heap->cache->entry.size;
}

static size_t usable_slab_size(const void *p)
{
	size_t size = ksize(p);

	/* KASAN forbids the slack until it is claimed, which never moves the memory. */
	if (IS_ENABLED(CONFIG_KASAN) && size)
		WARN_ON_ONCE(krealloc(p, size, GFP_NOWAIT) != p);
	return size;
}

size_t sgipool_usable_size(const void *p)
{
	if (sgipool_is_marked(p)) {
		guard(rcu)();
		if (sgipool_identify_for(sgipool_front, p) == SGIPOOL_IN_POOL)
			return usable_pool_size(p);
	} else if (sgipool_identify(p) == SGIPOOL_IN_SLAB) {
		return usable_slab_size(p);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(sgipool_usable_size);

/* Moves the first @size bytes of @from to @to, if there is one, and then frees @from. */
void *sgipool_move(void *to, const void *from, size_t size, unsigned long caller)
{
	if (to) {
		memcpy(to, from, size);
		sgipool_free_for(from, caller);
	}
	return to;
}

/* Keeps @p, which has room. Zeroes the tail now, since growing in place later will not. */
static void *realloc_in_place(struct sgipool_heap *heap, void *p, size_t size, gfp_t gfp)
{
	if (!sgipool_is_front(heap->cache))
		return p;
	if (heap->quarantine)
		sgipool_guard_trim(p, size);
	else if (sgipool_bytes_to_clear(heap->cache, gfp))
		memset(p + size, 0, heap->cache->entry.size - size);
	return p;
}

static void *realloc_pool_memory(struct sgipool_request *req, void *p)
{
	struct sgipool_heap *heap = sgipool_heap_of(p);
	gfp_t gfp = req->gfp;
	size_t old_size;
	void *moved;

	if (heap->quarantine && !sgipool_guard_check_live(p))
		return NULL;
	/* Guard always moves, so that a pointer kept from before is caught. */
	if (heap->cache == req->cache && !heap->quarantine)
		return realloc_in_place(heap, p, req->size, gfp);

	old_size = usable_pool_size(p);
	if (req->size <= old_size)
		req->gfp = sgipool_gfp_noretry(gfp);
	moved = sgipool_front_alloc(req);
	if (!moved && req->size <= old_size)
		return realloc_in_place(heap, p, req->size, gfp);
	return sgipool_move(moved, p, min(req->size, old_size), req->caller);
}

/*
 * Only krealloc() knows how much of slab memory is in use, and which part to clear,
 * so it goes first even if the result then moves to a class. ksize() would spoil that.
 */
static void *realloc_slab_memory(struct sgipool_request *req, void *p)
{
	struct sgipool_request resize = *req;
	void *resized, *moved;

	resize.cache = sgipool_front;
	resize.old = p;
	resized = sgipool_slow_alloc_one(&resize);
	/* An injected failure must not stop a shrink. */
	if (!resized && req->size <= ksize(p))
		resized = krealloc(p, req->size, req->gfp);
	if (!resized || req->cache == sgipool_front)
		return resized;

	/* Slab memory may stay if it must, unless it is less aligned than the class. */
	if (sgipool_needs_slab(sgipool_mode(req->cache), req->gfp) &&
	    IS_ALIGNED((unsigned long)resized, req->cache->args.align))
		return resized;
	req->gfp = sgipool_gfp_noretry(req->gfp);
	moved = sgipool_move(sgipool_front_alloc(req), resized, req->size, req->caller);
	if (!moved)
		return resized;
	return moved;
}

/* krealloc() would free a cache's slab object behind that cache's back. */
static void *realloc_cache_object(struct sgipool_request *req, void *p, size_t old_size)
{
	if (req->size <= old_size)
		return p;
	return sgipool_move(sgipool_front_alloc(req), p, old_size, req->caller);
}

void *sgipool_realloc_for(const void *p, size_t size, gfp_t gfp, unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(sgipool_cache_for(size), size, gfp, caller);
	struct sgipool_cache *owner;
	enum sgipool_memory memory;

	if (!size) {
		sgipool_free_for(p, caller);
		return ZERO_SIZE_PTR;
	}
	if (ZERO_OR_NULL_PTR(p))
		return sgipool_front_alloc(&req);
	if ((sgipool_mode(sgipool_front) & SGIPOOL_MODE_GUARD) &&
	    !sgipool_check_single(sgipool_front, p))
		return NULL;

	memory = sgipool_identify_for(sgipool_front, p);
	if (memory == SGIPOOL_IN_POOL)
		return realloc_pool_memory(&req, (void *)p);
	if (memory != SGIPOOL_IN_SLAB)
		return NULL;
	owner = sgipool_slab_owner(p);
	if (owner && owner->backing.counted)
		return realloc_cache_object(&req, (void *)p, owner->entry.size);
	return realloc_slab_memory(&req, (void *)p);
}

void *sgipool_realloc(const void *p, size_t size, gfp_t gfp)
{
	return sgipool_realloc_for(p, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_realloc);
