// SPDX-License-Identifier: GPL-2.0
/* The client's commands for allocating and freeing by RCU on every CPU, flat out. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/oom.h>

#include "client.h"
#include "flood.h"

static DEFINE_PER_CPU(struct task_struct *, threads);
static DEFINE_PER_CPU(unsigned long, destructed);
static atomic_long_t dripped;
static unsigned long seconds = 1;
static bool would_kill;

static void drop_dtor(struct drop *drop)
{
	this_cpu_inc(destructed);
}

DECLARE_SGIPOOL(drop_pool, struct drop, .dtor = drop_dtor);
DEFINE_SGIPOOL(drop_pool, struct drop);

static int typed_create(void)
{
	return sgipool_create(drop_pool);
}

static void typed_drip(void)
{
	sgipool_delete_rcu(drop_pool, sgipool_new(drop_pool, GFP_KERNEL), rcu);
}

static void typed_destroy(void)
{
	sgipool_destroy(drop_pool);
}

static struct sgipool_cache *cache;

static int native_create(void)
{
	cache = sgipool_cache_create("flood", sizeof(struct drop), NULL);
	return cache ? 0 : -ENOMEM;
}

static void native_drip(void)
{
	struct drop *drop = sgipool_cache_alloc(cache, GFP_KERNEL);

	sgipool_cache_free_rcu(cache, drop, rcu);
}

static void native_destroy(void)
{
	sgipool_cache_destroy(cache);
}

static const struct flood_source typed_source = { typed_create, typed_drip, typed_destroy };
static const struct flood_source native_source = { native_create, native_drip, native_destroy };

/* Runs after all other notifiers. Where a process would be killed, the flood ends instead. */
static int before_kill(struct notifier_block *block, unsigned long unused, void *data)
{
	unsigned long *freed = data;

	if (!*freed)
		WRITE_ONCE(would_kill, true);
	++*freed;
	return NOTIFY_OK;
}

static struct notifier_block killer_notifier = {
	.notifier_call = before_kill,
	.priority = INT_MIN,
};

static int pour(void *data)
{
	const struct flood_source *source = data;
	unsigned long count = 0;

	while (!kthread_should_stop()) {
		if (READ_ONCE(would_kill)) {
			msleep(20);
			continue;
		}
		source->drip();
		if (!(++count % 64))
			cond_resched();
	}
	atomic_long_add(count, &dripped);
	return 0;
}

/* The most KiB that were missing from @before, in half of the flood's time. */
static unsigned long watch_half(long before)
{
	unsigned long end = jiffies + seconds * HZ / 2;
	long peak = 0;

	while (time_before(jiffies, end) && !READ_ONCE(would_kill)) {
		schedule_timeout_uninterruptible(1);
		peak = max_t(long, peak, before - free_kib());
	}
	return peak;
}

/*
 * Answers the peak of the backlog in KiB, for each half of the time; whether a process
 * would have been killed; the objects freed; and the destructors that ran.
 */
static int flood(const struct flood_source *source)
{
	unsigned long before = free_kib(), dtors = 0;
	struct task_struct *task;
	int cpu, err = source->create();

	if (err)
		return err;
	would_kill = false;
	atomic_long_set(&dripped, 0);
	register_oom_notifier(&killer_notifier);
	for_each_online_cpu(cpu) {
		task = kthread_create_on_cpu(pour, (void *)source, cpu, "pour/%u");
		err = err ?: PTR_ERR_OR_ZERO(task);
		per_cpu(threads, cpu) = task;
	}
	for_each_online_cpu(cpu)
		if (!err)
			wake_up_process(per_cpu(threads, cpu));
	answer(watch_half(before));
	answer(watch_half(before));
	for_each_online_cpu(cpu)
		if (!IS_ERR(per_cpu(threads, cpu)))
			kthread_stop(per_cpu(threads, cpu));
	source->destroy();
	unregister_oom_notifier(&killer_notifier);

	for_each_possible_cpu(cpu)
		dtors += xchg(per_cpu_ptr(&destructed, cpu), 0);
	answer(would_kill);
	answer(atomic_long_read(&dripped));
	answer(dtors);
	return err;
}

static int flood_slub(unsigned long unused)
{
	return flood(&slab_source);
}

static int flood_header(unsigned long unused)
{
	return flood(&header_source);
}

static int flood_dropin(unsigned long unused)
{
	return flood(&dropin_source);
}

static int flood_native(unsigned long unused)
{
	return flood(&native_source);
}

static int flood_typed(unsigned long unused)
{
	return flood(&typed_source);
}

const struct command flood_commands[] = {
	{ "seconds", .setting = &seconds },
	{ "flood_slub", flood_slub },
	{ "flood_header", flood_header },
	{ "flood_dropin", flood_dropin },
	{ "flood_native", flood_native },
	{ "flood_destructor", flood_typed },
	{}
};
