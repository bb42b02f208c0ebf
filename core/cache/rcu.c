// SPDX-License-Identifier: GPL-2.0
/*
 * Frees that wait for an RCU grace period.
 *
 * A call_rcu() callback gets only the rcu_head, which says neither where slab
 * memory starts nor which cache it is from. So each cache has a queue, linked
 * through the heads, and a worker waits out one grace period for all it holds.
 */
#include "cache.h"

/* What an object's rcu_head holds while it is queued. */
struct deferred {
	struct llist_node node;
	unsigned long obj;		/* with DESTRUCT */
};

#define DESTRUCT	1UL

static_assert(sizeof(struct deferred) <= sizeof(struct rcu_head));

/* Not for reclaim: its work sleeps through grace periods, and runs clients' destructors. */
static struct workqueue_struct *rcu_wq;

/* For pool objects that can spare one word only. Their page knows where they start. */
static struct sgipool_rcu_queue word_queue;

static void rcu_free_deferred(struct sgipool_cache *cache, struct llist_node *node)
{
	unsigned long word = container_of(node, struct deferred, node)->obj;
	void (*dtor)(void *obj) = READ_ONCE(cache->rcu.dtor);
	void *obj = (void *)(word & ~DESTRUCT);

	if ((word & DESTRUCT) && dtor)
		dtor(obj);
	if (cache == sgipool_front)
		sgipool_free(obj);
	else
		sgipool_cache_free(cache, obj);
}

static void rcu_queue_work(struct work_struct *work)
{
	struct sgipool_rcu_queue *queue = container_of(work, struct sgipool_rcu_queue, work);
	struct llist_node *first = llist_del_all(&queue->pending), *node, *next;

	if (!first)
		return;
	synchronize_rcu();
	llist_for_each_safe(node, next, first) {
		if (queue != &word_queue)
			rcu_free_deferred(container_of(queue, struct sgipool_cache, rcu), node);
		else if (sgipool_identify_or_report(SGIPOOL_FRONT_NAME, node) == SGIPOOL_POOL)
			sgipool_free(sgipool_object_start(node));
		cond_resched();
	}
}

/*
 * A flush must find the work once we return. It would miss work that another CPU
 * had marked pending and not yet inserted, hence the lock.
 */
static void rcu_enqueue(struct sgipool_rcu_queue *queue, struct llist_node *node)
{
	/* Until we are done, the object cannot be freed, and so neither can its cache. */
	rcu_read_lock();
	scoped_guard(raw_spinlock_irqsave, &queue->lock)
		if (llist_add(node, &queue->pending))
			queue_work(rcu_wq, &queue->work);
	rcu_read_unlock();
}

void __sgipool_set_dtor(struct sgipool_cache *cache, void (*dtor)(void *obj))
{
	WRITE_ONCE(cache->rcu.dtor, dtor);
}
EXPORT_SYMBOL_GPL(__sgipool_set_dtor);

void __sgipool_free_rcu(struct sgipool_cache *cache, const void *obj, struct rcu_head *head,
			bool destruct)
{
	struct deferred *deferred = (struct deferred *)head;

	deferred->obj = (unsigned long)obj | (destruct ? DESTRUCT : 0);
	rcu_enqueue(&(cache ?: sgipool_front)->rcu, &deferred->node);
}
EXPORT_SYMBOL_GPL(__sgipool_free_rcu);

void __sgipool_free_rcu_word(void *word)
{
	rcu_enqueue(&word_queue, word);
}
EXPORT_SYMBOL_GPL(__sgipool_free_rcu_word);

void sgipool_rcu_barrier(void)
{
	flush_workqueue(rcu_wq);
}
EXPORT_SYMBOL_GPL(sgipool_rcu_barrier);

void sgipool_rcu_init(struct sgipool_rcu_queue *queue)
{
	raw_spin_lock_init(&queue->lock);
	INIT_WORK(&queue->work, rcu_queue_work);
}

/* Waits for every queue that may hold an object of @cache. */
void sgipool_rcu_flush(struct sgipool_cache *cache)
{
	/* A destructor may queue more. */
	while (flush_work(&cache->rcu.work))
		;
	flush_work(&sgipool_front->rcu.work);
	flush_work(&word_queue.work);
}

/* Returns whether any cache has its destructor in @module. */
static bool rcu_find_dtors(struct module *module, bool forget)
{
	struct sgipool_cache *cache;
	bool found = false;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!within_module((unsigned long)READ_ONCE(cache->rcu.dtor), module))
			continue;
		found = true;
		if (forget)
			__sgipool_set_dtor(cache, NULL);
	}
	return found;
}

/* A module that leaves its cache behind must not leave calls to its destructor too. */
void sgipool_rcu_forget(struct module *module)
{
	if (!rcu_find_dtors(module, false))
		return;
	sgipool_rcu_barrier();
	/* Those destructors may have queued more, and some of that may be running. */
	rcu_find_dtors(module, true);
	sgipool_rcu_barrier();
}

int sgipool_rcu_start(void)
{
	sgipool_rcu_init(&word_queue);
	rcu_wq = alloc_workqueue("sgipool_rcu", WQ_UNBOUND, 0);
	return rcu_wq ? 0 : -ENOMEM;
}

void sgipool_rcu_stop(void)
{
	if (rcu_wq)
		destroy_workqueue(rcu_wq);
}
