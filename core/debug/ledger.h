/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of allocations in any memory: arrays, RCU frees, and a watched task's. */
#ifndef _SGIPOOL_DEBUG_LEDGER_H
#define _SGIPOOL_DEBUG_LEDGER_H

#include <linux/rbtree.h>

#include "../store/store.h"

struct sgipool_ledger {
	raw_spinlock_t lock;		/* protects @entries */
	struct rb_root entries;
};

struct sgipool_ledger_entry {
	struct rb_node node;
	const void *p;
	size_t size;
	unsigned long caller;
};

extern struct sgipool_ledger sgipool_arrays, sgipool_deferred, sgipool_watched_allocs;
bool sgipool_ledger_add(struct sgipool_ledger *ledger, const void *p, size_t size,
			unsigned long caller, gfp_t gfp);
bool sgipool_ledger_find(struct sgipool_ledger *ledger, const void *p, bool remove);
unsigned long sgipool_ledger_clear(struct sgipool_ledger *ledger, struct sgipool_ledger_entry *one);

#endif /* _SGIPOOL_DEBUG_LEDGER_H */
