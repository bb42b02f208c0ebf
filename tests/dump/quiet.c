// SPDX-License-Identifier: GPL-2.0
/*
 * Caches whose every object has a known fate. Each is filled when the module loads, and gets its
 * last frees during the panic, when neither ageing nor an irq_work can move the objects on.
 */
#include "core/heap/block.h"
#include "core/path/rcu.h"
#include "witness.h"

struct scene {
	const char *name;		/* NULL for a class of the front end */
	unsigned int size;
	unsigned int count;
	void (*finish)(struct account *account);
	struct sgipool_cache_args args;
	bool all_nodes;
	struct account *account;
};

static struct sgipool_heap *heap_of(struct account *account)
{
	return account->cache->heaps[SGIPOOL_PLAIN];
}

static struct sgipool_cpu *cpu_of(struct account *account)
{
	return this_cpu_ptr(heap_of(account)->cpus);
}

static noinline void witness_take(struct account *account, unsigned int i, gfp_t gfp, int nid)
{
	account->items[i] = item_sign(sgipool_cache_alloc_node(account->cache, gfp, nid), i);
	account->fates[i] = ITEM_LIVE;
}

static noinline void witness_drop(struct account *account, unsigned int i)
{
	account->fates[i] = ITEM_FREED;
	sgipool_cache_free(account->cache, account->items[i]);
}

/* Advances *@i to a live item that is to be freed. Every third stays, and keeps its block. */
static bool find_doomed(struct account *account, unsigned int *i)
{
	while (*i < MAX_ITEMS && (account->fates[*i] != ITEM_LIVE || *i % 3 == 0))
		++*i;
	return *i < MAX_ITEMS;
}

static void free_most(struct account *account)
{
	for (unsigned int i = 0; find_doomed(account, &i);)
		witness_drop(account, i);
}

/* In a mass free, a depot moves its batches to the inbox. */
static void free_until_inbox(struct account *account)
{
	for (unsigned int i = 0; find_doomed(account, &i);) {
		struct sgipool_node *node = sgipool_node_of(account->items[i]);

		witness_drop(account, i);
		if (node->pages.inbox_length)
			return;
	}
}

static void free_nolock(struct account *account)
{
	for (unsigned int i = 0; find_doomed(account, &i);) {
		account->fates[i] = ITEM_FREED;
		sgipool_cache_free_nolock(account->cache, account->items[i]);
	}
}

/* A round takes the first few, as sgipool_job_take() does. */
static void free_by_rcu(struct account *account)
{
	struct sgipool_rcu_cpu *cpu = this_cpu_ptr(account->cache->rcu->cpus);

	for (unsigned int i = 0; find_doomed(account, &i);) {
		account->fates[i] = ITEM_AWAITS_RCU;
		sgipool_cache_free_rcu(account->cache, account->items[i], rcu);
		if (i > 20 && !cpu->job.first)
			cpu->job.first = xchg(&cpu->list, NULL);
	}
}

/* The CPU stops in __sgipool_relink(): the list has its new head, which has no link yet. */
static void stop_in_push(struct account *account)
{
	struct __sgipool_list *list = &cpu_of(account)->list;

	free_most(account);
	__sgipool_shut(&list->gate);
	list->room--;
	list->head = account->items[0];
	account->fates[0] = ITEM_FREED;
}

/* It stops in spill_offer(), with a batch that only a register points to. */
static void stop_in_spill(struct account *account)
{
	free_most(account);
	__sgipool_shut(&cpu_of(account)->list.gate);
	cpu_of(account)->spare = NULL;
}

/* It stops in pages_sort(): a block's list has its new head, which has no link yet. */
static void stop_in_sort(struct account *account)
{
	struct sgipool_layout *layout = &heap_of(account)->layout;
	struct item *item = account->items[0];
	struct sgipool_batch list = block_list(layout, block_of(item));

	raw_spin_lock(&sgipool_node_of(item)->pages.lock);
	list.head = item;
	list.length++;
	block_set_list(layout, block_of(item), list);
	account->fates[0] = ITEM_FREED;
}

static void scribble(struct account *account, struct item *item)
{
	memset(item, 'x', sizeof(*item));
	account->culprit = item;
}

/* Returns the second object of this CPU's list. */
static struct item *free_most_for_second(struct account *account)
{
	free_most(account);
	return sgipool_read_link(heap_of(account), cpu_of(account)->list.head);
}

