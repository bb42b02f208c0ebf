/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_SCENARIO_FLOOD_H
#define _SGIPOOL_SCENARIO_FLOOD_H

#include <linux/types.h>

struct drop {
	struct rcu_head rcu;
	char data[128 - sizeof(struct rcu_head)];
};

/**
 * struct flood_source - one way to free by RCU
 * @create: Creates its cache. Returns 0 or an errno.
 * @drip: Allocates an object and frees it by RCU.
 * @destroy: Destroys the cache.
 */
struct flood_source {
	int (*create)(void);
	void (*drip)(void);
	void (*destroy)(void);
};

extern const struct flood_source slab_source, header_source, dropin_source;

#endif /* _SGIPOOL_SCENARIO_FLOOD_H */
