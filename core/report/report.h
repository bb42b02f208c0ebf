/* SPDX-License-Identifier: GPL-2.0 */
/* The log lines that name a client's mistakes. Any layer may write one, in any context. */
#ifndef _SGIPOOL_REPORT_REPORT_H
#define _SGIPOOL_REPORT_REPORT_H

#include "../../include/fast.h"

/* The front end as a whole, where a name is wanted. Its classes are "class:8" and so on. */
#define SGIPOOL_FRONT_NAME	"class:*"

enum sgipool_mistake {
	SGIPOOL_WRONG_CACHE,
	SGIPOOL_WRONG_COPY,
	SGIPOOL_WRONG_CALL,
	SGIPOOL_DOUBLE_FREE,
	SGIPOOL_LEAK,
	SGIPOOL_LEAK_AT_UNLOAD,
	SGIPOOL_OWNERLESS,
	SGIPOOL_INVALID_POINTER,
	SGIPOOL_WRONG_SIZE,
	SGIPOOL_UNDERFLOW,
	SGIPOOL_OVERFLOW,
	SGIPOOL_USE_AFTER_FREE,
	SGIPOOL_ARRAY_MISMATCH,
	SGIPOOL_STRAY_FREE,
	SGIPOOL_CORRUPT_LIST,
	SGIPOOL_BAD_COPY,
	SGIPOOL_NR_MISTAKES
};

extern bool sgipool_ratelimit;

__printf(3, 4) bool sgipool_report(enum sgipool_mistake mistake, const char *name,
				   const char *fmt, ...);
void sgipool_report_double_free(const char *name, const void *obj);

#endif /* _SGIPOOL_REPORT_REPORT_H */
