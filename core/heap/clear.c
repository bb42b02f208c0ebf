// SPDX-License-Identifier: GPL-2.0
/* The part of clearing that is not inline. */
#include <linux/string.h>

#include "clear.h"

/* Up to this size, plain stores clear an object sooner than a call of memset() would. */
#define CLEAR_BY_STORES		256

static __always_inline void clear_64(void *to)
{
	sgipool_store_zeros(to, 32);
	sgipool_store_zeros(to + 32, 32);
}

/* Clears the object that ends at @end and has more than 64 bytes, and returns it. */
notrace void *sgipool_clear_large(size_t bytes, void *end)
{
	void *obj = end - bytes;

	if (bytes > CLEAR_BY_STORES)
		return memset(obj, 0, bytes);
	clear_64(obj);
	clear_64(end - 64);
	if (bytes > 128)
		clear_64(obj + 64);
	if (bytes > 192)
		clear_64(obj + 128);
	return obj;
}
