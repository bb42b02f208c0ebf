/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drop-in layer: the slab allocator's interface, on top of sgipool's. sgipool_dropin.h binds
 * a client's calls to these functions, so each has the prototype of its namesake.
 *
 *	create.c	a cache's life
 *	cache.c		allocating from a cache, and freeing to it
 *	kmalloc.c	kmalloc() and its like
 *	free.c		kfree() and its like
 *	rcu.c		kfree_rcu()
 *	realloc.c	krealloc() and ksize()
 *
 * A struct kmem_cache pointer is always a real one, and its rack leads to the rest. An allocation
 * gives a slab object, unless its name here has "pool" in it. A client reaches those only by
 * one of the header's switches. Every other call takes either kind of memory, and asks its page.
 */
#ifndef _SGIPOOL_CORE_DROPIN_H
#define _SGIPOOL_CORE_DROPIN_H

#include "../../include/dropin.h"
#include "../api/api.h"

__SGIPOOL_DROPIN_PROTOTYPES;

/* Declares, exports and begins a function that clients know by another name. */
#define REPLACEMENT(type, name, ...)		\
	type __sgipool_##name(__VA_ARGS__);	\
	EXPORT_SYMBOL_GPL(__sgipool_##name);	\
	type __sgipool_##name(__VA_ARGS__)

/* Whether the kernel must not free @p: it is a pool object, or a cache of ours counts it. */
static inline bool sgipool_must_see_free(const void *p)
{
	struct page *page;

	if (!sgipool_in_slab(p, &page))
		return sgipool_owns(p);
	guard(preempt)();
	return sgipool_rack_find(sgipool_slab_cache(page))->counted;
}

/* For memory that the kernel's own function is about to free. It may have been traced as ours. */
static __always_inline void sgipool_trace_passed_free(const void *p, bool rcu)
{
	if (unlikely(READ_ONCE(sgipool_traced_events)))
		sgipool_trace_free(sgipool_front, p, _RET_IP_, rcu);
}

/* create.c */
void sgipool_dropin_reap(void);
void sgipool_dropin_stop(void);

/* free.c */
void sgipool_dropin_free(const void *p, unsigned long caller);

static __always_inline void sgipool_dropin_kfree(const void *p)
{
	preempt_disable();
	if (!sgipool_free_uncounted_pinned(p) && !ZERO_OR_NULL_PTR(p))
		sgipool_dropin_free(p, _RET_IP_);
}

#endif /* _SGIPOOL_CORE_DROPIN_H */
