// SPDX-License-Identifier: GPL-2.0
/* The part of clearing that is not inline. */
#include <linux/string.h>

#include "clear.h"

/* Up to this size, plain stores clear an object sooner than a call of memset() would. */
#define CLEAR_BY_STORES		256

/* Clears the object that ends at @end, and returns it. */
void *sgipool_clear_large(size_t bytes, void *end)
{
	void *obj = end - bytes;

	if (bytes > CLEAR_BY_STORES)
		return memset(obj, 0, bytes);
	for (void *at = obj; at < end - 32; at += 32)
		sgipool_store_zeros(at, 32);
	sgipool_store_zeros(end - 32, 32);
	return obj;
}
