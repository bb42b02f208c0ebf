/* SPDX-License-Identifier: GPL-2.0 */
/* The pools that refused.txt and ranges.c use. None of this is ever run. */
#ifndef _COMPILE_TYPES_H
#define _COMPILE_TYPES_H

#include "sgipool.h"

struct plain {
	long value[3];
};

struct rich {
	struct rcu_head rcu;
	const char *name;
	int id;
};

int rich_construct(struct rich *rich, const char *name, int id);
void rich_destruct(struct rich *rich);
int rich_copy(struct rich *to, const struct rich *from);
void plain_clear(struct plain *plain);
bool plain_try(struct plain *plain);

DECLARE_SGIPOOL(plains, struct plain);
DECLARE_SGIPOOL(bytes, u8);
DECLARE_SGIPOOL(singles, struct plain, .forbid = SGIPOOL_NO_ARRAY);
DECLARE_SGIPOOL(arrays, struct plain, .forbid = SGIPOOL_NO_SINGLE);
DECLARE_SGIPOOL(uniques, struct rich, .dtor = rich_destruct);
DECLARE_SGIPOOL_CTOR(riches, struct rich, rich_construct, .dtor = rich_destruct, .copy = rich_copy);
DECLARE_SGIPOOL_CTOR(cleared, struct plain, plain_clear);
DECLARE_SGIPOOL_CTOR(tried, struct plain, plain_try);
DECLARE_SGIPOOL(limited, struct plain, .limit = 10);

extern SGIPOOL_INSTANCE(plains) some_plains;
extern SGIPOOL_INSTANCE(riches) some_riches;

#endif /* _COMPILE_TYPES_H */
