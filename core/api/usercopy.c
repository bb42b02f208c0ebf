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
	if (!start || heap->cache->adopted)
		return 0;
	if (heap->guard)
		size = sgipool_guard_size(start);
	return size - min_t(size_t, size, p - start);
}

void __sgipool_check_object_size(const void *p, unsigned long n, bool to_user)
{
	const struct sgipool_heap *heap;

	if (!virt_addr_valid(p) || !sgipool_is_pool_page(virt_to_page(p))) {
		__check_object_size(p, n, to_user);
		return;
	}
	heap = sgipool_heap_of(p);
	if (likely(n <= usercopy_room(heap, p)))
		return;
	if (sgipool_report(SGIPOOL_BAD_COPY, heap->cache->name,
			   "%lu bytes %s %p, where %zu may be copied", n, to_user ? "from" : "to", p,
			   usercopy_room(heap, p)))
		sgipool_guard_print_history(p);
	/* The kernel stops this as it would the real copy, unless it was told to check none. */
	__check_object_size(NULL, n, to_user);
}
EXPORT_SYMBOL_GPL(__sgipool_check_object_size);
#endif
