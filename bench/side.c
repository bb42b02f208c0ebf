// SPDX-License-Identifier: GPL-2.0
/* A side's cache, and single calls for the work that is not measured. */
#include "bench.h"

/* With its header, such a sheaf fills the largest kmalloc() size that has a cache. */
#define TUNED_CAPACITY	1020

/* A mempool's reserve is used only when memory runs out, so its size does not matter here. */
#define MEMPOOL_RESERVE	16

static void *side_open_typed(const char *name, unsigned int size)
{
	void *instance = kmalloc(sizeof(*INSTANCE(16, NULL)), GFP_KERNEL);

	if (instance && !FOR_SIZE(size, TYPED_CREATE, instance, name))
		return instance;
	kfree(instance);
	return NULL;
}

static mempool_t *side_open_mempool(const char *name, unsigned int size)
{
	struct kmem_cache *slab = kmem_cache_create(name, size, 0, BENCH_NO_MERGE, NULL);
	mempool_t *pool = slab ? mempool_create_slab_pool(MEMPOOL_RESERVE, slab) : NULL;

	if (!pool)
		kmem_cache_destroy(slab);
	return pool;
}

static void side_close_mempool(mempool_t *pool)
{
	struct kmem_cache *slab = pool->pool_data;

	mempool_destroy(pool);
	kmem_cache_destroy(slab);
}

/* The slab caches are not merged, or they would start with other caches' pages. */
int side_open(struct run *run)
{
	static unsigned int serial;
	char name[32];

	snprintf(name, sizeof(name), "bench-%u", serial++);
	if (run->calls) {
		run->cache = run->calls->create(name, run->size, run->recipe);
		return run->cache ? 0 : -ENOMEM;
	}
	switch (run->side) {
	case SIDE_TYPED:
		run->cache = side_open_typed(name, run->size);
		break;
	case SIDE_MEMPOOL:
		run->cache = side_open_mempool(name, run->size);
		break;
	case SIDE_OBJPOOL:
		/* Its objects are shared out, and one CPU's must be enough for any workload. */
		run->cache = bench_objpool_create(run->size, LIVE_SET * num_possible_cpus());
		break;
	case SIDE_CACHE:
		run->cache = sgipool_cache_create(name, run->size, NULL);
		break;
	case SIDE_KMEM:
		run->cache = kmem_cache_create(name, run->size, 0, BENCH_NO_MERGE, NULL);
		break;
	case SIDE_TUNED:
		run->cache = bench_sheaf_cache(name, run->size, TUNED_CAPACITY);
		break;
	case SIDE_EMPTY:
		run->cache = kmalloc(PAGE_SIZE, GFP_KERNEL);
		break;
	default:
		return 0;
	}
	return run->cache ? 0 : -ENOMEM;
}

void side_close(struct run *run)
{
	if (!run->cache)
		return;
	if (run->side == SIDE_TYPED)
		sgipool_instance_destroy(pool_16, INSTANCE(16, run->cache));
	if (run->calls)
		run->calls->destroy(run->cache);
	else if (run->side == SIDE_MEMPOOL)
		side_close_mempool(run->cache);
	else if (run->side == SIDE_OBJPOOL)
		bench_objpool_destroy(run->cache);
	else if (run->side == SIDE_CACHE)
		sgipool_cache_destroy(run->cache);
	else if (run->side == SIDE_EMPTY || run->side == SIDE_TYPED)
		kfree(run->cache);
	else
		kmem_cache_destroy(run->cache);
	run->cache = NULL;
}

void side_shrink(struct run *run)
{
	if (run->side == SIDE_TYPED)
		sgipool_cache_shrink(typed_cache(run->cache));
	else if (run->side == SIDE_CACHE)
		sgipool_cache_shrink(run->cache);
	else if (BIT(run->side) & CACHE_SIDES)
		kmem_cache_shrink(run->cache);
}

static void breathe(const struct run *run)
{
	if (run->live % 4096 == 0)
		cond_resched();
}

/* Appends an object to the live ones. */
bool side_add(struct run *run, size_t size)
{
	void *obj = side_alloc(run->side, run->cache, size, GFP_KERNEL);

	if (!obj) {
		run->failed = true;
		return false;
	}
	run->objs[run->live++] = obj;
	breathe(run);
	return true;
}

/* Frees a live object, and moves the last one into its slot. */
void side_remove(struct run *run, size_t slot)
{
	/* Outside the paths, a replacement that failed has left its slot empty. */
	if (run->calls)
		run->calls->drain(run->cache, run->objs + slot, 1);
	else if (run->objs[slot])
		side_free(run->side, run->cache, run->objs[slot]);
	run->objs[slot] = run->objs[--run->live];
	breathe(run);
}

void side_release(struct run *run)
{
	while (run->live)
		side_remove(run, run->live - 1);
}
