/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The loops of the paths. Whoever includes this defines CALLS, path_create() and the macros
 * for the calls. Each object gets a write in its first and its last byte.
 */
#ifndef _BENCH_PATH_CALLS_H
#define _BENCH_PATH_CALLS_H

struct doomed {
	struct rcu_head rcu;
};

static __always_inline bool touch(char *obj, size_t size)
{
	if (unlikely(!obj))
		return false;
	WRITE_ONCE(obj[0], 1);
	WRITE_ONCE(obj[size - 1], 1);
	return true;
}

#define DEFINE_PAIRS(name, alloc, free)					\
static bool name(void *cache, size_t size, size_t n)			\
{									\
	while (n--) {							\
		void *obj = (alloc);					\
									\
		if (!touch(obj, size))					\
			return false;					\
		free;							\
	}								\
	return true;							\
}

DEFINE_PAIRS(pairs, path_alloc(cache, GFP_KERNEL), path_free(cache, obj))
DEFINE_PAIRS(pairs_counted, path_alloc_counted(cache), path_free_counted(cache, obj))
DEFINE_PAIRS(pairs_charged, path_alloc(cache, GFP_KERNEL_ACCOUNT), path_free(cache, obj))
DEFINE_PAIRS(pairs_rcu, path_alloc(cache, GFP_KERNEL), path_free_rcu(cache, (struct doomed *)obj))
DEFINE_PAIRS(pairs_above_128, path_kmalloc(ABOVE_128, GFP_KERNEL), path_kfree(obj))
DEFINE_PAIRS(pairs_above_4096, path_kmalloc(ABOVE_4096, GFP_KERNEL), path_kfree(obj))

static bool fill(void *cache, size_t size, void **objs, size_t n)
{
	for (void **slot = objs; slot < objs + n; slot++) {
		void *obj = path_alloc(cache, GFP_KERNEL);

		*slot = obj;
		if (!touch(obj, size))
			return false;
	}
	return true;
}

static bool fill_node(void *cache, size_t size, void **objs, size_t n, int nid)
{
	for (void **slot = objs; slot < objs + n; slot++) {
		void *obj = path_alloc_node(cache, GFP_KERNEL, nid);

		*slot = obj;
		if (!touch(obj, size))
			return false;
	}
	return true;
}

static void drain(void *cache, void **objs, size_t n)
{
	for (void **slot = objs; slot < objs + n; slot++)
		path_free(cache, *slot);
}

static bool bulk(void *cache, size_t size, void **objs, size_t n)
{
	if (!path_alloc_bulk(cache, GFP_KERNEL, n, objs))
		return false;
	for (size_t i = 0; i < n; i++)
		touch(objs[i], size);
	path_free_bulk(cache, n, objs);
	return true;
}

/* These two cannot fail, so every slot always has an object. */
static void replace(void *cache, size_t size, void **objs, const struct pick *picks, size_t n)
{
	for (const struct pick *pick = picks; pick < picks + n; pick++) {
		void **slot = &objs[pick->slot];

		path_free(cache, *slot);
		*slot = path_alloc(cache, GFP_KERNEL | __GFP_NOFAIL);
		touch(*slot, size);
	}
}

/* A slot may be NULL, and a size of 0 only frees. */
static void replace_mixed(void **objs, const struct pick *picks, size_t n)
{
	for (const struct pick *pick = picks; pick < picks + n; pick++) {
		void **slot = &objs[pick->slot];

		path_kfree(*slot);
		*slot = path_kmalloc(pick->size, GFP_KERNEL | __GFP_NOFAIL);
		if (likely(pick->size))
			touch(*slot, pick->size);
	}
}

static void destroy(void *cache)
{
	path_destroy(cache);
}

const struct calls CALLS = {
	path_create, destroy, pairs, pairs_counted, pairs_charged, pairs_rcu, pairs_above_128,
	pairs_above_4096, fill, fill_node, drain, bulk, replace, replace_mixed,
};

#endif /* _BENCH_PATH_CALLS_H */
