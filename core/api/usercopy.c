// SPDX-License-Identifier: GPL-2.0
/* Hardened usercopy for pool objects. include/usercopy.h leads a client's copies here. */
#include "api.h"

#ifdef CONFIG_HARDENED_USERCOPY
/* How many bytes may be copied from @p, which is in a page of @heap. */
static size_t usercopy_room(const struct sgipool_heap *heap, const void *p)
{
	void *start = sgipool_object_start(heap, p);
	size_t size = heap->cache->entry.size;

	/* A drop-in client's cache is pooled only if it has opened no window for copies. */
	if (!start || heap->cache->backing.adopted)
		return 0;
	if (heap->quarantine)
		size = sgipool_guard_size(start);
	return size - min_t(size_t, size, p - start);
}

static noinline void usercopy_check(const void *p, unsigned long n, bool to_user)
{
	const struct sgipool_heap *heap = sgipool_heap_of(p);
	size_t room = usercopy_room(heap, p);

	if (likely(n <= room))
		return;
	if (sgipool_report(SGIPOOL_BAD_COPY, heap->name,
			   "%lu bytes %s %p, where %zu may be copied", n, to_user ? "from" : "to",
			   p, room))
		sgipool_guard_print_history(p);
	/* The kernel stops this as it would the real copy, unless it was told to check none. */
	__check_object_size(NULL, n, to_user);
}

void __sgipool_check_object_size(const void *p, unsigned long n, bool to_user)
{
	if (__sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)))
		usercopy_check(p, n, to_user);
	else
		__check_object_size(p, n, to_user);
}
EXPORT_SYMBOL_GPL(__sgipool_check_object_size);
#endif
