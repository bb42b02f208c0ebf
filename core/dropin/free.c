// SPDX-License-Identifier: GPL-2.0
/* kfree() and its like. What is neither a pool object nor a slab object goes to the kernel's. */
#include <linux/vmalloc.h>

#include "dropin.h"

/* For all but the commonest slab objects. */
noinline void sgipool_dropin_free(const void *p, unsigned long caller)
{
	struct page *page;

	if (sgipool_owns(p) || sgipool_in_slab(p, &page) || !READ_ONCE(sgipool_frees_are_plain))
		sgipool_free_for(p, caller);
	else
		kfree(p);
}

REPLACEMENT(notrace void, kfree, const void *p)
{
	sgipool_dropin_kfree(p);
}

/* The same, but quickest for a pool object. */
REPLACEMENT(void, pool_kfree, const void *p)
{
	sgipool_quick_free_any(p, NULL, _RET_IP_);
}

REPLACEMENT(void, mempool_kfree, void *p, void *size)
{
	__sgipool_kfree(p);
}

REPLACEMENT(void, kfree_const, const void *p)
{
	if (sgipool_must_see_free(p))
		sgipool_free_for(p, _RET_IP_);
	else
		kfree_const(p);
}

REPLACEMENT(void, kvfree, const void *p)
{
	if (is_vmalloc_addr(p))
		vfree(p);
	else
		sgipool_dropin_kfree(p);
}

REPLACEMENT(void, mempool_kvfree, void *p, void *size)
{
	__sgipool_kvfree(p);
}

REPLACEMENT(void, kvfree_atomic, const void *p)
{
	if (SGIPOOL_HAVE_KVFREE_ATOMIC && is_vmalloc_addr(p))
		kvfree_atomic(p);
	else
		sgipool_dropin_free(p, _RET_IP_);
}

/* Wipes and frees memory that the kernel must not free. */
static void dropin_free_sensitive(const void *p, size_t size, unsigned long caller)
{
	/* Wiping what is free already would break the list that it is on. */
	if (!__sgipool_may_destruct(sgipool_front, p))
		return;
	memzero_explicit((void *)p, size);
	sgipool_free_for(p, caller);
}

REPLACEMENT(void, kvfree_sensitive, const void *p, size_t size)
{
	if (sgipool_must_see_free(p)) {
		dropin_free_sensitive(p, size, _RET_IP_);
	} else {
		sgipool_trace_passed_free(p, false);
		kvfree_sensitive(p, size);
	}
}

REPLACEMENT(void, kfree_sensitive, const void *p)
{
	struct page *page;

	if (sgipool_in_slab(p, &page) && sgipool_rack_of(p)->takes_any) {
		memzero_explicit((void *)p, ksize(p));
		sgipool_dropin_kfree(p);
	} else if (!sgipool_must_see_free(p)) {
		sgipool_trace_passed_free(p, false);
		kfree_sensitive(p);
	} else if (sgipool_identify(p) == SGIPOOL_IN_POOL ||
		   sgipool_identify(p) == SGIPOOL_IN_SLAB) {
		dropin_free_sensitive(p, sgipool_usable_size(p), _RET_IP_);
	} else {
		/* It is an orphan or another copy's, which this reports. */
		sgipool_free_for(p, _RET_IP_);
	}
}
