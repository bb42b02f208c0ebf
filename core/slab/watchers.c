// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own tools see only the calls that reach the slab allocator. So while one of
 * them is watching, racks keep nothing. A tool whose state a module cannot read counts as on
 * if it is built in. Trace events and allocation profiling come and go, and quick.h asks for
 * them in each call.
 */
#include "quick.h"

#define DEBUG_FLAGS	(SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_POISON | SLAB_STORE_USER | \
			 SLAB_TRACE)

/* The module parameter, which is -1 until the default has been chosen. */
int sgipool_magazines __read_mostly = -1;
bool sgipool_magazines_are_forced __read_mostly;

/* The function by which guard listens to kfree(). It has no interest in slab objects. */
void *sgipool_own_listener;

/* A tool that would miss mistakes, or report false ones, if an object were reused unseen. */
static const char *watchers_checker(void)
{
	if (IS_ENABLED(CONFIG_KASAN))
		return "KASAN";
	if (IS_ENABLED(CONFIG_KMSAN))
		return "KMSAN";
	if (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		return "kmemleak";
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS))
		return "debugobjects";
	return NULL;
}

/* Settles sgipool_magazines. */
void sgipool_watchers_start(bool bypass)
{
	sgipool_magazines_are_forced = sgipool_magazines > 0;
	if (bypass || !sgipool_magazines || !sgipool_slab_layout.known) {
		sgipool_magazines = 0;
	} else if (watchers_checker()) {
		pr_info("sgipool: magazines are off, since this kernel has %s\n",
			watchers_checker());
		sgipool_magazines = 0;
	} else if (IS_ENABLED(CONFIG_FAILSLAB) && sgipool_magazines < 0) {
		pr_info("sgipool: magazines are off, since this kernel has failslab; magazines=1 turns them on\n");
		sgipool_magazines = 0;
	} else {
		sgipool_magazines = 1;
	}
}

/* Whether slab_debug, or the cache's creator, has asked for checks. Needs a known layout. */
bool sgipool_slab_is_debugged(const struct kmem_cache *slab)
{
	return IS_ENABLED(CONFIG_SLUB_DEBUG) && (sgipool_slab_flags(slab) & DEBUG_FLAGS);
}

/* Whether magazines may hold any of a cache's objects. */
bool sgipool_slab_may_be_kept(const struct kmem_cache *slab)
{
	return sgipool_magazines > 0 && !sgipool_slab_is_debugged(slab) &&
	       !(sgipool_slab_flags(slab) & (SLAB_ACCOUNT | SLAB_FAILSLAB));
}

/* Whether anybody but guard listens to the kfree event. */
bool sgipool_kfree_is_traced(void)
{
	struct tracepoint_func *listeners;

	if (!tracepoint_enabled(kfree))
		return false;
	guard(preempt)();
	listeners = rcu_dereference_sched(__tracepoint_kfree.funcs);
	if (!listeners)
		return false;
	return listeners[0].func != READ_ONCE(sgipool_own_listener) || listeners[1].func;
}
