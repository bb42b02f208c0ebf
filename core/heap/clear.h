/* SPDX-License-Identifier: GPL-2.0 */
/* Clearing a pool object. For a small one, a call of memset() would cost as much as the pop. */
#ifndef _SGIPOOL_CLEAR_H
#define _SGIPOOL_CLEAR_H

#include <linux/compiler.h>
#include <linux/types.h>

void *sgipool_clear_large(size_t bytes, void *end);

/* Clears a constant number of @bytes. The barrier keeps a loop of these from becoming memset(). */
static __always_inline void sgipool_store_zeros(void *to, size_t bytes)
{
	__builtin_memset((u64 *)to, 0, bytes);
	barrier();
}

/* Clears an object's last @grains, a constant number. Each store indexes, so no sum is made. */
static __always_inline void sgipool_store_last_zeros(void *obj, size_t bytes, int grains)
{
#pragma GCC unroll 4
	for (; grains; grains--) {
		((u64 *)(obj + bytes))[-grains] = 0;
		OPTIMIZER_HIDE_VAR(bytes);
	}
}

/*
 * Clears whole grains of a pool object, and returns it. Stores from its start and stores
 * up to its end may overlap, which costs less than a loop or a call would.
 */
static __always_inline void *sgipool_clear(void *obj, size_t bytes)
{
	if (bytes > 64) {
		if (bytes > 80)
			return sgipool_clear_large(bytes, obj + bytes);
		sgipool_store_last_zeros(obj, bytes, 2);
		sgipool_store_zeros(obj, 32);
		sgipool_store_zeros(obj + 32, 32);
	} else if (likely(bytes >= 32)) {
		sgipool_store_zeros(obj, 32);
		sgipool_store_last_zeros(obj, bytes, 4);
	} else if (bytes) {
		sgipool_store_zeros(obj, 8);
		sgipool_store_zeros(obj + bytes / 16 * 8, 8);
		sgipool_store_last_zeros(obj, bytes, 1);
	}
	return obj;
}

#endif /* _SGIPOOL_CLEAR_H */
