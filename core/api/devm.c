// SPDX-License-Identifier: GPL-2.0
/* Caches and instances that go with their device. */
#include <linux/device.h>

#include "api.h"

static void devm_destroy_cache(void *cache)
{
	sgipool_cache_destroy(cache);
}

static void devm_destroy_instance(void *pool)
{
	__sgipool_destroy(pool);
}

/* Has @dev call @destroy for @data, which stands for the new @cache. On failure, calls it now. */
static int devm_hand_over(struct device *dev, struct sgipool_cache *cache,
			  void (*destroy)(void *data), void *data)
{
	int err = devm_add_action(dev, destroy, data);

	if (err) {
		sgipool_log_failed_create(cache->name, cache->module, "no memory");
		destroy(data);
	}
	return err;
}

struct sgipool_cache *__sgipool_devm_cache(struct device *dev, struct sgipool_cache *cache)
{
	if (!cache || devm_hand_over(dev, cache, devm_destroy_cache, cache))
		return NULL;
	return cache;
}
EXPORT_SYMBOL_GPL(__sgipool_devm_cache);

int __sgipool_devm_instance(struct device *dev, struct __sgipool_pool *pool)
{
	return devm_hand_over(dev, pool->cache, devm_destroy_instance, pool);
}
EXPORT_SYMBOL_GPL(__sgipool_devm_instance);
