/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that flowtable makes, as its author would write them without sgipool: a kmem_cache,
 * an atomic counter for the limit, and call_rcu(). ./compare forces this into both its files.
 */
#include <linux/cleanup.h>
#include <linux/module.h>
#include <linux/slab.h>

struct sgipool_oom_handler {
	bool (*call)(struct sgipool_oom_handler *handler, size_t size, bool may_sleep);
};

struct sgipool_cache_args {
	unsigned int flags;
	unsigned long limit;
};

struct slub_pool {
	struct kmem_cache *slab;
	unsigned long limit;
	atomic_long_t live;
	atomic_long_t pending;		/* of those, the flows that await RCU */
	struct sgipool_oom_handler *handler;
};

#define SGIPOOL_INSTANCE(name)		struct slub_pool
#define DECLARE_SGIPOOL_CTOR(...)	struct slub_pool

#include "table.h"

static inline int slub_create(struct slub_pool *pool, const char *name, unsigned long limit)
{
	*pool = (struct slub_pool){ .limit = limit };
	pool->slab = kmem_cache_create(name, sizeof(struct flow), __alignof__(struct flow), 0,
				       NULL);
	return pool->slab ? 0 : -ENOMEM;
}

static inline void slub_destroy(struct slub_pool *pool)
{
	rcu_barrier();
	kmem_cache_destroy(pool->slab);
}

static inline struct flow *slub_new(struct slub_pool *pool, gfp_t gfp, struct flow_table *table,
				    const struct flow_key *key)
{
	unsigned long limit = READ_ONCE(pool->limit), live = atomic_long_inc_return(&pool->live);
	struct flow *flow = NULL;

	if (!limit || live <= limit)
		flow = kmem_cache_alloc(pool->slab, gfp);
	else if (atomic_long_read(&pool->pending) < live - limit)
		pool->handler->call(pool->handler, sizeof(*flow), false);
	if (!flow) {
		atomic_long_dec(&pool->live);
		return ERR_PTR(-ENOMEM);
	}
	flow_init(flow, table, key);
	return flow;
}

static inline void slub_delete(struct flow *flow)
{
	struct slub_pool *pool = &flow->table->pool;

	flow_fini(flow);
	kmem_cache_free(pool->slab, flow);
	atomic_long_dec(&pool->live);
}

static inline void slub_end_scope(struct flow ***variable)
{
	if (!IS_ERR_OR_NULL(**variable))
		slub_delete(**variable);
}

static inline void slub_after_rcu(struct rcu_head *head)
{
	struct flow *flow = container_of(head, struct flow, rcu);

	atomic_long_dec(&flow->table->pool.pending);
	slub_delete(flow);
}

static inline void slub_delete_rcu(struct slub_pool *pool, struct flow *flow)
{
	atomic_long_inc(&pool->pending);
	call_rcu(&flow->rcu, slub_after_rcu);
}

static inline void sgipool_cache_set_oom_handler(struct slub_pool *pool,
						 struct sgipool_oom_handler *handler)
{
	pool->handler = handler;
}

static inline int sgipool_cache_set_limit(struct slub_pool *pool, unsigned long limit)
{
	WRITE_ONCE(pool->limit, limit);
	return 0;
}

#define sgipool_instance_create(type, pool, name, args)	slub_create(pool, name, (args)->limit)
#define sgipool_instance_destroy(type, pool)		slub_destroy(pool)
#define sgipool_instance_cache(type, pool)		(pool)
#define sgipool_instance_new(type, ...)			slub_new(__VA_ARGS__)
#define sgipool_instance_delete_rcu(type, pool, flow, field) slub_delete_rcu(pool, flow)
#define sgipool_instance_scope(type, pool, variable) \
	struct flow **scope __maybe_unused __cleanup(slub_end_scope) = &(variable)
