/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _HELLO_H
#define _HELLO_H

#include "sgipool.h"

#if defined(__SGIPOOL_CORE) || defined(__DISABLE_EXPORTS) || defined(SGIPOOL_VERSION)
#error "the host sees sgipool's own flags"
#endif

struct point {
	long x, y, z;
	struct rcu_head rcu;
};

extern struct sgipool_cache *hello_cache;
extern struct sgipool_oom_handler hello_handler;

#endif /* _HELLO_H */
