// SPDX-License-Identifier: GPL-2.0
/* Saying what an address is, for a client's own log lines. */
#include "api.h"

void sgipool_dump_obj(const void *p)
{
	/* A hole in the linear map may have no struct page to ask. */
	enum sgipool_memory memory = virt_addr_valid(p) ? sgipool_identify(p) : SGIPOOL_INVALID;
	struct sgipool_cache *cache;
	void *start;

	if (memory == SGIPOOL_ORPHAN) {
		pr_cont(" sgipool page of a cache that is gone\n");
		return;
	}
	if (memory != SGIPOOL_POOL) {
		mem_dump_obj((void *)p);
		return;
	}
	cache = sgipool_heap_of(p)->cache;
	start = sgipool_object_start(p);
	if (start)
		pr_cont(" sgipool %s start %p pointer offset %td size %u\n", cache->name, start,
			p - start, cache->entry.size);
	else
		pr_cont(" sgipool %s, in no object\n", cache->name);
	sgipool_guard_print_history(p);
}
EXPORT_SYMBOL_GPL(sgipool_dump_obj);
