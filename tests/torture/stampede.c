// SPDX-License-Identifier: GPL-2.0
/*
 * A stampede: every CPU at once fills one cache and empties it in scattered order,
 * well past what the depot holds. The traffic spreads over too many caches to
 * make two CPUs meet in one depot or on one page often; here they do little else.
 */
#include <linux/workqueue.h>

#include "torture.h"

#define NAME		"torture-stampede"
#define SLOTS		16384
#define OBJECT_SIZE	512
#define DURATION	(HZ / 4)

struct runner {
	struct work_struct work;
	struct rnd_state dice;
};

static struct sgipool_cache *cache;
static void **slots;
static unsigned long end;
static atomic_t sweeps;

/* An object holds its slot's address, which no other live object does. */
static void fill(void **slot)
{
	void **obj;

	if (READ_ONCE(*slot))
		return;
	obj = sgipool_cache_alloc(cache, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!obj)
		return;
	*obj = slot;
	tally(TALLY_TASK, 1);
	if (cmpxchg(slot, NULL, obj))
		sgipool_cache_free(cache, obj);
}

static void empty(void **slot)
{
	void **obj = xchg(slot, NULL);

	if (!obj)
		return;
	if (*obj != slot)
		complain(NAME, "%p was overwritten while live", obj);
	sgipool_cache_free(cache, obj);
	tally(TALLY_TASK, 1);
}

/* An odd step visits every slot once. The first runner to finish turns them all round. */
static void run(struct work_struct *work)
{
	struct runner *runner = container_of(work, struct runner, work);

	while (time_before(jiffies, end)) {
		unsigned int step = roll(&runner->dice, SLOTS) | 1, i;
		int sweep = atomic_read(&sweeps);

		for (i = 0; i < SLOTS && sweep == atomic_read(&sweeps); i++) {
			(sweep % 2 ? empty : fill)(&slots[i * step % SLOTS]);
			if (i % 256 == 0 && time_after(jiffies, end))
				return;
		}
		atomic_cmpxchg(&sweeps, sweep, sweep + 1);
		cond_resched();
	}
}

static void run_on_each_cpu(struct runner *runners)
{
	int cpu, i;

	end = jiffies + DURATION;
	atomic_set(&sweeps, 0);
	for_each_possible_cpu(cpu) {
		INIT_WORK(&runners[cpu].work, run);
		seed_dice(&runners[cpu].dice);
		if (cpu_online(cpu) && cpumask_test_cpu(cpu, &shared_cpus))
			queue_work_on(cpu, system_long_wq, &runners[cpu].work);
	}
	for_each_possible_cpu(cpu)
		flush_work(&runners[cpu].work);
	for (i = 0; i < SLOTS; i++)
		empty(&slots[i]);

	sgipool_cache_shrink(cache);
	if (sgipool_cache_live(cache))
		complain(NAME, "%lu objects are live after it", sgipool_cache_live(cache));
}

int stampede(void)
{
	static unsigned int count;
	/* A limit that is never reached sends every other stampede through the slow path. */
	struct sgipool_cache_args args = { .limit = count++ % 2 ? ULONG_MAX / 2 : 0 };
	struct runner *runners = kcalloc(nr_cpu_ids, sizeof(*runners), GFP_KERNEL);
	int err = -ENOMEM;

	slots = kvcalloc(SLOTS, sizeof(*slots), GFP_KERNEL);
	cache = sgipool_cache_create(NAME, OBJECT_SIZE, &args);
	if (runners && slots && cache) {
		run_on_each_cpu(runners);
		err = 0;
	}
	sgipool_cache_destroy(cache);
	kvfree(slots);
	kfree(runners);
	return err;
}
