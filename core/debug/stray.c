// SPDX-License-Identifier: GPL-2.0
/*
 * Naming a pool object that reaches the kernel's own kfree(), through the trace event there.
 * That costs every kfree() in the machine a call, so it is done only while a cache is guarded.
 */
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "debug.h"

atomic_t sgipool_guarded_caches;

/* How long a caller waits for the listener. It may hold up the hotplug lock, which that needs. */
#define PATIENCE	(HZ / 2)

static bool listening;			/* only the work changes it */
static DECLARE_WAIT_QUEUE_HEAD(changed);

static void stray_check(void *data, unsigned long caller, const void *p)
{
	struct sgipool_place place;

	if (!__sgipool_may_be_pooled(p) ||
	    likely(sgipool_page_mark(__sgipool_page(p)) != SGIPOOL_POOL_MARK))
		return;
	guard(sgipool_inspection)();
	place = sgipool_locate(p);
	if (place.memory == SGIPOOL_IN_POOL &&
	    sgipool_report(SGIPOOL_STRAY_FREE, sgipool_heap_at(place)->cache->name,
			   "%p was given to kfree() by %pS; leaked", p, (void *)caller))
		sgipool_guard_print_history(p);
}

static bool stray_is_settled(void)
{
	return !IS_ENABLED(CONFIG_TRACEPOINTS) ||
	       READ_ONCE(listening) == !!atomic_read(&sgipool_guarded_caches);
}

static void stray_work(struct work_struct *work)
{
	if (!stray_is_settled()) {
		if (listening)
			unregister_trace_kfree(stray_check, NULL);
		WRITE_ONCE(sgipool_own_listener, stray_check);
		WRITE_ONCE(listening, !listening && !register_trace_kfree(stray_check, NULL));
	}
	wake_up_all(&changed);
}

static DECLARE_WORK(follower, stray_work);

/* Call after changing sgipool_guarded_caches. A kernel without trace events cannot listen. */
void sgipool_stray_update(void)
{
	if (stray_is_settled() && !work_busy(&follower))
		return;
	queue_work(sgipool_wq, &follower);
	if (sgipool_may_lock_hotplug())
		wait_event_timeout(changed, stray_is_settled(), PATIENCE);
}

void sgipool_stray_stop(void)
{
	sgipool_stray_update();
	flush_work(&follower);
	tracepoint_synchronize_unregister();
}
