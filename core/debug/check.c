// SPDX-License-Identifier: GPL-2.0
/* What a free asks of a pointer before it changes anything. Each check reports what it finds. */
#include "../slab/quick.h"
#include "guard.h"
#include "ledger.h"

/* Only a kernel with lockdep calls this. The slab allocator checks its own memory. */
void __sgipool_check_no_locks(const void *p)
{
	guard(rcu)();
	if (__sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)))
		debug_check_no_locks_freed(p, sgipool_heap_of(p)->cache->entry.size);
}
EXPORT_SYMBOL_GPL(__sgipool_check_no_locks);

static bool check_is_array(const void *p)
{
	if (sgipool_is_guarded(p))
		return sgipool_guard_is_array(p, false);
	return sgipool_ledger_find(&sgipool_arrays, p, false);
}

/* Guard's checks for any memory. Returns whether @p may be freed as one object. */
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p)
{
	const char *name = NULL;

	if (sgipool_ledger_find(&sgipool_deferred, p, false)) {
		sgipool_report_double_free(cache->name, p);
		return false;
	}
	if (!check_is_array(p))
		return true;
	if (cache != sgipool_front)
		name = cache->name;
	sgipool_guard_report_array(name, p, "is an array, but is freed as one object");
	return false;
}

static noinline enum sgipool_memory check_other_memory(const struct sgipool_cache *cache,
						       const void *p)
{
	struct sgipool_place place = sgipool_locate(p);

	if (place.memory == SGIPOOL_IN_SLAB && (sgipool_mode(cache) & SGIPOOL_MODE_DEAD))
		place.memory = SGIPOOL_IN_ORPHAN;
	if (place.memory == SGIPOOL_IN_OTHER_COPY)
		sgipool_report(SGIPOOL_WRONG_COPY, cache->name,
			       "%p belongs to another copy of sgipool, %ps; ignored", p,
			       place.identity);
	else if (place.memory == SGIPOOL_IN_ORPHAN)
		sgipool_report(SGIPOOL_OWNERLESS, cache->name,
			       "%p was leaked by a cache that is gone; ignored", p);
	else if (place.memory == SGIPOOL_IN_NOTHING && virt_addr_valid(p) &&
		 !page_count(virt_to_page(p)))
		sgipool_report(SGIPOOL_INVALID_POINTER, cache->name,
			       "%p is in a free page: a late double free?; ignored", p);
	else if (place.memory == SGIPOOL_IN_NOTHING)
		sgipool_report(SGIPOOL_INVALID_POINTER, cache->name,
			       "%p is in no allocator; ignored", p);
	return place.memory;
}

/* sgipool_identify(), for a pointer that is about to be freed into @cache. */
enum sgipool_memory sgipool_identify_for(const struct sgipool_cache *cache, const void *p)
{
	struct page *page;

	if (__sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)))
		return SGIPOOL_IN_POOL;
	if (sgipool_in_slab(p, &page) && !(sgipool_mode(cache) & SGIPOOL_MODE_DEAD))
		return SGIPOOL_IN_SLAB;
	return check_other_memory(cache, p);
}
