// SPDX-License-Identifier: GPL-2.0
/*
 * Parameters that call sgipool. Reading "object" allocates one and gives its address.
 * Writing "CALL ADDRESS" to "call" makes that call, and "answer" then has its result.
 */
#include <linux/timex.h>

#include "hello.h"

#define PAIRS	1000

static unsigned long answer;
module_param(answer, ulong, 0444);

static int hello_get_object(char *buffer, const struct kernel_param *param)
{
	void *obj = sgipool_cache_alloc(hello_cache, GFP_KERNEL);

	return sprintf(buffer, "%lx\n", (unsigned long)obj);
}

static int hello_get_cache(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%lu\n", (unsigned long)hello_cache);
}

module_param_call(cache, NULL, hello_get_cache, NULL, 0400);

static noinline void hello_cache_pairs(void)
{
	for (int i = 0; i < PAIRS; i++)
		sgipool_cache_free(hello_cache, sgipool_cache_alloc(hello_cache, GFP_KERNEL));
}

static noinline void hello_front_pairs(void)
{
	for (int i = 0; i < PAIRS; i++)
		sgipool_free(sgipool_alloc(56, GFP_KERNEL));
}

/* With QEMU's -icount, the instructions of @pairs. The least of many tries has no interrupt. */
static unsigned long hello_count(void (*pairs)(void))
{
	cycles_t least = -1;

	for (int i = 0; i < 20; i++) {
		cycles_t start;

		/* While a reschedule is pending, each preempt_enable() takes more instructions. */
		cond_resched();
		start = get_cycles();
		pairs();
		start = get_cycles() - start;
		least = min(least, start);
	}
	return least;
}

static int hello_set_call(const char *line, const struct kernel_param *param)
{
	unsigned long address = 0;
	struct point *p;
	char call[16];

	if (sscanf(line, "%15s %lx", call, &address) < 1)
		return -EINVAL;
	p = (struct point *)address;
	answer = 0;
	if (!strcmp(call, "free"))
		sgipool_free(p);
	else if (!strcmp(call, "free_sized"))
		sgipool_free_sized(p, sizeof(*p));
	else if (!strcmp(call, "free_rcu"))
		sgipool_free_rcu(p, rcu);
	else if (!strcmp(call, "cache_free"))
		sgipool_cache_free(hello_cache, p);
	else if (!strcmp(call, "cache_free_bulk"))
		sgipool_cache_free_bulk(hello_cache, 1, (void **)&p);
	else if (!strcmp(call, "cache_free_rcu"))
		sgipool_cache_free_rcu(hello_cache, p, rcu);
	else if (!strcmp(call, "alloc_from"))
		answer = (unsigned long)sgipool_cache_alloc((void *)address, GFP_KERNEL);
	else if (!strcmp(call, "realloc"))
		answer = (unsigned long)sgipool_realloc(p, 100, GFP_KERNEL);
	else if (!strcmp(call, "usable_size"))
		answer = sgipool_usable_size(p);
	else if (!strcmp(call, "owns"))
		answer = sgipool_owns(p);
	else if (!strcmp(call, "dump"))
		sgipool_dump_obj(p);
	else if (!strcmp(call, "kfree"))
		kfree(p);
	else if (!strcmp(call, "set_handler"))
		return sgipool_set_oom_handler(&hello_handler);
	else if (!strcmp(call, "overrun"))
		*(char *)(p + 1) = 0;
	else if (!strcmp(call, "fill"))
		memset(p, 0x5a, sizeof(*p));
	else if (!strcmp(call, "is_filled"))
		answer = !memchr_inv(p, 0x5a, sizeof(*p));
	else if (!strcmp(call, "cache_pairs"))
		answer = hello_count(hello_cache_pairs);
	else if (!strcmp(call, "front_pairs"))
		answer = hello_count(hello_front_pairs);
	else
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops ops = { .get = hello_get_object, .set = hello_set_call };
module_param_cb(object, &ops, NULL, 0400);
module_param_cb(call, &ops, NULL, 0200);
