// SPDX-License-Identifier: GPL-2.0
/* The verbs for one cache, or for kmalloc() while there is none, and for the objects held. */
#include <linux/kfence.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "slabs.h"

#define DIRT		0x5a
#define MAX_MIXED	1024

struct kmem_cache *cache;
unsigned int object_size = CONSTANT_SIZE;
void **objs;
unsigned long live;

static gfp_t gfp = GFP_KERNEL;

/* size BYTES: of the next objects. With 0, kmalloc() gets random sizes. */
static long set_size(unsigned long size)
{
	object_size = size;
	return 0;
}

/* charge 0|1 */
static long set_charge(unsigned long on)
{
	gfp = on ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	return 0;
}

/* zero 0|1 */
static long set_zero(unsigned long on)
{
	gfp = on ? GFP_KERNEL | __GFP_ZERO : GFP_KERNEL;
	return 0;
}

static long create(unsigned long unused)
{
	if (cache)
		return -EBUSY;
	cache = side->create("slabs", object_size, 0, NULL);
	return cache ? 0 : -ENOMEM;
}

static long destroy(unsigned long unused)
{
	side->destroy(cache);
	cache = NULL;
	return 0;
}

static void *alloc_one(void)
{
	if (cache)
		return side->alloc(cache, gfp);
	if (object_size == CONSTANT_SIZE)
		return side->alloc_constant(gfp);
	return side->alloc_size(object_size ?: 1 + get_random_u32() % MAX_MIXED, gfp);
}

static void free_one(void *obj)
{
	if (cache)
		side->free(cache, obj);
	else
		side->free_any(obj);
}

/* alloc COUNT */
static long alloc(unsigned long count)
{
	for (; count; count--, live++) {
		if (live == MAX_OBJECTS)
			return -E2BIG;
		objs[live] = alloc_one();
		if (!objs[live])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void allocate_and_free(unsigned long count)
{
	void **spare = objs + live;

	for (unsigned long i = 0; i < count; i++)
		spare[i] = alloc_one();
	for (unsigned long i = 0; i < count; i++)
		free_one(spare[i]);
}

/* free [EVERY]: frees all objects. After EVERY frees comes a burst of a tenth as many, or of 1. */
static long free_all(unsigned long every)
{
	while (live) {
		free_one(objs[--live]);
		if (every && live % every == 0)
			allocate_and_free(min(DIV_ROUND_UP(every, 10), MAX_OBJECTS - live));
		cond_resched();
	}
	return 0;
}

/* burst COUNT: allocates, frees and allocates that many again, which leaves empty magazines. */
static long burst(unsigned long count)
{
	long error = alloc(count);

	if (error)
		return error;
	for (unsigned long i = 0; i < count; i++)
		free_one(objs[--live]);
	return alloc(count);
}

static long free_by_rcu(unsigned long unused)
{
	while (live)
		side->free_rcu(objs[--live]);
	return 0;
}

/* Frees the newest object twice. */
static long free_twice(unsigned long unused)
{
	free_one(objs[--live]);
	free_one(objs[live]);
	return 0;
}

/* pairs COUNT: answers how many of the objects were KFENCE's. */
static long pairs(unsigned long count)
{
	long guarded = 0;

	while (count--) {
		void *obj = alloc_one();

		if (!obj)
			return -ENOMEM;
		guarded += is_kfence_address(obj);
		free_one(obj);
		cond_resched();
	}
	return guarded;
}

static long shuffle(unsigned long unused)
{
	for (unsigned long n = live; n > 1; n--) {
		unsigned long other = get_random_u32() % n;

		swap(objs[n - 1], objs[other]);
	}
	return 0;
}

/* scribble [EXTRA]: fills every object, and EXTRA bytes past its end. */
static long scribble(unsigned long extra)
{
	for (unsigned long i = 0; i < live; i++)
		memset(objs[i], DIRT, object_size + extra);
	return 0;
}

/* Answers how many objects are not zero in all that ksize() allows. */
static long dirty(unsigned long unused)
{
	long count = 0;

	for (unsigned long i = 0; i < live; i++)
		count += !!memchr_inv(objs[i], 0, cache ? object_size : ksize(objs[i]));
	return count;
}

/* residue COUNT: answers how many of the objects that were freed last still hold scribbles. */
static long residue(unsigned long count)
{
	const unsigned long dirt = REPEAT_BYTE(DIRT);
	long found = 0;

	/* The slab allocator's link may be anywhere else. */
	for (unsigned long i = live; i < live + count; i++)
		found += READ_ONCE_NOCHECK(((unsigned long *)objs[i])[2]) == dirt;
	return found;
}

/* on_node NODE: answers how many objects are there. */
static long on_node(unsigned long nid)
{
	long count = 0;

	for (unsigned long i = 0; i < live; i++)
		count += page_to_nid(virt_to_page(objs[i])) == nid;
	return count;
}

/* Answers how many objects share an address with another. */
static long duplicates(unsigned long unused)
{
	long count = 0;

	for (unsigned long i = 0; i < live; i++)
		*(unsigned long *)objs[i] = i;
	for (unsigned long i = 0; i < live; i++)
		count += *(unsigned long *)objs[i] != i;
	return count;
}

void objects_exit(void)
{
	free_all(0);
	destroy(0);
}

const struct verb object_verbs[] = {
	{ "size", set_size },
	{ "charge", set_charge },
	{ "zero", set_zero },
	{ "create", create },
	{ "destroy", destroy },
	{ "alloc", alloc },
	{ "free", free_all },
	{ "burst", burst },
	{ "free_rcu", free_by_rcu },
	{ "free_twice", free_twice },
	{ "pairs", pairs },
	{ "shuffle", shuffle },
	{ "scribble", scribble },
	{ "dirty", dirty },
	{ "residue", residue },
	{ "on_node", on_node },
	{ "duplicates", duplicates },
	{}
};
