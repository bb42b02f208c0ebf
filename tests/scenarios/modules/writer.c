// SPDX-License-Identifier: GPL-2.0
/*
 * A writer like swap's: it needs an object for each request, and only its own completions free
 * any. The objects come from the cache's reserve, or from a mempool of a slab cache.
 */
#include <linux/llist.h>
#include <linux/mempool.h>
#include <linux/sched/mm.h>

#include "client.h"

static mempool_t *mempool;
static LLIST_HEAD(in_flight);
static atomic_long_t completed;

static void complete_requests(struct timer_list *unused)
{
	struct llist_node *request, *next;

	llist_for_each_safe(request, next, llist_del_all(&in_flight)) {
		if (mempool)
			mempool_free(request, mempool);
		else
			cache_free(&client, request);
		atomic_long_inc(&completed);
	}
}

static DEFINE_TIMER(device, complete_requests);

/* Gives the slab cache a mempool of @n objects, or with 0 takes that away. */
static int set_mempool(unsigned long n)
{
	mempool_destroy(mempool);
	mempool = n && client.slab ? mempool_create_slab_pool(n, client.slab) : NULL;
	return n && !mempool ? -ENOMEM : 0;
}

/* Answers how many of @n requests were completed, and the milliseconds that they took. */
static void write_with(gfp_t gfp, unsigned long n)
{
	unsigned long start = jiffies;

	atomic_long_set(&completed, 0);
	while (n--) {
		struct llist_node *request;

		shortage_renew();
		request = mempool ? mempool_alloc(mempool, gfp) : cache_alloc(&client, gfp);
		if (request && llist_add(request, &in_flight))
			mod_timer(&device, jiffies + 2);
	}
	timer_delete_sync(&device);
	complete_requests(NULL);
	answer(atomic_long_read(&completed));
	answer(jiffies_to_msecs(jiffies - start));
}

static int write_as_task(unsigned long n)
{
	write_with(GFP_KERNEL, n);
	return 0;
}

static int write_in_reclaim(unsigned long n)
{
	unsigned int flags = memalloc_noreclaim_save();

	write_with(GFP_NOIO, n);
	memalloc_noreclaim_restore(flags);
	return 0;
}

const struct command writer_commands[] = {
	{ "mempool", set_mempool },
	{ "write", write_as_task },
	{ "swap_out", write_in_reclaim },
	{}
};