static void damage_cpu_list(struct account *account)
{
	scribble(account, free_most_for_second(account));
}

static void damage_block_list(struct account *account)
{
	scribble(account, block_list(&heap_of(account)->layout, block_of(account->items[0])).head);
}

static void damage_rcu_list(struct account *account)
{
	free_by_rcu(account);
	scribble(account, account->items[100]);
}

static void cut_list(struct account *account)
{
	account->culprit = free_most_for_second(account);
	sgipool_set_next(heap_of(account), account->culprit, __SGIPOOL_END);
}

/* That closes a loop of two. */
static void free_twice(struct account *account)
{
	struct item *second = free_most_for_second(account);

	account->culprit = cpu_of(account)->list.head;
	sgipool_cache_free(account->cache, second);
}

/* An allocation meets the damage, and gives the list up. */
static void lose_list(struct account *account)
{
	free_most(account);
	memset(cpu_of(account)->list.head, 'x', sizeof(struct item));
	witness_take(account, MAX_ITEMS - 1, GFP_ATOMIC, NUMA_NO_NODE);
}

static void construct(void *item)
{
	memset(item, 0, sizeof(struct item));
}

#define ITEM	sizeof(struct item)

static struct scene scenes[] = {
	{ "plain", ITEM, 3000, free_most },
	{ "two_nodes", ITEM, 300, free_most, .all_nodes = true },
	{ "constructed", ITEM, 300, free_most, { .init_once = construct, .align = 64 } },
	{ "reserved", ITEM, 300, free_most, { .reserve = 16 } },
	{ "nolock", ITEM, 1500, free_nolock, { .flags = SGIPOOL_NOLOCK } },
	{ "guarded", ITEM, 900, free_most, { .flags = SGIPOOL_GUARD } },
	{ "guarded_nolock", ITEM, 300, free_nolock, { .flags = SGIPOOL_GUARD | SGIPOOL_NOLOCK } },
	{ "rcu", ITEM, 300, free_by_rcu },
	{ "guarded_rcu", ITEM, 300, free_by_rcu, { .flags = SGIPOOL_GUARD } },
	{ NULL, 104, 300, free_most },
	{ "slab", ITEM, 300, free_most, { .flags = SGIPOOL_SLAB } },
	{ "in_push", ITEM, 300, stop_in_push },
	{ "in_spill", ITEM, 600, stop_in_spill },
	{ "in_sort", ITEM, 300, stop_in_sort },
	{ "bad_cpu_list", ITEM, 300, damage_cpu_list },
	{ "bad_block_list", ITEM, 300, damage_block_list },
	{ "bad_rcu_list", ITEM, 300, damage_rcu_list },
	{ "bad_end", ITEM, 300, cut_list },
	{ "bad_loop", ITEM, 300, free_twice },
	{ "lost", ITEM, 300, lose_list },
	/* It comes last, since it uses up the depots' budget. */
	{ "large", 1200, MAX_ITEMS, free_until_inbox },
};

static struct sgipool_cache *scene_cache(struct scene *scene)
{
	struct sgipool_cache *cache;
	void *probe;

	if (scene->name)
		return sgipool_cache_create(scene->name, scene->size, &scene->args);
	probe = sgipool_alloc(scene->size, GFP_KERNEL | __GFP_NOFAIL);
	cache = sgipool_heap_of(probe)->cache;
	sgipool_free(probe);
	return cache;
}

static void scene_fill(struct scene *scene)
{
	int nodes = scene->all_nodes ? num_online_nodes() : 1;
	struct account *account = scene->account;

	for (unsigned int i = 0; i < scene->count; i++)
		witness_take(account, i, GFP_KERNEL | __GFP_NOFAIL, i % nodes);
	/* The shrink takes these to their blocks, and leaves the CPUs' lists empty. */
	for (unsigned int i = 1; i < 12; i += 3)
		witness_drop(account, i);
	sgipool_cache_shrink(account->cache);
}

/* The caller runs on node 0, as the panic will. */
int quiet_start(void)
{
	for (struct scene *scene = scenes; scene < scenes + ARRAY_SIZE(scenes); scene++) {
		scene->account = account_open(scene_cache(scene));
		if (!scene->account)
			return -ENOMEM;
		scene_fill(scene);
	}
	return 0;
}

void quiet_finish(void)
{
	for (struct scene *scene = scenes; scene < scenes + ARRAY_SIZE(scenes); scene++)
		scene->finish(scene->account);
}
