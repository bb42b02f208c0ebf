/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Several copies of sgipool can be loaded at once: sgipool.ko, and one inside each module
 * that includes embed.mk, its host. This gives each its own names. Clients never see it.
 */
#ifndef _SGIPOOL_COPY_H
#define _SGIPOOL_COPY_H

#include <linux/workqueue.h>

/* embed.mk defines this as "sgipool_" and the host's name, which alone might be a macro. */
#ifdef __SGIPOOL_HOST
#define SGIPOOL_TRACE_SYSTEM	__SGIPOOL_HOST
#define SGIPOOL_COPY_SUFFIX	"-" KBUILD_MODNAME
#define SGIPOOL_PARAM(name)	sgipool_##name
#else
#define SGIPOOL_TRACE_SYSTEM	sgipool
#define SGIPOOL_COPY_SUFFIX	""
#define SGIPOOL_PARAM(name)	name
#endif

#define SGIPOOL_COPY		"sgipool" SGIPOOL_COPY_SUFFIX

/* MODULE_PARM_DESC() would not expand its first argument. */
#define __SGIPOOL_PARAM_DESC(name, text)	MODULE_PARM_DESC(name, text)
#define SGIPOOL_PARAM_DESC(name, text)		__SGIPOOL_PARAM_DESC(SGIPOOL_PARAM(name), text)

/* Some kernels keep only 23 characters of the name, and others complain of a long one. */
#define sgipool_workqueue(name, flags) \
	alloc_workqueue("%.23s", WQ_UNBOUND | WQ_HIGHPRI | (flags), 0, name SGIPOOL_COPY_SUFFIX)

#endif /* _SGIPOOL_COPY_H */
