/* SPDX-License-Identifier: GPL-2.0 */
/* The trace events. Only the spines have them: see trace.c. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM SGIPOOL_TRACE_SYSTEM

#if !defined(_SGIPOOL_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _SGIPOOL_EVENTS_H

#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

#include "debug.h"

/* Expanded, the kernel's list of flag names is a longer string than sparse can hold. */
#ifdef __CHECKER__
#define sgipool_gfp_names(flags)	""
#else
#define sgipool_gfp_names(flags)	show_gfp_flags(flags)
#endif

/* __assign_str() takes one argument in some kernels and two in others. */
#define sgipool_assign_name(cache) \
	memcpy(__get_str(name), (cache)->name, __get_dynamic_array_len(name))

TRACE_DEFINE_ENUM(SGIPOOL_OVER_LIMIT);
TRACE_DEFINE_ENUM(SGIPOOL_NO_MEMORY);
TRACE_DEFINE_ENUM(SGIPOOL_INJECTED);

TRACE_EVENT_FN(sgipool_alloc,
	TP_PROTO(const struct sgipool_request *req, const void *ptr, bool pooled),
	TP_ARGS(req, ptr, pooled),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
		__field(size_t, size)
		__field(unsigned long, gfp_flags)
		__string(name, req->cache->name)
		__field(bool, pooled)
	),
	TP_fast_assign(
		__entry->call_site = req->caller;
		__entry->ptr = ptr;
		__entry->size = req->size;
		__entry->gfp_flags = (__force unsigned long)req->gfp;
		__entry->pooled = pooled;
		sgipool_assign_name(req->cache);
	),
	TP_printk("name=%s call_site=%pS ptr=%p size=%zu gfp_flags=%s pooled=%d",
		  __get_str(name), (void *)__entry->call_site, __entry->ptr, __entry->size,
		  sgipool_gfp_names(__entry->gfp_flags), __entry->pooled),
	sgipool_trace_on, sgipool_trace_off
);

TRACE_EVENT_FN(sgipool_free,
	TP_PROTO(const struct sgipool_cache *cache, const void *ptr, unsigned long caller,
		 bool rcu),
	TP_ARGS(cache, ptr, caller, rcu),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(const void *, ptr)
		__string(name, cache->name)
		__field(bool, rcu)
	),
	TP_fast_assign(
		__entry->call_site = caller;
		__entry->ptr = ptr;
		__entry->rcu = rcu;
		sgipool_assign_name(cache);
	),
	TP_printk("name=%s call_site=%pS ptr=%p rcu=%d",
		  __get_str(name), (void *)__entry->call_site, __entry->ptr, __entry->rcu),
	sgipool_trace_on, sgipool_trace_off
);

TRACE_EVENT_FN(sgipool_fail,
	TP_PROTO(const struct sgipool_request *req, enum sgipool_failure reason),
	TP_ARGS(req, reason),
	TP_STRUCT__entry(
		__field(unsigned long, call_site)
		__field(size_t, size)
		__field(unsigned long, gfp_flags)
		__string(name, req->cache->name)
		__field(unsigned int, reason)
	),
	TP_fast_assign(
		__entry->call_site = req->caller;
		__entry->size = req->size;
		__entry->gfp_flags = (__force unsigned long)req->gfp;
		__entry->reason = reason;
		sgipool_assign_name(req->cache);
	),
	TP_printk("name=%s call_site=%pS size=%zu gfp_flags=%s reason=%s",
		  __get_str(name), (void *)__entry->call_site, __entry->size,
		  sgipool_gfp_names(__entry->gfp_flags),
		  __print_symbolic(__entry->reason, { SGIPOOL_OVER_LIMIT, "over_limit" },
				   { SGIPOOL_NO_MEMORY, "no_memory" },
				   { SGIPOOL_INJECTED, "injected" })),
	sgipool_trace_on, sgipool_trace_off
);

#endif /* _SGIPOOL_EVENTS_H */

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH core/debug
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
