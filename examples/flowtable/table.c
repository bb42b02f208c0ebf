// SPDX-License-Identifier: GPL-2.0
/* A flow's life: it is made by its first packet, and ends by eviction or expiry. */
#include <linux/random.h>

#include "table.h"

/* Evicted flows make room only after a grace period, so make room for a burst. */
#define EVICTED_AT_ONCE	32

void flow_init(struct flow *flow, struct flow_table *table, const struct flow_key *key)
{
	*flow = (struct flow){ .key = *key, .last_seen = jiffies, .table = table };
}

/* No reader is left, so the count is final. */
void flow_fini(struct flow *flow)
{
	atomic_long_add(atomic_long_read(&flow->packets), &flow->table->past_packets);
}

/* Needs the table's lock. */
static void flow_remove(struct flow_table *table, struct flow *flow)
{
	hash_del_rcu(&flow->by_key);
	list_del(&flow->by_age);
	sgipool_instance_delete_rcu(flows, &table->pool, flow, rcu);
}

/* Returns whether there was a flow to evict. */
static bool flow_evict(struct flow_table *table)
{
	int n;

	spin_lock_bh(&table->lock);
	for (n = 0; n < EVICTED_AT_ONCE && !list_empty(&table->by_age); n++)
		flow_remove(table, list_first_entry(&table->by_age, struct flow, by_age));
	spin_unlock_bh(&table->lock);
	return n;
}

static bool flow_make_room(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	return flow_evict(container_of(handler, struct flow_table, eviction));
}

static struct flow *flow_find(struct flow_table *table, const struct flow_key *key, u32 hash)
{
	struct flow *flow;

	hash_for_each_possible_rcu(table->by_key, flow, by_key, hash)
		if (!memcmp(&flow->key, key, sizeof(*key)))
			return flow;
	return NULL;
}

/* Allocates before it takes the lock, which the handler needs. */
static struct flow *flow_add(struct flow_table *table, const struct flow_key *key, u32 hash)
{
	struct flow *new = sgipool_instance_new(flows, &table->pool, GFP_ATOMIC | __GFP_NOWARN,
						table, key);
	sgipool_instance_scope(flows, &table->pool, new);
	struct flow *flow;

	if (IS_ERR(new))
		return NULL;
	spin_lock_bh(&table->lock);
	/* If another CPU was first, ours is deleted as we return. */
	flow = flow_find(table, key, hash);
	if (!flow) {
		flow = no_free_ptr(new);
		list_add_tail(&flow->by_age, &table->by_age);
		hash_add_rcu(table->by_key, &flow->by_key, hash);
	}
	spin_unlock_bh(&table->lock);
	return flow;
}

/* Needs rcu_read_lock(). A packet for whose flow there is no room goes uncounted. */
void flow_table_count(struct flow_table *table, const struct flow_key *key)
{
	u32 hash = siphash(key, sizeof(*key), &table->secret);
	struct flow *flow = flow_find(table, key, hash) ?: flow_add(table, key, hash);

	if (!flow)
		return;
	atomic_long_inc(&flow->packets);
	WRITE_ONCE(flow->last_seen, jiffies);
}

void flow_table_expire(struct flow_table *table, unsigned long idle_jiffies)
{
	struct hlist_node *next;
	struct flow *flow;

	for (int i = 0; i < HASH_SIZE(table->by_key); i++) {
		spin_lock_bh(&table->lock);
		hlist_for_each_entry_safe(flow, next, &table->by_key[i], by_key)
			if (time_is_before_jiffies(READ_ONCE(flow->last_seen) + idle_jiffies))
				flow_remove(table, flow);
		spin_unlock_bh(&table->lock);
		cond_resched();
	}
}

void flow_table_show(struct flow_table *table, struct seq_file *seq)
{
	struct flow *flow;
	int i;

	seq_puts(seq, "from to protocol packets\n");
	rcu_read_lock();
	hash_for_each_rcu(table->by_key, i, flow, by_key)
		seq_printf(seq, "%pI4:%u %pI4:%u %u %ld\n", &flow->key.from,
			   ntohs(flow->key.ports[0]), &flow->key.to, ntohs(flow->key.ports[1]),
			   flow->key.protocol, atomic_long_read(&flow->packets));
	rcu_read_unlock();
}

int flow_table_init(struct flow_table *table, const char *name, unsigned long limit)
{
	struct sgipool_cache_args args = { .limit = limit };
	int err = sgipool_instance_create(flows, &table->pool, name, &args);

	if (err)
		return err;
	atomic_long_set(&table->past_packets, 0);
	get_random_bytes(&table->secret, sizeof(table->secret));
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->by_age);
	hash_init(table->by_key);
	table->eviction.call = flow_make_room;
	sgipool_cache_set_oom_handler(sgipool_instance_cache(flows, &table->pool),
				      &table->eviction);
	return 0;
}

/* A table that is above its new limit shrinks as new flows evict old ones. */
int flow_table_set_limit(struct flow_table *table, unsigned long limit)
{
	return sgipool_cache_set_limit(sgipool_instance_cache(flows, &table->pool), limit);
}

/* Nothing may add a flow any more. Returns how many packets the table has counted. */
unsigned long flow_table_exit(struct flow_table *table)
{
	while (flow_evict(table))
		cond_resched();
	/* This waits for the flows that await RCU, and for their destructor. */
	sgipool_instance_destroy(flows, &table->pool);
	return atomic_long_read(&table->past_packets);
}
