// SPDX-License-Identifier: GPL-2.0
/* What a debug build exports for sgipool's own tests. */
#include "api.h"

/* Returns NULL, or what is wrong with a quiet cache. A @cache of NULL means all the classes. */
const char *__sgipool_validate(struct sgipool_cache *cache)
{
	struct sgipool_heap *heap;
	const char *fault = NULL;

	if (cache)
		sgipool_nolock_pause(cache);
	for (int i = 0; i < (cache ? 1 : __SGIPOOL_CLASSES); i++)
		sgipool_for_each_heap(heap, cache ?: sgipool_classes[i])
			fault = fault ?: sgipool_heap_validate(heap);
	if (cache)
		sgipool_nolock_resume(cache);
	return fault;
}
EXPORT_SYMBOL_GPL(__sgipool_validate);
