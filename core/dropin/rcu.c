// SPDX-License-Identifier: GPL-2.0
/*
 * kfree_rcu() and its like. A slab object waits in a magazine if it can, and else is left to the
 * kernel. A pool object waits on its cache's list.
 */
#include <linux/rcupdate.h>

#include "../path/limit.h"
#include "../path/rcu.h"
#include "dropin.h"

/* Returns whether a magazine took @p, which lies in the slab that begins with @page. */
static __always_inline bool dropin_defer_slab(struct page *page, void *p)
{
	struct sgipool_rack *rack;

	preempt_disable();
	rack = sgipool_rack_find(sgipool_slab_cache(page));
	if (likely(rack->takes_any) && !(tracepoint_enabled(kfree) && sgipool_kfree_is_traced()))
		return sgipool_rack_defer_pinned(rack, page, p);
	preempt_enable();
	return false;
}

/* Whether a slab object needs its cache's list: it is counted, or no destroy would wait for it. */
static bool dropin_needs_list(const void *p)
{
	struct sgipool_cache *owner = sgipool_slab_owner(p);

	return owner && (owner->backing.counted || !SGIPOOL_SLAB_AWAITS_KFREE_RCU);
}

/* Only the kernel can wait with a head of one word, and it will not tell us of the free. */
static void dropin_count_early(const void *p)
{
	struct sgipool_cache *owner = sgipool_slab_owner(p);

	if (owner->backing.counted)
		sgipool_discharge(owner, 1);
}

static noinline bool dropin_defer_rarely(void *head, void *p, unsigned long caller)
{
	bool pooled = sgipool_owns(p);

	if (!pooled && (sgipool_identify(p) != SGIPOOL_IN_SLAB || !dropin_needs_list(p)))
		return false;
	if (!head) {
		synchronize_rcu();
		sgipool_free_for(p, caller);
	} else if (pooled) {
		sgipool_free_rcu_word(p, head, caller);
	} else if (sgipool_kfree_rcu_head_is_whole()) {
		sgipool_free_rcu_for(p, head, caller);
	} else {
		dropin_count_early(p);
		return false;
	}
	return true;
}

/*
 * Returns false if the kernel is to free the object. @p is that, or on older kernels the offset
 * of @head in it. There may be no @head.
 */
static __always_inline bool dropin_defer(void *head, void *p)
{
	struct page *page;

	if (head && (unsigned long)p < SZ_4K)
		p = head - (unsigned long)p;
	if (head && __sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p))) {
		sgipool_free_rcu_word(p, head, _RET_IP_);
		return true;
	}
	if (sgipool_in_slab(p, &page) && dropin_defer_slab(page, p)) {
		sgipool_trace_passed_free(p, true);
		return true;
	}
	if (dropin_defer_rarely(head, p, _RET_IP_))
		return true;
	sgipool_trace_passed_free(p, true);
	return false;
}

REPLACEMENT(void, kvfree_call_rcu, void *head, void *p)
{
	if (!dropin_defer(head, p))
		kvfree_call_rcu(head, p);
}

/* Tiny RCU takes an offset in place of @func to mean kvfree(). */
REPLACEMENT(void, call_rcu, struct rcu_head *head, rcu_callback_t func)
{
	if ((unsigned long)func >= SZ_4K || !dropin_defer(head, func))
		call_rcu(head, func);
}

/* Some kernels declare the barrier but keep it to themselves, so it must be looked up. */
REPLACEMENT(void, kvfree_rcu_barrier, void)
{
	void (*barrier)(void) = __symbol_get("kvfree_rcu_barrier");

	sgipool_rcu_barrier();
	sgipool_racks_barrier();
	if (barrier) {
		barrier();
		__symbol_put("kvfree_rcu_barrier");
	}
}
