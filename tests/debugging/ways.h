/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_TESTS_WAYS_H
#define _SGIPOOL_TESTS_WAYS_H

#include <linux/rcupdate.h>

#include "command.h"

struct item {
	struct rcu_head rcu;
	char text[24];
};

/* A function that the trace must name. The barrier prevents a tail call. */
#define WAY(name, ...)					\
	static noinline void way_##name(void)		\
	{						\
		__VA_ARGS__;				\
		barrier();				\
	}

#endif /* _SGIPOOL_TESTS_WAYS_H */
