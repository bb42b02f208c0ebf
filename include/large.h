/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A constant size above the classes goes from the call site straight to kmalloc(), for as
 * long as the front end has nothing to add but a count. Nothing here is for clients to
 * call. The drop-in header reads this too, so it includes nothing.
 */
#ifndef _SGIPOOL_LARGE_H
#define _SGIPOOL_LARGE_H

#define __SGIPOOL_GRAIN		8
#define __SGIPOOL_CLASSES	16

/* __sgipool_count() adds to a per-CPU counter, from any context. */
#if defined(CONFIG_UML) && defined(CONFIG_64BIT)
/* On UML a this_cpu operation masks interrupts, which takes two system calls. */
#define __sgipool_count(counter, n)	atomic_long_add(n, (atomic_long_t *)raw_cpu_ptr(&(counter)))
#else
#define __sgipool_count(counter, n)	this_cpu_add(counter, n)
#endif

extern _Bool __sgipool_front_is_plain;

/* A call that races with a change may see either state. This is one instruction. */
#define __sgipool_front_was_plain()	data_race(__sgipool_front_is_plain)

/* PREEMPT_RT and __GFP_THISNODE need checks that only the module makes. */
#define __sgipool_passes_on(size, gfp)							\
	(__builtin_constant_p(size) && (size) > __SGIPOOL_CLASSES * __SGIPOOL_GRAIN &&	\
	 !IS_ENABLED(CONFIG_PREEMPT_RT) && !((gfp) & __GFP_THISNODE) &&			\
	 likely(__sgipool_front_was_plain()))

#endif /* _SGIPOOL_LARGE_H */
