// SPDX-License-Identifier: GPL-2.0
/* krealloc(), kvrealloc() and ksize(). The kernel's own serve whatever the kernel may free. */
#include "dropin.h"

REPLACEMENT(size_t, ksize, const void *p)
{
	if (sgipool_owns(p))
		return sgipool_usable_size(p);
	return ksize(p);
}

/* The contents of our object move to @to, which the slab allocator or vmalloc gave. */
static void *dropin_move(void *to, const void *p, size_t size, unsigned long caller)
{
	enum sgipool_memory memory = sgipool_identify_for(sgipool_front, p);

	if (memory != SGIPOOL_IN_POOL && memory != SGIPOOL_IN_SLAB) {
		kvfree(to);
		return NULL;
	}
	return sgipool_move(to, p, min(size, sgipool_usable_size(p)), caller);
}

/* What the kernel's krealloc() made of @old, which may have been traced as ours. */
static void *dropin_trace_resize(void *resized, const void *old, size_t size, gfp_t gfp,
				 unsigned long caller)
{
	struct sgipool_request req = SGIPOOL_REQUEST(sgipool_front, size, gfp, caller);

	req.old = old;
	if (!size)
		sgipool_trace_free(sgipool_front, old, caller, false);
	else if (resized)
		sgipool_trace_alloc(&req, resized);
	return resized;
}

void *__sgipool_krealloc(const void *p, size_t size, gfp_t gfp)
{
	if (sgipool_must_see_free(p))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	if (unlikely(READ_ONCE(sgipool_traced_events)))
		return dropin_trace_resize(krealloc(p, size, gfp), p, size, gfp, _RET_IP_);
	return sgipool_noprof(krealloc)(p, size, gfp);
}
EXPORT_SYMBOL_GPL(__sgipool_krealloc);

#ifdef krealloc_node_align
/* The front end takes no alignment, and resizes on the caller's node. */
static bool is_plain(size_t size, unsigned long align, int nid)
{
	return !size || (align <= __SGIPOOL_GRAIN && nid == NUMA_NO_NODE);
}

REPLACEMENT(void *, krealloc_node_align, const void *p, SGIPOOL_SIZE_PARAMS(size),
	    unsigned long align, gfp_t gfp, int nid)
{
	if (!sgipool_must_see_free(p))
		return krealloc_node_align_noprof(p, SGIPOOL_SIZE_ARGS(size), align, gfp, nid);
	if (is_plain(size, align, nid))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(krealloc_node_align(NULL, size, align, gfp, nid), p, size, _RET_IP_);
}

REPLACEMENT(void *, kvrealloc, const void *p, SGIPOOL_SIZE_PARAMS(size), unsigned long align,
	    gfp_t gfp, int nid)
{
	if (!sgipool_must_see_free(p))
		return kvrealloc_node_align_noprof(p, SGIPOOL_SIZE_ARGS(size), align, gfp, nid);
	if (size <= PAGE_SIZE && is_plain(size, align, nid))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(kvmalloc_node_align(size, align, gfp, nid), p, size, _RET_IP_);
}
#else
/* The caller passes (p, old, size, gfp) or, on newer kernels, (p, size, gfp) and no more. */
REPLACEMENT(void *, kvrealloc, const void *p, size_t second, size_t third, gfp_t fourth)
{
	size_t size = SGIPOOL_KVREALLOC_IS_OLD ? third : second;
	gfp_t gfp = SGIPOOL_KVREALLOC_IS_OLD ? fourth : (__force gfp_t)third;

	if (!sgipool_must_see_free(p))
		return sgipool_kvrealloc(p, second, size, gfp);
	if (size <= PAGE_SIZE)
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(kvmalloc(size, gfp), p, size, _RET_IP_);
}
#endif
