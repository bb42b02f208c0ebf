// SPDX-License-Identifier: GPL-2.0
/* Saying what an address is, for a client's own log lines. */
#include "api.h"

static void dump_pool_memory(const struct sgipool_heap *heap, const void *p)
{
	void *start = sgipool_object_start(heap, p);

	if (start)
		pr_cont(" sgipool %s start %p pointer offset %td size %u\n", heap->cache->name,
			start, p - start, heap->cache->entry.size);
	else
		pr_cont(" sgipool %s, in no object\n", heap->cache->name);
	sgipool_guard_print_history(p);
}

void sgipool_dump_obj(const void *p)
{
	struct sgipool_place place;

	guard(sgipool_inspection)();
	place = sgipool_locate(p);
	if (place.memory == SGIPOOL_IN_POOL)
		dump_pool_memory(sgipool_heap_at(place), p);
	else if (place.memory == SGIPOOL_IN_ORPHAN)
		pr_cont(" sgipool page of a cache that is gone\n");
	else if (place.memory == SGIPOOL_IN_OTHER_COPY)
		pr_cont(" sgipool page of another copy, %ps\n", place.identity);
	else
		mem_dump_obj((void *)p);
}
EXPORT_SYMBOL_GPL(sgipool_dump_obj);
