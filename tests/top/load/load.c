// SPDX-License-Identifier: GPL-2.0
/* Something for sgipool-top to show: a full cache, a busy one and a class. */
#include <linux/workqueue.h>

#include "sgipool.h"

#define HELD	1000

static struct sgipool_cache *still, *busy;
static void *objects[HELD], *buffers[HELD], *recent[HELD];

/* It keeps some of what it allocates, for the holders and the profile. */
static void churn(struct work_struct *work)
{
	static unsigned int turn;
	void **slot = &recent[turn++ % HELD];

	sgipool_cache_free(busy, *slot);
	*slot = sgipool_cache_alloc(busy, GFP_KERNEL);
	sgipool_cache_free(busy, sgipool_cache_alloc(busy, GFP_KERNEL));
	schedule_delayed_work(to_delayed_work(work), HZ / 50);
}

static DECLARE_DELAYED_WORK(churner, churn);

static void load_exit(void)
{
	int i;

	cancel_delayed_work_sync(&churner);
	for (i = 0; i < HELD; i++) {
		sgipool_cache_free(still, objects[i]);
		sgipool_cache_free(busy, recent[i]);
		sgipool_free(buffers[i]);
	}
	sgipool_cache_destroy(still);
	sgipool_cache_destroy(busy);
}

static int __init load_init(void)
{
	struct sgipool_cache_args args = { .limit = HELD };
	int i;

	still = sgipool_cache_create("a b\n\033[2J", 104, &args);
	if (!still)
		return -ENOMEM;
	busy = sgipool_cache_create("busy", 56, NULL);
	if (!busy) {
		sgipool_cache_destroy(still);
		return -ENOMEM;
	}
	for (i = 0; i < HELD; i++) {
		objects[i] = sgipool_cache_alloc(still, GFP_KERNEL);
		buffers[i] = sgipool_alloc(40, GFP_KERNEL);
	}
	/* One too many. */
	sgipool_cache_free(still, sgipool_cache_alloc(still, GFP_KERNEL | __GFP_NOWARN));
	schedule_delayed_work(&churner, 0);
	return 0;
}

module_init(load_init);
module_exit(load_exit);
MODULE_DESCRIPTION("Objects for the tests of sgipool-top");
MODULE_LICENSE("GPL");
