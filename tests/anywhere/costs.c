// SPDX-License-Identifier: GPL-2.0
/*
 * What the nolock calls and a reset cost, beside what the kernel has. Loading logs a line
 * "costs: WORKLOAD SIDE N" for each. N is in tenths of a nanosecond for each object, the median
 * of some rounds. Under QEMU's -icount a nanosecond is an instruction.
 */
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "sgipool.h"

#define SIZE	56
#define BATCH	256
#define OPS	SZ_64K
#define ROUNDS	9
#define MILLION	1000000

static struct sgipool_cache *cache;
static bool failed;

static int by_value(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static void report(const char *workload, const char *side, u64 *costs, int rounds, u32 objects)
{
	sort(costs, rounds, sizeof(*costs), by_value, NULL);
	pr_info("costs: %s %s %llu\n", workload, side, div_u64(costs[rounds / 2] * 10, objects));
}

static __always_inline void *touch(void *obj)
{
	if (unlikely(!obj))
		failed = true;
	else
		WRITE_ONCE(*((char *)obj + SIZE - 1), 1);
	return obj;
}

static __always_inline void measure(const char *side, void *(*get)(void), void (*put)(void *obj))
{
	u64 pairs[ROUNDS], batches[ROUNDS], start;
	static void *objs[BATCH];

	for (int round = 0; round < ROUNDS; round++) {
		start = ktime_get_ns();
		for (int i = 0; i < OPS; i++)
			put(touch(get()));
		pairs[round] = ktime_get_ns() - start;
		start = ktime_get_ns();
		for (int done = 0; done < OPS; done += BATCH) {
			for (int i = 0; i < BATCH; i++)
				objs[i] = touch(get());
			for (int i = 0; i < BATCH; i++)
				put(objs[i]);
		}
		batches[round] = ktime_get_ns() - start;
		cond_resched();
	}
	report("pairs", side, pairs, ROUNDS, OPS);
	report("batch-256", side, batches, ROUNDS, OPS);
}

static __always_inline void *plain_get(void) { return sgipool_cache_alloc(cache, GFP_KERNEL); }
static __always_inline void plain_put(void *obj) { sgipool_cache_free(cache, obj); }
static __always_inline void *nolock_get(void) { return sgipool_cache_alloc_nolock(cache, 0); }
static __always_inline void nolock_put(void *obj) { sgipool_cache_free_nolock(cache, obj); }

#if __has_include(<linux/objpool.h>)
#include <linux/objpool.h>

static struct objpool_head objpool;

static __always_inline void *objpool_get(void) { return objpool_pop(&objpool); }
static __always_inline void objpool_put(void *obj) { objpool_push(obj, &objpool); }

/* Each CPU gets enough objects for a batch. */
static void measure_objpool(void)
{
	if (objpool_init(&objpool, BATCH * nr_cpu_ids, SIZE, GFP_KERNEL, NULL, NULL, NULL)) {
		failed = true;
		return;
	}
	measure("objpool", objpool_get, objpool_put);
	objpool_fini(&objpool);
}
#else
static void measure_objpool(void) { }
#endif

#ifdef kmalloc_nolock
static __always_inline void *kmalloc_get(void) { return kmalloc_nolock(SIZE, 0, NUMA_NO_NODE); }
static __always_inline void kmalloc_put(void *obj) { kfree_nolock(obj); }

static void measure_kmalloc(void)
{
	measure("kmalloc_nolock", kmalloc_get, kmalloc_put);
}
#else
static void measure_kmalloc(void) { }
#endif

/* The slab allocator gets its best case: the order of allocation, from an array. */
static void measure_reset(struct kmem_cache *slab, void **objs)
{
	u64 resets[3], frees[3], start;

	for (int round = 0; round < ARRAY_SIZE(resets); round++) {
		for (int i = 0; i < MILLION; i++)
			touch(plain_get());
		start = ktime_get_ns();
		sgipool_cache_reset(cache);
		resets[round] = ktime_get_ns() - start;
		failed |= sgipool_cache_live(cache);

		for (int i = 0; i < MILLION; i++)
			objs[i] = touch(kmem_cache_alloc(slab, GFP_KERNEL));
		start = ktime_get_ns();
		for (int i = 0; i < MILLION && !failed; i++)
			kmem_cache_free(slab, objs[i]);
		frees[round] = ktime_get_ns() - start;
		cond_resched();
	}
	report("million", "reset", resets, ARRAY_SIZE(resets), MILLION);
	report("million", "kmem_cache_free", frees, ARRAY_SIZE(frees), MILLION);
}

static int __init costs_init(void)
{
	const struct sgipool_cache_args args = {
		.flags = SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE, .reserve = BATCH
	};
	struct kmem_cache *slab = kmem_cache_create("costs", SIZE, 0, 0, NULL);
	void **objs = vmalloc_array(MILLION, sizeof(*objs));

	cache = sgipool_cache_create("costs", SIZE, &args);
	failed = !cache || !slab || !objs;
	if (!failed) {
		measure("plain", plain_get, plain_put);
		measure("nolock", nolock_get, nolock_put);
		measure_objpool();
		measure_kmalloc();
		measure_reset(slab, objs);
	}
	vfree(objs);
	kmem_cache_destroy(slab);
	sgipool_cache_destroy(cache);
	return failed ? -ENOMEM : 0;
}
module_init(costs_init);

MODULE_DESCRIPTION("Measures sgipool's nolock calls and its reset");
MODULE_LICENSE("GPL");
