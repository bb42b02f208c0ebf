/* SPDX-License-Identifier: GPL-2.0 */
/* What a debug build of sgipool exports for the tests. They load on other builds too. */
#ifndef _SGIPOOL_TESTS_DEBUG_H
#define _SGIPOOL_TESTS_DEBUG_H

#include "sgipool.h"

/* Returns NULL, or what is wrong with a quiet cache. A @cache of NULL means all the classes. */
const char *__sgipool_validate(struct sgipool_cache *cache) __weak;

/* An arm64 module can have a weak symbol's address in its data, but not in its code. */
static inline bool is_debug_build(void)
{
	static typeof(__sgipool_validate) *validate = __sgipool_validate;

	return READ_ONCE(validate);
}

#endif /* _SGIPOOL_TESTS_DEBUG_H */
