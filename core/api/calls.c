// SPDX-License-Identifier: GPL-2.0
/* The allocations and frees, as clients' inline code calls them. */
#include "api.h"

void *__sgipool_cache_alloc(struct sgipool_cache *cache, gfp_t gfp)
{
	if (!__sgipool_accept(cache))
		return NULL;
	return sgipool_quick_alloc(cache, gfp, NUMA_NO_NODE, 0);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_alloc);

static noinline __cold void *calls_refuse_pinned(struct sgipool_cache *cache)
{
	preempt_enable();
	__sgipool_refuse(cache);
	return NULL;
}

/* The _missed functions are parts of inline calls, which ftrace does not see either. */
notrace void *__sgipool_cache_alloc_missed(struct sgipool_cache *cache, gfp_t gfp)
{
	if (!__sgipool_is_ours(cache))
		return calls_refuse_pinned(cache);
	return sgipool_alloc_pinned(cache, gfp, NUMA_NO_NODE, 0, true);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_alloc_missed);

notrace void *__sgipool_clear_object(struct sgipool_cache *cache, void *obj)
{
	return sgipool_clear(obj, cache->grains_size);
}
EXPORT_SYMBOL_GPL(__sgipool_clear_object);

void *sgipool_cache_alloc_node(struct sgipool_cache *cache, gfp_t gfp, int nid)
{
	if (!__sgipool_accept(cache))
		return NULL;
	return sgipool_quick_alloc(cache, gfp, nid, 0);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_node);

void *__sgipool_alloc(size_t size, gfp_t gfp)
{
	return sgipool_quick_alloc_size(size, gfp, NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(__sgipool_alloc);

notrace void *__sgipool_alloc_missed(size_t size, gfp_t gfp)
{
	return sgipool_alloc_pinned(sgipool_class_for(size), gfp, NUMA_NO_NODE, size, true);
}
EXPORT_SYMBOL_GPL(__sgipool_alloc_missed);

void *sgipool_alloc_node(size_t size, gfp_t gfp, int nid)
{
	return sgipool_quick_alloc_size(size, gfp, nid);
}
EXPORT_SYMBOL_GPL(sgipool_alloc_node);

/* For a caller that has a request already, because it may need more than a size. */
void *sgipool_front_alloc(struct sgipool_request *req)
{
	bool popped;
	void *obj;

	__sgipool_might_alloc(req->gfp);
	preempt_disable();
	popped = sgipool_list_suits(req->gfp, NUMA_NO_NODE) && sgipool_quick_pop(req->cache, &obj);
	preempt_enable();
	if (!popped)
		return sgipool_slow_alloc_one(req);
	return sgipool_clear(obj, sgipool_bytes_to_clear(req->cache, req->gfp));
}

bool sgipool_alloc_bulk_for(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs,
			    unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(cache, cache->entry.size, gfp, caller);

	return !n || sgipool_slow_alloc(&req, n, objs);
}

bool sgipool_cache_alloc_bulk(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs)
{
	return __sgipool_accept(cache) && sgipool_alloc_bulk_for(cache, gfp, n, objs, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_bulk);

/* An error path may free NULL before it has a cache. */
static __always_inline void calls_free_pinned(struct sgipool_cache *cache, void *obj)
{
	if (!ZERO_OR_NULL_PTR(obj) && !__sgipool_is_ours(cache))
		calls_refuse_pinned(cache);
	else
		sgipool_free_rest_pinned(cache, obj, NULL, _RET_IP_);
}

notrace void __sgipool_cache_free_missed(struct sgipool_cache *cache, void *obj)
{
	calls_free_pinned(cache, obj);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_free_missed);

void __sgipool_cache_free(struct sgipool_cache *cache, void *obj)
{
	preempt_disable();
	if (likely(__sgipool_cache_push(cache, obj)))
		preempt_enable();
	else
		calls_free_pinned(cache, obj);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_free);

void sgipool_cache_free_bulk(struct sgipool_cache *cache, size_t n, void **objs)
{
	if (n && __sgipool_accept(cache))
		sgipool_free_many(cache, n, objs, _RET_IP_);
}
EXPORT_SYMBOL_GPL(sgipool_cache_free_bulk);

void __sgipool_free(const void *p)
{
	sgipool_quick_free_any(p, NULL, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_free);

void __sgipool_free_sized(const void *p, size_t size)
{
	sgipool_quick_free_any(p, &size, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_free_sized);

void sgipool_free_for(const void *p, unsigned long caller)
{
	sgipool_quick_free_any(p, NULL, caller);
}
