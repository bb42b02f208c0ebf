// SPDX-License-Identifier: GPL-2.0
/*
 * A module for sgipool-advise to watch. Writing "NAME COUNT" to its parameter "run"
 * calls do_NAME() that many times. It never looks into an object, and the guest has
 * memory to spare, so most allocations go unchecked.
 */
#include <linux/mempool.h>
#include <linux/module.h>

#include "stranger.h"

enum { PLAIN, TYPESAFE, LARGE, HUGE, CHARGED, RESERVED, NR_CACHES };

static const struct {
	const char *name;
	unsigned int size;
	slab_flags_t flags;
} kinds[NR_CACHES] = {
	[PLAIN] = { "subject_plain", 64 },
	[TYPESAFE] = { "subject_typesafe", 200, SLAB_TYPESAFE_BY_RCU },
	[LARGE] = { "subject_large", 1024 },
	[HUGE] = { "subject_huge", 5000 },
	[CHARGED] = { "subject_charged", 80, SLAB_ACCOUNT },
	[RESERVED] = { "subject_reserved", 328 },
};

static struct kmem_cache *caches[NR_CACHES];
static mempool_t *reserve;
static struct llist_head hoard;

#define CACHE_PAIR(name, kind)								\
static void do_##name(void)								\
{											\
	kmem_cache_free(caches[kind], kmem_cache_alloc(caches[kind], GFP_KERNEL));	\
}

CACHE_PAIR(plain, PLAIN)
CACHE_PAIR(typesafe, TYPESAFE)
CACHE_PAIR(large, LARGE)
CACHE_PAIR(huge, HUGE)
CACHE_PAIR(charged, CHARGED)

static __always_inline struct item *new_item(void)
{
	return kmalloc(sizeof(struct item), GFP_KERNEL);
}

static void do_mempool(void)
{
	mempool_free(mempool_alloc(reserve, GFP_KERNEL), reserve);
}

/* Wait for the callbacks of "call_rcu". */
static void do_drain(void)
{
	rcu_barrier();
}

static void do_hoard(void)
{
	void *item = new_item();

	if (item)
		llist_add(item, &hoard);
}

static void do_unhoard(void)
{
	kfree(llist_del_first(&hoard));
}

static void do_big(void)
{
	kfree(kmalloc(200, GFP_KERNEL));
}

static void do_account(void)
{
	kfree(kmalloc(24, GFP_KERNEL_ACCOUNT));
}

static void do_kvmalloc(void)
{
	kvfree(kvmalloc(48, GFP_KERNEL));
}

static void do_sensitive(void)
{
	kfree_sensitive(new_item());
}

static void do_resize(void)
{
	kfree(krealloc(new_item(), 100, GFP_KERNEL));
}

static void do_kfree_rcu(void)
{
	struct item *item = new_item();

	kfree_rcu(item, rcu);
}

static void free_item(struct rcu_head *head)
{
	kfree(container_of(head, struct item, rcu));
}

static void do_call_rcu(void)
{
	struct item *item = new_item();

	if (item)
		call_rcu(&item->rcu, free_item);
}

static void free_for_stranger(void *p)
{
	kfree(p);
}

static void do_callback(void)
{
	stranger_call(free_for_stranger, new_item());
}

/* The object's end has no kmem event, and the stranger then gets its address. */
static void do_reuse(void)
{
	void *item = new_item();

	kfree_bulk(1, &item);
	stranger_free(stranger_alloc());
}

static void do_give_copy(void)
{
	stranger_free(kstrdup(kinds[PLAIN].name, GFP_KERNEL));
}

static void do_give(void)
{
	stranger_free(new_item());
	barrier();
}

static void do_give_rcu(void)
{
	stranger_free_rcu(new_item());
}

static void do_give_large(void)
{
	stranger_free(kmem_cache_alloc(caches[LARGE], GFP_KERNEL));
	barrier();
}

static void do_give_cache(void)
{
	stranger_cache_free(caches[HUGE], kmem_cache_alloc(caches[HUGE], GFP_KERNEL));
}

static void do_give_plain(void)
{
	stranger_cache_free(caches[PLAIN], kmem_cache_alloc(caches[PLAIN], GFP_KERNEL));
}

#define ACTION(name)	{ #name, do_##name }

static const struct {
	const char *name;
	void (*function)(void);
} actions[] = {
	ACTION(plain), ACTION(typesafe), ACTION(large), ACTION(huge), ACTION(charged),
	ACTION(mempool), ACTION(drain), ACTION(hoard), ACTION(unhoard), ACTION(big),
	ACTION(account), ACTION(kvmalloc), ACTION(sensitive), ACTION(resize), ACTION(kfree_rcu),
	ACTION(call_rcu), ACTION(callback), ACTION(reuse), ACTION(give_copy),
	ACTION(give), ACTION(give_rcu), ACTION(give_large), ACTION(give_cache),
	ACTION(give_plain),
};

static int run(const char *text, const struct kernel_param *param)
{
	unsigned int i, count;
	char name[16];

	if (!reserve || sscanf(text, "%15s %u", name, &count) != 2)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(actions); i++) {
		if (strcmp(name, actions[i].name))
			continue;
		while (count--) {
			actions[i].function();
			cond_resched();
		}
		return 0;
	}
	return -EINVAL;
}
module_param_call(run, run, NULL, NULL, 0200);

static void subject_exit(void)
{
	int i;

	while (!llist_empty(&hoard))
		do_unhoard();
	rcu_barrier();
	mempool_destroy(reserve);
	for (i = 0; i < NR_CACHES; i++)
		kmem_cache_destroy(caches[i]);
}
module_exit(subject_exit);

static int __init subject_init(void)
{
	int i;

	for (i = 0; i < NR_CACHES; i++) {
		caches[i] = kmem_cache_create(kinds[i].name, kinds[i].size, 0, kinds[i].flags,
					      NULL);
		if (!caches[i])
			goto fail;
	}
	reserve = mempool_create_slab_pool(2, caches[RESERVED]);
	if (reserve)
		return 0;
fail:
	subject_exit();
	return -ENOMEM;
}
module_init(subject_init);

MODULE_DESCRIPTION("Allocates in many ways, for sgipool-advise's tests");
MODULE_LICENSE("GPL");
