// SPDX-License-Identifier: GPL-2.0
/*
 * The functions behind the kernel's inline kmalloc(). For a constant size that has chosen the
 * cache already. For any other we choose it as the kernel would, in the caller's partition.
 */
#include <linux/mempool.h>

#include "dropin.h"

static __always_inline void *dropin_kmalloc_from(struct kmem_cache *slab, gfp_t gfp, int nid,
						 size_t size)
{
	__sgipool_might_alloc(gfp);
	preempt_disable();
	/* A size of 0 would mean kmem_cache_alloc(). */
	return sgipool_rack_alloc_pinned(sgipool_rack_find(slab), slab, gfp, nid, size ?: 1);
}

REPLACEMENT(notrace void *, kmalloc_cache, struct kmem_cache *slab, gfp_t gfp, size_t size)
{
	return dropin_kmalloc_from(slab, gfp, NUMA_NO_NODE, size);
}

REPLACEMENT(void *, kmalloc_cache_node, struct kmem_cache *slab, gfp_t gfp, int nid, size_t size)
{
	return dropin_kmalloc_from(slab, gfp, nid, size);
}

REPLACEMENT(notrace void *, kmalloc_size, SGIPOOL_SIZE_PARAMS(size), gfp_t gfp)
{
	struct sgipool_rack *rack = sgipool_kmalloc_rack(size, gfp, sgipool_partition_here());

	if (likely(rack))
		return sgipool_rack_kmalloc(rack, size, gfp, NUMA_NO_NODE);
	return sgipool_noprof(__kmalloc_node_track_caller)(SGIPOOL_BUCKET_ARGS(size, NULL), gfp,
							   NUMA_NO_NODE, _RET_IP_);
}

REPLACEMENT(void *, kmalloc_size_node, SGIPOOL_BUCKET_PARAMS(size, buckets), gfp_t gfp, int nid)
{
	struct sgipool_rack *rack = sgipool_kmalloc_rack(size, gfp, sgipool_partition_here());

	if (likely(rack) && !sgipool_buckets(buckets))
		return sgipool_rack_kmalloc(rack, size, gfp, nid);
	return sgipool_noprof(__kmalloc_node_track_caller)(SGIPOOL_BUCKET_ARGS(size, buckets), gfp,
							   nid, _RET_IP_);
}

REPLACEMENT(void *, mempool_kmalloc, gfp_t gfp, void *data)
{
	size_t size = (size_t)data;
	struct sgipool_rack *rack = sgipool_kmalloc_rack(size, gfp, sgipool_partition_of(_RET_IP_));

	if (likely(rack))
		return sgipool_rack_kmalloc(rack, size, gfp, NUMA_NO_NODE);
	return mempool_kmalloc(gfp, data);
}

/* With SGIPOOL_DROPIN_KMALLOC, the macros of include/dropin_kmalloc.h call this one. */
void *__sgipool_pool_kmalloc(size_t size, gfp_t gfp, int nid)
{
	return sgipool_quick_alloc_size(size, gfp, nid);
}
EXPORT_SYMBOL_GPL(__sgipool_pool_kmalloc);
