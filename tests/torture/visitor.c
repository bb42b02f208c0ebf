// SPDX-License-Identifier: GPL-2.0
/*
 * A second client, which the torture test loads and unloads while its traffic runs. It
 * is busy until the last moment, and leaves with its handler set and with destructors
 * waiting for a grace period. One that ran later would run in freed code.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kthread.h>
#include <linux/random.h>

#include "sgipool.h"

#define SLOTS	256

struct note {
	struct rcu_head rcu;
};

struct parcel {
	struct note *note;	/* from the front end */
	struct rcu_head rcu;
};

static struct parcel *slots[SLOTS];
static struct task_struct *thread;
static atomic_t alive;

static int parcel_ctor(struct parcel *parcel)
{
	parcel->note = sgipool_alloc(sizeof(*parcel->note), GFP_NOWAIT | __GFP_NOWARN);
	atomic_inc(&alive);
	return 0;
}

static void parcel_dtor(struct parcel *parcel)
{
	sgipool_free_rcu(parcel->note, rcu);
	atomic_dec(&alive);
}

DECLARE_SGIPOOL_CTOR(torture_parcels, struct parcel, parcel_ctor, .dtor = parcel_dtor);
DEFINE_SGIPOOL(torture_parcels, struct parcel, .limit = 2 * SLOTS);

static bool evict(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct parcel *parcel = xchg(&slots[get_random_u32() % SLOTS], NULL);

	sgipool_delete(torture_parcels, parcel);
	return parcel;
}

static struct sgipool_oom_handler evictor = { .call = evict };

static void renew_all(void)
{
	for (int i = 0; i < SLOTS; i++) {
		struct parcel *parcel = sgipool_new(torture_parcels, GFP_KERNEL | __GFP_NOWARN);

		if (IS_ERR(parcel))
			break;
		sgipool_delete_rcu(torture_parcels, xchg(&slots[i], parcel), rcu);
	}
}

static int keep_busy(void *unused)
{
	while (!kthread_should_stop()) {
		renew_all();
		schedule_timeout_idle(1);
	}
	return 0;
}

static int __init visitor_init(void)
{
	int err = sgipool_create(torture_parcels);

	if (err)
		return err;
	sgipool_cache_set_oom_handler(sgipool_cache_of(torture_parcels), &evictor);
	thread = kthread_run(keep_busy, NULL, "torture/visitor");
	if (IS_ERR(thread))
		sgipool_destroy(torture_parcels);
	return PTR_ERR_OR_ZERO(thread);
}
module_init(visitor_init);

static void __exit visitor_exit(void)
{
	kthread_stop(thread);
	renew_all();
	for (int i = 0; i < SLOTS; i++)
		sgipool_delete_rcu(torture_parcels, slots[i], rcu);
	sgipool_destroy(torture_parcels);
	if (atomic_read(&alive))
		pr_err("FAILED: %d objects were never destructed\n", atomic_read(&alive));
}
module_exit(visitor_exit);

MODULE_DESCRIPTION("A client that comes and goes during sgipool's torture test");
MODULE_LICENSE("GPL");
