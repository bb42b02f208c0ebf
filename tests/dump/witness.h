/* SPDX-License-Identifier: GPL-2.0 */
/* A module that keeps its own account of its objects, for checks.py to read from a crash dump. */
#ifndef _WITNESS_H
#define _WITNESS_H

#include "sgipool.h"

#define MAX_ITEMS	8000
#define LOADERS		2

struct item {
	unsigned long serial;		/* its place in the account */
	char text[24];			/* the module's name and the serial */
	struct rcu_head rcu;
};

enum fate { ITEM_NONE, ITEM_LIVE, ITEM_FREED, ITEM_AWAITS_RCU };

struct account {
	struct list_head link;
	struct sgipool_cache *cache;
	struct item *culprit;		/* its link has been damaged */
	struct item *items[MAX_ITEMS];
	enum fate fates[MAX_ITEMS];	/* under load there are none, and each item is live */
};

struct account *account_open(struct sgipool_cache *cache);
struct item *item_sign(struct item *item, unsigned long serial);

int quiet_start(void);
void quiet_finish(void);
int load_start(void);

#endif /* _WITNESS_H */
