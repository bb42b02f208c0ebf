// SPDX-License-Identifier: GPL-2.0
/* Threads that fill and empty three caches, and free each other's objects, until the panic. */
#include <linux/completion.h>
#include <linux/kthread.h>

#include "witness.h"

/* Several batches, so that a lap reaches the depots and the pages. */
#define ITEMS	1500

static struct account *plain, *guarded, *by_rcu;
static DECLARE_COMPLETION(lap_done);

static void replace(struct account *account, unsigned int i, bool fill)
{
	struct item *item = NULL;

	if (fill)
		item = item_sign(sgipool_cache_alloc(account->cache, GFP_KERNEL | __GFP_NOFAIL), i);
	item = xchg(&account->items[i], item);
	if (account == by_rcu)
		sgipool_cache_free_rcu(account->cache, item, rcu);
	else
		sgipool_cache_free(account->cache, item);
}

static int load(void *unused)
{
	for (unsigned int lap = 0; !kthread_should_stop(); lap++) {
		for (unsigned int i = 0; i < ITEMS; i++) {
			bool fill = lap % 2 || i % 5 == 0;

			replace(plain, i, fill);
			if (i % 16 == 0)
				replace(by_rcu, i, fill);
			if (i % 256 == 0)
				replace(guarded, i, fill);
			cond_resched();
		}
		if (lap == 2)
			complete(&lap_done);
	}
	return 0;
}

static struct account *load_open(const char *name, unsigned int flags)
{
	struct sgipool_cache_args args = { .flags = flags };

	return account_open(sgipool_cache_create(name, sizeof(struct item), &args));
}

int load_start(void)
{
	plain = load_open("busy", 0);
	guarded = load_open("busy_guarded", SGIPOOL_GUARD);
	by_rcu = load_open("busy_rcu", 0);
	if (!plain || !guarded || !by_rcu)
		return -ENOMEM;
	for (int i = 0; i < LOADERS; i++) {
		if (IS_ERR(kthread_run(load, NULL, KBUILD_MODNAME)))
			return -ENOMEM;
		wait_for_completion(&lap_done);
	}
	return 0;
}
