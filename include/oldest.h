/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Refuses a kernel that is too old, before anything else can fail. Of the upstream
 * kernels, only 6.1.y and 6.5 onwards have both these headers. Kbuild looks for the same two.
 */
#ifndef _SGIPOOL_OLDEST_H
#define _SGIPOOL_OLDEST_H

/* A build's test of the compiler has no configuration, and may have no kernel headers. */
#if defined(CONFIG_MODULES) && !defined(__CHECKER__)
#if !__has_include(<linux/cleanup.h>) || !__has_include(<linux/gfp_types.h>)
/* After #error the compiler would carry on, and bury it. A missing file stops it. */
#include "sgipool needs a current Linux 6.1, or 6.5 or later, and this kernel is too old"
#endif
#endif

#endif /* _SGIPOOL_OLDEST_H */
