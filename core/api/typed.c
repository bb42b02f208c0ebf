// SPDX-License-Identifier: GPL-2.0
/*
 * What the typed layer needs out of line. An array's memory comes from the front end,
 * with a prefix for the count if a destructor will need that:
 *
 *	| padding, count | element 0 | element 1 | ...
 *			 ^ the array
 *
 * Under guard an array is never mistaken for a single object, even if it has no
 * prefix. A guarded object's record says which it is, and a ledger does for slab memory.
 */
#include "api.h"

void *__sgipool_overflow(size_t n, size_t size, gfp_t gfp)
{
	if (!(gfp & __GFP_NOWARN))
		pr_err_ratelimited("sgipool: cannot allocate %zu elements of %zu bytes: the size overflows\n",
				   n, size);
	return NULL;
}
EXPORT_SYMBOL_GPL(__sgipool_overflow);

void *__sgipool_array_alloc(size_t n, size_t size, size_t align, size_t prefix, gfp_t gfp)
{
	size_t bytes = size_add(size_mul(n, size), prefix);
	struct sgipool_request req =
		SGIPOOL_REQUEST(sgipool_cache_for(bytes), bytes, gfp, _RET_IP_);
	void *p;

	if (!n)
		return ZERO_SIZE_PTR;
	if (bytes == SIZE_MAX) {
		__sgipool_overflow(n, size, gfp);
		return ERR_PTR(-EOVERFLOW);
	}

	/* The size is a multiple of @align, so its class is aligned well enough. */
	req.align = align;
	p = sgipool_front_alloc(&req);
	if (!p)
		return ERR_PTR(-ENOMEM);
	if (sgipool_is_guarded(p)) {
		sgipool_guard_mark_array(p + prefix);
	} else if ((sgipool_mode(sgipool_front) & SGIPOOL_MODE_GUARD) &&
		   !sgipool_ledger_add(&sgipool_arrays, p + prefix, bytes, req.caller, gfp)) {
		sgipool_free_for(p, req.caller);
		return ERR_PTR(-ENOMEM);
	}
	if (prefix)
		((size_t *)(p + prefix))[-1] = n;
	return p + prefix;
}
EXPORT_SYMBOL_GPL(__sgipool_array_alloc);

/* Returns whether @array may be a live one, and makes it plain memory. */
static bool array_unmark(const void *array)
{
	guard(rcu)();
	if (sgipool_is_guarded(array))
		return sgipool_guard_is_array(array, true);
	if (sgipool_ledger_find(&sgipool_arrays, array, true))
		return true;
	/* Pairs with smp_wmb() in sgipool_cache_set_guard(), which may have emptied the ledger. */
	smp_rmb();
	/* An array from a time without guard is in no ledger. */
	return !READ_ONCE(sgipool_front_always_guarded);
}

/* Returns whether @array is one, and may now be destructed and freed. */
bool __sgipool_array_release(const void *array)
{
	if (array_unmark(array))
		return true;
	sgipool_guard_report_array(NULL, array, "is deleted as an array, but is no live array");
	return false;
}
EXPORT_SYMBOL_GPL(__sgipool_array_release);

/* Returns whether @obj is a live, single object as far as guard can tell. Else reports. */
bool __sgipool_may_destruct(struct sgipool_cache *cache, const void *obj)
{
	enum sgipool_memory memory;

	guard(rcu)();
	if (!__sgipool_accept(cache) || !sgipool_check_single(cache, obj))
		return false;
	memory = sgipool_identify_for(cache, obj);
	if (memory == SGIPOOL_IN_POOL)
		return sgipool_guard_check_live(obj);
	return memory == SGIPOOL_IN_SLAB;
}
EXPORT_SYMBOL_GPL(__sgipool_may_destruct);
