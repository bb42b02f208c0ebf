// SPDX-License-Identifier: GPL-2.0
/* The client's commands for objects, which it keeps on a stack. */
#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/timex.h>
#include <linux/vmalloc.h>

#include "client.h"

#define SCRIBBLE	0xa5

static unsigned long atomic;
static struct rnd_state dice;

/* Those from @object_count up to @high have been freed. */
void **objects;
unsigned long object_count;
static unsigned long capacity, high;

/* Makes room for @n objects, so that later commands allocate nothing for themselves. */
static int make_room(unsigned long n)
{
	if (object_count)
		return -EBUSY;
	vfree(objects);
	objects = vcalloc(n, sizeof(*objects));
	prandom_seed_state(&dice, n);
	capacity = objects ? n : 0;
	high = 0;
	return objects ? 0 : -ENOMEM;
}

static void breathe(unsigned long i)
{
	if (!atomic && !(i % SZ_4K))
		cond_resched();
}

static void *alloc_one(void)
{
	void *obj;

	if (!metering)
		return cache_alloc(&client, (atomic ? GFP_ATOMIC : GFP_KERNEL) | __GFP_NOWARN);
	meter_open();
	obj = cache_alloc(&client, GFP_ATOMIC);
	meter_close();
	return obj;
}

/* Stops at the first failure, and answers how many it got. */
static int alloc(unsigned long n)
{
	unsigned long i;

	if (n > capacity - object_count)
		return -ENOSPC;
	for (i = 0; i < n; i++) {
		shortage_renew();
		objects[object_count] = alloc_one();
		if (!objects[object_count])
			break;
		object_count++;
		breathe(i);
	}
	high = object_count;
	answer(i);
	return 0;
}

static void free_one(void *obj)
{
	if (metering)
		meter_open();
	cache_free(&client, obj);
	if (metering)
		meter_close();
}

/* Frees the top @n objects, or all if @n is 0. */
static int free_top(unsigned long n)
{
	if (n > object_count)
		return -ERANGE;
	for (n = n ?: object_count; n; n--) {
		free_one(objects[--object_count]);
		breathe(n);
	}
	return 0;
}

/* Frees the top @n objects by RCU. */
static int free_by_rcu(unsigned long n)
{
	struct {
		struct rcu_head rcu;
	} *obj;

	if (n > object_count || object_size < sizeof(*obj) || client.slab)
		return -EINVAL;
	while (n--) {
		obj = objects[--object_count];
		sgipool_cache_free_rcu(client.pool, obj, rcu);
	}
	return 0;
}

static int alloc_bulk(unsigned long n)
{
	void **top = objects + object_count;

	if (n > capacity - object_count || (!client.pool && !client.slab))
		return -EINVAL;
	if (client.pool ? !sgipool_cache_alloc_bulk(client.pool, GFP_KERNEL, n, top) :
			  !kmem_cache_alloc_bulk(client.slab, GFP_KERNEL, n, top))
		return -ENOMEM;
	object_count += n;
	high = object_count;
	return 0;
}

/* Frees the top @n objects in one call, or all if @n is 0. */
static int free_bulk(unsigned long n)
{
	if (n > object_count || (!client.pool && !client.slab))
		return -EINVAL;
	n = n ?: object_count;
	object_count -= n;
	if (client.pool)
		sgipool_cache_free_bulk(client.pool, n, objects + object_count);
	else
		kmem_cache_free_bulk(client.slab, n, objects + object_count);
	return 0;
}

/* Frees any one object. The top one takes its place. */
static void free_any(void)
{
	void **slot = objects + reciprocal_scale(prandom_u32_state(&dice), object_count);

	free_one(*slot);
	*slot = objects[--object_count];
}

/* Frees @n objects, chosen at random. */
static int thin(unsigned long n)
{
	if (n > object_count)
		return -ERANGE;
	for (; n; n--) {
		free_any();
		breathe(n);
	}
	return 0;
}

/* Frees an object at random and allocates another, @n times. */
static int replace(unsigned long n)
{
	if (!object_count)
		return -ENOENT;
	for (; n; n--) {
		free_any();
		objects[object_count] = alloc_one();
		if (!objects[object_count])
			return -ENOMEM;
		object_count++;
		breathe(n);
	}
	return 0;
}

/* Allocates and at once frees an object, @n times. */
static int pairs(unsigned long n)
{
	while (n-- && client.pool)
		sgipool_cache_free(client.pool, sgipool_cache_alloc(client.pool, GFP_KERNEL));
	return client.pool ? 0 : -ENOENT;
}

