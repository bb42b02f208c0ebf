// SPDX-License-Identifier: GPL-2.0
/* The allocations and frees of one object, as clients' inline code calls them. */
#include "api.h"

void *__sgipool_cache_alloc(struct sgipool_cache *cache, gfp_t gfp)
{
	if (!__sgipool_accept(cache))
		return NULL;
	return sgipool_quick_alloc(cache, gfp, NUMA_NO_NODE, 0, false);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_alloc);

/* The _missed functions are parts of inline calls, which ftrace does not see either. */
notrace void *__sgipool_cache_alloc_missed(struct sgipool_cache *cache, gfp_t gfp)
{
	if (!__sgipool_accept(cache)) {
		preempt_enable();
		return NULL;
	}
	return sgipool_alloc_pinned(cache, gfp, NUMA_NO_NODE, 0, false, false);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_alloc_missed);

void *sgipool_cache_alloc_node(struct sgipool_cache *cache, gfp_t gfp, int nid)
{
	if (!__sgipool_accept(cache))
		return NULL;
	return sgipool_quick_alloc(cache, gfp, nid, 0, false);
}
EXPORT_SYMBOL_GPL(sgipool_cache_alloc_node);

void *__sgipool_alloc(size_t size, gfp_t gfp)
{
	return sgipool_quick_alloc_size(size, gfp, NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(__sgipool_alloc);

notrace void *__sgipool_alloc_missed(size_t size, gfp_t gfp)
{
	return sgipool_alloc_pinned(sgipool_classes[__sgipool_class(size)], gfp, NUMA_NO_NODE, size,
				    true, false);
}
EXPORT_SYMBOL_GPL(__sgipool_alloc_missed);

void *sgipool_alloc_node(size_t size, gfp_t gfp, int nid)
{
	return sgipool_quick_alloc_size(size, gfp, nid);
}
EXPORT_SYMBOL_GPL(sgipool_alloc_node);

void __sgipool_cache_free(struct sgipool_cache *cache, void *obj)
{
	if (!ZERO_OR_NULL_PTR(obj) && __sgipool_accept(cache))
		sgipool_quick_free(cache, obj, 0);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_free);

notrace void __sgipool_cache_free_missed(struct sgipool_cache *cache, void *obj,
					 unsigned long owner)
{
	if (ZERO_OR_NULL_PTR(obj) || !__sgipool_accept(cache)) {
		preempt_enable();
		return;
	}
	if (sgipool_push_limited(cache, obj, owner) || sgipool_free_direct(cache, obj))
		return;
	preempt_enable();
	sgipool_slow_free(cache, obj, NULL, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_cache_free_missed);

void __sgipool_free(const void *p)
{
	sgipool_quick_free_any(p, 0, false, 0);
}
EXPORT_SYMBOL_GPL(__sgipool_free);

void __sgipool_free_sized(const void *p, size_t size)
{
	sgipool_quick_free_any(p, size, true, 0);
}
EXPORT_SYMBOL_GPL(__sgipool_free_sized);

void sgipool_free_for(const void *p, unsigned long caller)
{
	sgipool_quick_free_any(p, 0, false, caller);
}
