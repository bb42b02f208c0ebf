// SPDX-License-Identifier: GPL-2.0
/*
 * Naming a pool object that reaches the kernel's own kfree(), through the trace event there.
 * That costs every kfree() in the machine a call, so it is done only while a cache is guarded.
 */
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "cache.h"

atomic_t sgipool_guarded_caches;

/* Comes before the kernel's lock for trace events, and so before the registry's. */
static DEFINE_MUTEX(stray_lock);
static bool listening;

static void stray_check(void *data, unsigned long caller, const void *p)
{
	if (!__sgipool_may_be_pooled(p) || likely(!sgipool_is_pool_page(__sgipool_page(p))))
		return;
	if (sgipool_report(SGIPOOL_STRAY_FREE, sgipool_heap_of(p)->cache->name,
			   "%p was given to kfree() by %pS; leaked", p, (void *)caller))
		sgipool_guard_print_history(p);
}

/* Call after changing sgipool_guarded_caches. A kernel without trace events cannot listen. */
void sgipool_stray_update(void)
{
	guard(mutex)(&stray_lock);
	if (listening == !!atomic_read(&sgipool_guarded_caches))
		return;
	if (listening)
		unregister_trace_kfree(stray_check, NULL);
	WRITE_ONCE(sgipool_own_listener, stray_check);
	listening = !listening && !register_trace_kfree(stray_check, NULL);
}

void sgipool_stray_stop(void)
{
	sgipool_stray_update();
	tracepoint_synchronize_unregister();
}