/* Keeps the objects that start a page, which pins every full page. */
static int keep_one_a_page(unsigned long unused)
{
	unsigned long i, kept = 0;

	for (i = 0; i < object_count; i++) {
		if (PAGE_ALIGNED(objects[i]))
			objects[kept++] = objects[i];
		else
			free_one(objects[i]);
		breathe(i);
	}
	object_count = kept;
	answer(kept);
	return 0;
}

/* Moves the objects that start a page to the top, and answers how many they are. */
static int raise_one_a_page(unsigned long unused)
{
	unsigned long i = object_count, rest = object_count;

	while (i--) {
		if (!PAGE_ALIGNED(objects[i]))
			continue;
		rest--;
		swap(objects[i], objects[rest]);
	}
	answer(object_count - rest);
	return 0;
}

/* The @seed also fixes the random choices of later commands. */
static int shuffle(unsigned long seed)
{
	unsigned long i, other;

	prandom_seed_state(&dice, seed);
	for (i = object_count; i > 1; i--) {
		other = reciprocal_scale(prandom_u32_state(&dice), i);
		swap(objects[i - 1], objects[other]);
		breathe(i);
	}
	return 0;
}

static int scribble(unsigned long unused)
{
	unsigned long i;

	for (i = 0; i < object_count; i++)
		memset(objects[i], SCRIBBLE, object_size);
	return 0;
}

static int count_if(unsigned long first, unsigned long end,
		    bool (*test)(void *obj, unsigned long n), unsigned long n)
{
	unsigned long matches = 0;

	while (first < end)
		matches += test(objects[first++], n);
	answer(matches);
	return 0;
}

static bool is_dirty(void *obj, unsigned long unused)
{
	return memchr_inv(obj, 0, object_size);
}

static int count_dirty(unsigned long unused)
{
	return count_if(0, object_count, is_dirty, 0);
}

static bool has_scribble(void *obj, unsigned long unused)
{
	unsigned long *word;

	for (word = obj; (void *)(word + 1) <= obj + object_size; word++)
		if (*word == REPEAT_BYTE(SCRIBBLE))
			return true;
	return false;
}

/* Looks into freed objects, whose pages must still be sgipool's. */
static int count_residue(unsigned long unused)
{
	return count_if(object_count, high, has_scribble, 0);
}

static bool is_on_node(void *obj, unsigned long nid)
{
	return page_to_nid(virt_to_page(obj)) == nid;
}

static int count_on_node(unsigned long nid)
{
	return count_if(0, object_count, is_on_node, nid);
}

static bool shares_page(void *obj, unsigned long address)
{
	return virt_to_page(obj) == virt_to_page((void *)address);
}

static int count_on_page(unsigned long address)
{
	return count_if(0, object_count, shares_page, address);
}

/* Answers the top object's address, so that it can outlive this module. */
static int tell_address(unsigned long unused)
{
	if (!object_count)
		return -ENOENT;
	answer((unsigned long)objects[object_count - 1]);
	return 0;
}

static int free_address(unsigned long address)
{
	if (!virt_addr_valid((void *)address))
		return -EFAULT;
	answer(has_scribble((void *)address, 0));
	sgipool_free((void *)address);
	return 0;
}

static int tell_cycles(unsigned long unused)
{
	answer(get_cycles());
	return 0;
}

static int sleep_ms(unsigned long ms)
{
	msleep(ms);
	return 0;
}

const struct command object_commands[] = {
	{ "atomic", .setting = &atomic },
	{ "room", make_room },
	{ "alloc", alloc },
	{ "free", free_top },
	{ "free_rcu", free_by_rcu },
	{ "alloc_bulk", alloc_bulk },
	{ "free_bulk", free_bulk },
	{ "thin", thin },
	{ "replace", replace },
	{ "pairs", pairs },
	{ "keep_one_a_page", keep_one_a_page },
	{ "raise_one_a_page", raise_one_a_page },
	{ "shuffle", shuffle },
	{ "scribble", scribble },
	{ "dirty", count_dirty },
	{ "residue", count_residue },
	{ "on_node", count_on_node },
	{ "on_page", count_on_page },
	{ "address", tell_address },
	{ "free_address", free_address },
	{ "cycles", tell_cycles },
	{ "sleep", sleep_ms },
	{}
};

void objects_exit(void)
{
	free_top(0);
	vfree(objects);
}
