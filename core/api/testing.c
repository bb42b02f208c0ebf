// SPDX-License-Identifier: GPL-2.0
/* What a debug build exports for sgipool's own tests. */
#include "../path/nolock.h"
#include "../path/reserve.h"
#include "api.h"

static const char *testing_validate(struct sgipool_cache *cache)
{
	struct sgipool_stash none = {}, *reserve = sgipool_reserve_stash(cache);
	struct sgipool_heap *heap;
	const char *fault = NULL;

	if (!reserve)
		reserve = &none;
	sgipool_nolock_pause(cache);
	sgipool_for_each_heap(heap, cache)
		if (!fault)
			fault = sgipool_heap_validate(heap, reserve->slots, reserve->size);
	sgipool_nolock_resume(cache);
	return fault;
}

/* Returns NULL, or what is wrong with a quiet cache. A @cache of NULL means all the classes. */
const char *__sgipool_validate(struct sgipool_cache *cache)
{
	const char *fault = NULL;

	if (cache)
		return testing_validate(cache);
	for (int i = 0; !fault && i < __SGIPOOL_CLASSES; i++)
		fault = testing_validate(sgipool_classes[i]);
	return fault;
}
EXPORT_SYMBOL_GPL(__sgipool_validate);
