// SPDX-License-Identifier: GPL-2.0
/* Loads for sampling: functions that keep objects, and loops that keep none. */
#include <linux/delay.h>

#include "sgipool.h"
#include "command.h"

#define OBJECTS	1000000

static struct sgipool_cache *cache, *many[200];
static void *kept;

static __always_inline void keep(unsigned int n)
{
	void **obj;

	while (n-- && (obj = sgipool_cache_alloc(cache, GFP_KERNEL))) {
		*obj = kept;
		kept = obj;
	}
}

/* The constants also keep the compiler from merging the three. */
static noinline void site_70(unsigned int hundreds) { keep(70 * hundreds); }
static noinline void site_25(unsigned int hundreds) { keep(25 * hundreds); }
static noinline void site_5(unsigned int hundreds) { keep(5 * hundreds); }

/* Allocates a million objects over a minute, in equal @bursts. The rarest site goes first. */
static int fill(unsigned int bursts)
{
	ktime_t next = ktime_get();

	for (unsigned int i = 0; i < bursts; i++) {
		site_5(OBJECTS / 100 / bursts);
		site_25(OBJECTS / 100 / bursts);
		site_70(OBJECTS / 100 / bursts);
		next = ktime_add_us(next, 60 * USEC_PER_SEC / bursts);
		fsleep(max_t(s64, ktime_us_delta(next, ktime_get()), 0));
	}
	return 0;
}

static int trickle(unsigned int objects)
{
	while (objects--) {
		keep(1);
		msleep(200);
	}
	return 0;
}

static int empty(unsigned int unused)
{
	for (void *next; kept; kept = next) {
		next = *(void **)kept;
		sgipool_cache_free(cache, kept);
		cond_resched();
	}
	return 0;
}

static noinline void pair_in_cache(unsigned int i)
{
	sgipool_cache_free(cache, sgipool_cache_alloc(cache, GFP_KERNEL));
}

static noinline void pair_in_any_class(unsigned int i)
{
	sgipool_free(sgipool_alloc(i % SGIPOOL_MAX_CLASS_SIZE + 1, GFP_KERNEL));
}

static noinline void pair_in_many(unsigned int i)
{
	struct sgipool_cache *one = many[i % ARRAY_SIZE(many)];

	sgipool_cache_free(one, sgipool_cache_alloc(one, GFP_KERNEL));
}

static unsigned long spent;
module_param(spent, ulong, 0444);

/* Under QEMU's -icount a nanosecond is an instruction, whoever runs it. */
static __always_inline int spin(unsigned int pairs, void (*pair)(unsigned int i))
{
	u64 start = ktime_get_ns();

	for (unsigned int i = 0; i < pairs; i++) {
		pair(i);
		if (i % SZ_16K == 0)
			cond_resched();
	}
	spent = ktime_get_ns() - start;
	return 0;
}

static int spin_cache(unsigned int pairs)
{
	return spin(pairs, pair_in_cache);
}

static int spin_classes(unsigned int pairs)
{
	return spin(pairs, pair_in_any_class);
}

static int spin_many(unsigned int pairs)
{
	int err = 0;

	for (int i = 0; i < ARRAY_SIZE(many); i++) {
		many[i] = sgipool_cache_create("many", 56, NULL);
		err = many[i] ? err : -ENOMEM;
	}
	err = err ?: spin(pairs, pair_in_many);
	for (int i = 0; i < ARRAY_SIZE(many); i++)
		sgipool_cache_destroy(many[i]);
	return err;
}

COMMAND(fill);
COMMAND(trickle);
COMMAND(empty);
COMMAND(spin_cache);
COMMAND(spin_classes);
COMMAND(spin_many);

static int __init sites_init(void)
{
	cache = sgipool_cache_create("sites", 56, NULL);
	return cache ? 0 : -ENOMEM;
}
module_init(sites_init);

static void __exit sites_exit(void)
{
	empty(0);
	sgipool_cache_destroy(cache);
}
module_exit(sites_exit);

MODULE_DESCRIPTION("Loads for sgipool's sampling");
MODULE_LICENSE("GPL");
