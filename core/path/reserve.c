// SPDX-License-Identifier: GPL-2.0
/*
 * A reserve: a stash that is handed out only when no other memory is at hand. Every free tops it
 * up first, so each missing object is matched by a live one. While fewer objects are live than its
 * size, it therefore has one left.
 *
 * Beyond that it is a mempool. With the reserve out and no memory, a caller that may sleep waits
 * for a free, and now and then tries for memory again. It never starts the OOM killer.
 */
#include <linux/sched/signal.h>

#include "../cache/slab.h"
#include "reserve.h"
#include "wake.h"

/* How often a waiter tries for memory. Each try may reclaim. */
#define RETRY_PERIOD	(HZ / 4)

struct sgipool_reserve {
	struct sgipool_stash stash;
	atomic_t room;
	raw_spinlock_t lock;		/* protects the rest, and keeps the stash without holes */
	unsigned int packed[SGIPOOL_NR_HEAPS];	/* the slots below need no repacking */
	struct list_head waiters;
};

/* For the heaps' validator. */
struct sgipool_stash *sgipool_reserve_stash(struct sgipool_cache *cache)
{
	if (!cache->reserve)
		return NULL;
	return &cache->reserve->stash;
}

unsigned long sgipool_reserve_length(struct sgipool_cache *cache)
{
	if (!cache->reserve)
		return 0;
	return atomic_read(&cache->reserve->stash.length);
}

bool sgipool_reserve_is_short(struct sgipool_cache *cache)
{
	return cache->reserve && !sgipool_stash_is_full(&cache->reserve->stash);
}

void sgipool_reserve_follow(struct sgipool_cache *cache)
{
	sgipool_mode_follow(cache, SGIPOOL_MODE_SHORT, sgipool_reserve_is_short);
}

bool sgipool_reserve_is_headed_by(struct sgipool_cache *cache, const void *entry)
{
	return cache->reserve && sgipool_stash_is_headed_by(&cache->reserve->stash, entry);
}

void *sgipool_reserve_take(struct sgipool_cache *cache)
{
	struct sgipool_reserve *reserve = cache->reserve;
	void *entry = NULL;

	scoped_guard(raw_spinlock_irqsave, &reserve->lock) {
		entry = sgipool_stash_take(&reserve->stash);
		for (int i = 0; i < SGIPOOL_NR_HEAPS; i++)
			reserve->packed[i] = min_t(unsigned int, reserve->packed[i],
						   sgipool_reserve_length(cache));
	}
	if (!entry)
		return NULL;
	/* This object's free must take the spine, and so come to the reserve. */
	sgipool_reserve_follow(cache);
	return entry;
}

/* Serves the first waiter for whom the reserve has enough. sgipool_wake_due() must follow. */
static void reserve_serve(struct sgipool_reserve *reserve)
{
	struct sgipool_waiter *waiter;

	lockdep_assert_held(&reserve->lock);
	list_for_each_entry(waiter, &reserve->waiters, link) {
		if (waiter->count > atomic_read(&reserve->stash.length))
			continue;
		list_del_init(&waiter->link);
		WRITE_ONCE(waiter->granted, true);
		sgipool_wake_later(waiter);
		return;
	}
}

/* Returns whether the reserve kept a free @entry. */
bool sgipool_reserve_put(struct sgipool_cache *cache, void *entry)
{
	struct sgipool_reserve *reserve = cache->reserve;

	if (!reserve)
		return false;
	scoped_guard(raw_spinlock_irqsave, &reserve->lock) {
		if (!sgipool_stash_put(&reserve->stash, entry))
			return false;
		reserve_serve(reserve);
	}
	sgipool_wake_due();
	return true;
}

/* Whether a request waits for the reserve, in place of a last attempt with its own flags. */
bool sgipool_reserve_is_last_resort(const struct sgipool_request *req)
{
	if (!sgipool_reserve_serves(req->cache, req->gfp) || !gfpflags_allow_blocking(req->gfp))
		return false;
	/* No memory would ever come for this one. */
	if (sgipool_is_pool_only(&req->cache->args) && (req->gfp & ~__SGIPOOL_GFP_POOLED))
		return false;
	return !(req->gfp & (__GFP_NORETRY | __GFP_RETRY_MAYFAIL));
}

static void reserve_sleep(struct sgipool_reserve *reserve, unsigned long n, unsigned int state)
{
	SGIPOOL_WAITER(waiter, n);

	waiter.task = current;
	scoped_guard(raw_spinlock_irqsave, &reserve->lock)
		list_add_tail(&waiter.link, &reserve->waiters);
	set_current_state(state);
	if (!READ_ONCE(waiter.granted) && atomic_read(&reserve->stash.length) < n)
		io_schedule_timeout(RETRY_PERIOD);
	__set_current_state(TASK_RUNNING);

	scoped_guard(raw_spinlock_irqsave, &reserve->lock)
		list_del(&waiter.link);
	sgipool_wake_cancel(&waiter);
}

