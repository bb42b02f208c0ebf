// SPDX-License-Identifier: GPL-2.0
/* The verbs for what a hardened kernel does for its objects. */
#include <linux/kthread.h>
#include <linux/prandom.h>
#include <linux/timex.h>

#include "sgipool.h"
#include "slabs.h"

#define TRIALS		1000000
#define MAX_CACHES	200

/* Answers how many objects follow their neighbour, or keep the stride of the two before. */
static long predictable(unsigned long unused)
{
	long count = 0;

	for (unsigned long i = 2; i < live; i++)
		count += objs[i] == objs[i - 1] + object_size ||
			 objs[i] - objs[i - 1] == objs[i - 1] - objs[i - 2];
	return count;
}

struct copy {
	const void *from;
	size_t size;
	bool returned;
	struct completion begun;
};

static int make_copy(void *data)
{
	struct copy *copy = data;

	complete(&copy->begun);
	side->copy_out(copy->from, copy->size);
	copy->returned = true;
	return 0;
}

/* Answers whether the kernel ended a thread that copied so much from the newest object. */
static long copy_is_stopped(size_t offset, size_t size)
{
	struct copy copy = { objs[live - 1] + offset, size };
	struct task_struct *thread;

	init_completion(&copy.begun);
	thread = kthread_create(make_copy, &copy, "copy");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	wake_up_process(get_task_struct(thread));
	wait_for_completion(&copy.begun);
	kthread_stop(thread);
	put_task_struct(thread);
	return !copy.returned;
}

/* copy BYTES */
static long copy_from_start(unsigned long size)
{
	return copy_is_stopped(0, size);
}

/* copy_tail BYTES: from the object's last 8 bytes on. */
static long copy_from_tail(unsigned long size)
{
	return copy_is_stopped(object_size - 8, size);
}

/*
 * missed_damage BYTES: writes so many random bytes, aligned, over a million copies of links, and
 * answers how many of those a pop would follow. It needs a cache of sgipool's own, with objects.
 */
static long missed_damage(unsigned long bytes)
{
	struct __sgipool_list *list = raw_cpu_ptr(((struct __sgipool_entry *)cache)->push_to);
	struct rnd_state random;
	long missed = 0;

	bytes = min_t(unsigned long, bytes, sizeof(long));
	prandom_seed_state(&random, bytes);
	for (int i = 0; i < TRIALS; i++) {
		void *obj = objs[i % live], *next = objs[(i + 1) % live];
		unsigned long link = __sgipool_encode(obj, next, list->encoder), damaged = link;
		size_t at = ALIGN_DOWN(prandom_u32_state(&random) % sizeof(long), bytes);

		while (damaged == link)
			prandom_bytes_state(&random, (void *)&damaged + at, bytes);
		missed += __sgipool_may_follow(obj, __sgipool_decode(obj, damaged, list->decoder));
	}
	return missed;
}

static int dump_thread(void *unused)
{
	for (unsigned long i = 0; !kthread_should_stop(); i++) {
		printk(KERN_DEBUG "stale:");
		sgipool_dump_obj(READ_ONCE(objs[i % 64]));
		cond_resched();
	}
	return 0;
}

/* dump_stale ROUNDS: another CPU dumps objects whose pages and caches keep coming and going. */
static long dump_stale(unsigned long rounds)
{
	struct task_struct *thread = kthread_run_on_cpu(dump_thread, NULL, 1, "dump/%u");

	if (IS_ERR(thread))
		return PTR_ERR(thread);
	while (rounds--) {
		struct kmem_cache *brief = side->create("brief", object_size, 0, NULL);

		for (int i = 0; brief && i < 64; i++)
			WRITE_ONCE(objs[i], side->alloc(brief, GFP_KERNEL | __GFP_NOFAIL));
		for (int i = 0; brief && i < 64; i++)
			side->free(brief, objs[i]);
		side->destroy(brief);
	}
	return kthread_stop(thread) == -EINTR;
}

static void pairs_in_turn(struct kmem_cache **caches, unsigned long count)
{
	for (unsigned long i = 0; i < TRIALS; i++) {
		struct kmem_cache *each = caches[i % count];

		side->free(each, side->alloc(each, GFP_KERNEL | __GFP_NOFAIL));
		if (i % 1024 == 0)
			cond_resched();
	}
}

/* count_pairs CACHES: with -icount, answers the machine's instructions during 4 million pairs. */
static long count_pairs(unsigned long count)
{
	static struct kmem_cache *caches[MAX_CACHES];
	cycles_t start;

	if (!count || count > MAX_CACHES)
		return -EINVAL;
	for (unsigned long i = 0; i < count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "turn%lu", i);
		caches[i] = side->create(name, object_size, SLAB_PANIC | SLAB_NOLEAKTRACE, NULL);
	}
	pairs_in_turn(caches, count);
	start = get_cycles();
	/* With many caches a period is long, and the count must span several. */
	for (int i = 0; i < 4; i++)
		pairs_in_turn(caches, count);
	start = get_cycles() - start;
	while (count)
		side->destroy(caches[--count]);
	return start;
}

const struct verb hardening_verbs[] = {
	{ "predictable", predictable },
	{ "copy", copy_from_start },
	{ "copy_tail", copy_from_tail },
	{ "missed_damage", missed_damage },
	{ "dump_stale", dump_stale },
	{ "count_pairs", count_pairs },
	{}
};
