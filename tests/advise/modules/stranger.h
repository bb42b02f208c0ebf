/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRANGER_H
#define STRANGER_H

#include <linux/slab.h>

/* Of a size that kmalloc() rounds up to 64. */
struct item {
	char data[24];
	struct rcu_head rcu;
};

struct item *stranger_alloc(void);
void stranger_free(void *p);
void stranger_free_rcu(struct item *item);
void stranger_cache_free(struct kmem_cache *cache, void *p);
void stranger_call(void (*function)(void *), void *p);

#endif