/* For a request that has found no memory for @n objects, and holds none. Says whether to retry. */
bool sgipool_reserve_wait(struct sgipool_request *req, unsigned long n)
{
	unsigned int state = TASK_KILLABLE;

	if (req->gfp & __GFP_NOFAIL)
		state = TASK_UNINTERRUPTIBLE;
	if (!sgipool_reserve_is_last_resort(req) || signal_pending_state(state, current))
		return false;
	sgipool_request_hold(req);
	reserve_sleep(req->cache->reserve, n, state);
	return true;
}

/* Offers an object from the fullest page, if @old is @heap's. Only its page is looked at. */
static void *reserve_offer_denser(void *old, void *data)
{
	struct sgipool_heap *heap = data;
	struct sgipool_node *node = heap->nodes[page_to_nid(virt_to_page(old))];
	struct sgipool_batch batch;

	if (!sgipool_node_owns(node, old) || !sgipool_pages_take(node, 1, &batch))
		return NULL;
	return sgipool_batch_pop(heap, &batch);
}

/* Frees top the reserve up with whatever they bring, so each object may come to pin a page. */
static void reserve_repack(struct sgipool_heap *heap)
{
	struct sgipool_reserve *reserve = heap->cache->reserve;
	unsigned int *packed = &reserve->packed[!!heap->quarantine], first = 0;

	scoped_guard(raw_spinlock_irqsave, &reserve->lock) {
		first = *packed;
		*packed = max_t(unsigned int, first, sgipool_reserve_length(heap->cache));
	}
	sgipool_stash_trade(&reserve->stash, first, reserve_offer_denser, heap);
}

static int reserve_fill_from_slab(struct sgipool_cache *cache, unsigned long count)
{
	for (; count; count--) {
		void *obj = NULL;

		/* Others may be taking memory too. */
		if (sgipool_can_set_aside(cache, count))
			obj = kmem_cache_alloc(cache->backing.rack->slab, SGIPOOL_GFP_STASH);
		if (!obj)
			return -ENOMEM;
		sgipool_reserve_put(cache, obj);
		cond_resched();
	}
	return 0;
}

/* The heap is new. Its depots are empty, so we get no more than we want. */
static int reserve_fill_from_heap(struct sgipool_heap *heap, unsigned long count)
{
	int nid = sgipool_home(NUMA_NO_NODE);
	struct sgipool_batch batch;

	if (sgipool_task_has_policy(nid))
		nid = NUMA_NO_NODE;
	while (count) {
		if (!sgipool_can_set_aside(heap->cache, count) ||
		    !sgipool_get_batch(heap, SGIPOOL_GFP_STASH, nid,
				       min_t(unsigned long, count, heap->batch), &batch))
			return -ENOMEM;
		while (batch.length) {
			void *entry = sgipool_batch_pop(heap, &batch);

			if (entry && sgipool_reserve_put(heap->cache, entry))
				count--;
		}
		cond_resched();
	}
	return 0;
}

/* The cache has its heaps, or its kmem_cache. If this fails, it must be emptied all the same. */
int sgipool_reserve_init(struct sgipool_cache *cache)
{
	struct sgipool_heap *heap = sgipool_heap_for(cache, sgipool_mode(cache)), *each;
	unsigned long size = cache->args.reserve;
	struct sgipool_reserve *reserve;

	if (!size)
		return 0;
	if (!sgipool_can_set_aside(cache, size))
		return -ENOMEM;
	reserve = kzalloc(sizeof(*reserve), GFP_KERNEL);
	if (!reserve)
		return -ENOMEM;
	raw_spin_lock_init(&reserve->lock);
	INIT_LIST_HEAD(&reserve->waiters);
	reserve->packed[SGIPOOL_PLAIN] = size;
	reserve->packed[SGIPOOL_GUARDED] = size;
	cache->reserve = reserve;
	if (sgipool_stash_init(&reserve->stash, size, &reserve->room))
		return -ENOMEM;
	sgipool_mode_set(cache, SGIPOOL_MODE_RESERVE, true);
	sgipool_for_each_heap(each, cache)
		smp_store_release(&each->tidy, reserve_repack); /* pairs with reclaim_tidy() */
	if (!heap)
		return reserve_fill_from_slab(cache, size);
	return reserve_fill_from_heap(heap, size);
}

/* For a cache that nobody uses. */
void sgipool_reserve_empty(struct sgipool_cache *cache)
{
	if (cache->reserve)
		sgipool_stash_empty(&cache->reserve->stash);
}

/* The heaps must be gone, since their ageing may repack it. */
void sgipool_reserve_exit(struct sgipool_cache *cache)
{
	if (cache->reserve)
		sgipool_stash_exit(&cache->reserve->stash);
	kfree(cache->reserve);
	cache->reserve = NULL;
}
