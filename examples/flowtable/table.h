/* SPDX-License-Identifier: GPL-2.0 */
/* A table that counts the packets of each flow. Lookups take no lock. */
#ifndef _FLOWTABLE_TABLE_H
#define _FLOWTABLE_TABLE_H

#include <linux/hashtable.h>
#include <linux/seq_file.h>
#include <linux/siphash.h>

#include "sgipool.h"

/* It is hashed and compared as bytes, so it has no padding. */
struct flow_key {
	__be32 from, to;
	__be16 ports[2];
	u32 protocol;
} __aligned(SIPHASH_ALIGNMENT);

struct flow {
	struct hlist_node by_key;
	struct flow_key key;
	atomic_long_t packets;
	unsigned long last_seen;	/* in jiffies */
	struct list_head by_age;
	struct flow_table *table;
	struct rcu_head rcu;
};

void flow_init(struct flow *flow, struct flow_table *table, const struct flow_key *key);
void flow_fini(struct flow *flow);

DECLARE_SGIPOOL_CTOR(flows, struct flow, flow_init, .dtor = flow_fini);

struct flow_table {
	SGIPOOL_INSTANCE(flows) pool;
	struct sgipool_oom_handler eviction;
	atomic_long_t past_packets;	/* of the flows that are gone */
	siphash_key_t secret;
	spinlock_t lock;		/* for changing the next two */
	struct list_head by_age;	/* oldest first */
	DECLARE_HASHTABLE(by_key, 10);
};

int flow_table_init(struct flow_table *table, const char *name, unsigned long limit);
int flow_table_set_limit(struct flow_table *table, unsigned long limit);
void flow_table_count(struct flow_table *table, const struct flow_key *key);
void flow_table_expire(struct flow_table *table, unsigned long idle_jiffies);
void flow_table_show(struct flow_table *table, struct seq_file *seq);
unsigned long flow_table_exit(struct flow_table *table);

#endif /* _FLOWTABLE_TABLE_H */
