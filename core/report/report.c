// SPDX-License-Identifier: GPL-2.0
/*
 * Reports of a client's mistakes. They are no WARN(): the allocator has contained
 * the damage, and the machine should keep running even with panic_on_warn.
 */
#include <linux/ratelimit.h>

#include "report.h"

static const char *const words[SGIPOOL_NR_MISTAKES] = {
	[SGIPOOL_WRONG_CACHE]		= "wrong cache",
	[SGIPOOL_WRONG_COPY]		= "wrong copy",
	[SGIPOOL_WRONG_CALL]		= "wrong call",
	[SGIPOOL_DOUBLE_FREE]		= "double free",
	[SGIPOOL_LEAK]			= "leak",
	[SGIPOOL_LEAK_AT_UNLOAD]	= "leak",
	[SGIPOOL_OWNERLESS]		= "ownerless object",
	[SGIPOOL_INVALID_POINTER]	= "invalid pointer",
	[SGIPOOL_WRONG_SIZE]		= "wrong size",
	[SGIPOOL_UNDERFLOW]		= "underflow",
	[SGIPOOL_OVERFLOW]		= "overflow",
	[SGIPOOL_USE_AFTER_FREE]	= "use after free",
	[SGIPOOL_ARRAY_MISMATCH]	= "array mismatch",
	[SGIPOOL_STRAY_FREE]		= "stray free",
	[SGIPOOL_CORRUPT_LIST]		= "corrupt list",
	[SGIPOOL_BAD_COPY]		= "bad copy",
};

bool sgipool_ratelimit = true;

/* One for each kind, so that a flood of one cannot hide another. */
static struct ratelimit_state limits[SGIPOOL_NR_MISTAKES] = {
	[0 ... SGIPOOL_NR_MISTAKES - 1] = RATELIMIT_STATE_INIT(limits, 5 * HZ, 10)
};

/* Returns whether the caller should add its details. */
bool sgipool_report(enum sgipool_mistake mistake, const char *name, const char *fmt, ...)
{
	struct va_format details = { .fmt = fmt };
	va_list args;

	/* Unloading is the last chance to name each cache, and cannot repeat. */
	if (mistake != SGIPOOL_LEAK_AT_UNLOAD && READ_ONCE(sgipool_ratelimit) &&
	    !__ratelimit(&limits[mistake]))
		return false;

	va_start(args, fmt);
	details.va = &args;
	pr_err("sgipool: %s: %s: %pV\n", name, words[mistake], &details);
	va_end(args);
	dump_stack();
	return true;
}

void sgipool_report_double_free(const char *name, const void *obj)
{
	sgipool_report(SGIPOOL_DOUBLE_FREE, name, "%p is free already; ignored", obj);
}

/* Its name is out of reach, since the other copy may lay a cache out differently. */
void __sgipool_refuse(const struct sgipool_cache *cache)
{
	sgipool_report(SGIPOOL_WRONG_COPY, "?",
		       "cache %p belongs to another copy of sgipool, %ps; refused", cache,
		       ((const struct __sgipool_entry *)cache)->identity);
}
EXPORT_SYMBOL_GPL(__sgipool_refuse);
