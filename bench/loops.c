// SPDX-License-Identifier: GPL-2.0
/*
 * The inner loops. Each is written once, and compiled for each side and size with
 * those and the GFP flags as constants. So every side's calls are inlined as far
 * as a client's would be, and there is one indirect call for a loop, not for an
 * object.
 */
#include "bench.h"

/*
 * Writes to every cache line of an object, so that it does not matter where an allocator
 * keeps its link.
 */
static __always_inline void touch(char *obj, size_t size)
{
	size_t offset;

	WRITE_ONCE(obj[0], 1);
	if (__builtin_constant_p(size))
		for (offset = 64; offset < size; offset += 64)
			WRITE_ONCE(obj[offset], 1);
	WRITE_ONCE(obj[size - 1], 1);
}

static __always_inline bool pairs(enum side side, size_t size, gfp_t gfp, void *cache, size_t n)
{
	while (n--) {
		void *obj = side_alloc(side, cache, size, gfp);

		if (unlikely(!obj))
			return false;
		touch(obj, size);
		side_free(side, cache, obj);
	}
	return true;
}

/* Each object is constructed in place of being touched. */
static __always_inline bool pairs_new(enum side side, size_t size, void *cache, size_t n)
{
	while (n--) {
		void *obj;

		if (side == SIDE_TYPED) {
			obj = typed_new(cache, size, n);
			if (IS_ERR(obj))
				return false;
		} else {
			obj = side_alloc(side, cache, size, GFP_KERNEL);
			if (unlikely(!obj))
				return false;
			construct(obj, size, n);
		}
		side_free(side, cache, obj);
	}
	return true;
}

static __always_inline bool replace(enum side side, size_t size, void *cache, void **objs,
				    const struct pick *picks, size_t n)
{
	const struct pick *pick;

	for (pick = picks; pick < picks + n; pick++) {
		size_t bytes = size == MIXED ? pick->size : size;
		void **slot = &objs[pick->slot];
		void *obj;

		side_free(side, cache, *slot);
		obj = side_alloc(side, cache, bytes, GFP_KERNEL);
		*slot = obj;
		if (unlikely(!obj))
			return false;
		touch(obj, bytes);
	}
	return true;
}

static __always_inline void drain(enum side side, bool read, void *cache, void **objs, size_t n)
{
	void **slot;

	for (slot = objs; slot < objs + n; slot++) {
		char *obj = *slot;

		if (read)
			READ_ONCE(*obj);
		side_free(side, cache, obj);
	}
}

static noinline __cold void undo_fill(enum side side, void *cache, void **objs, size_t n)
{
	drain(side, false, cache, objs, n);
}

static __always_inline bool fill(enum side side, size_t size, gfp_t gfp, void *cache, void **objs,
				 size_t n)
{
	void **slot;

	for (slot = objs; slot < objs + n; slot++) {
		void *obj = side_alloc(side, cache, size, gfp);

		if (unlikely(!obj)) {
			undo_fill(side, cache, objs, slot - objs);
			return false;
		}
		touch(obj, size);
		*slot = obj;
	}
	return true;
}

static __always_inline bool fill_bulk(enum side side, size_t size, void *cache, void **objs,
				      size_t n)
{
	size_t i;

	if (side == SIDE_TYPED) {
		side = SIDE_CACHE;
		cache = typed_cache(cache);
	}
	if (side != SIDE_CACHE && side != SIDE_KMEM)
		return fill(side, size, GFP_KERNEL, cache, objs, n);
	if (side == SIDE_CACHE ? !sgipool_cache_alloc_bulk(cache, GFP_KERNEL, n, objs) :
				 !kmem_cache_alloc_bulk(cache, GFP_KERNEL, n, objs))
		return false;
	for (i = 0; i < n; i++)
		touch(objs[i], size);
	return true;
}

static __always_inline void drain_bulk(enum side side, void *cache, void **objs, size_t n)
{
	if (side == SIDE_TYPED)
		sgipool_cache_free_bulk(typed_cache(cache), n, objs);
	else if (side == SIDE_CACHE)
		sgipool_cache_free_bulk(cache, n, objs);
	else if (side == SIDE_KMEM)
		kmem_cache_free_bulk(cache, n, objs);
	else
		drain(side, false, cache, objs, n);
}

/* The functions are named for a profile or a disassembly: CACHE_56_pairs() and so on. */
#define DEFINE_DRAINS(side)								\
static void side##_drain(void *cache, void **objs, size_t n)				\
{ drain(SIDE_##side, false, cache, objs, n); }						\
static void side##_drain_read(void *cache, void **objs, size_t n)			\
{ drain(SIDE_##side, true, cache, objs, n); }						\
static void side##_drain_bulk(void *cache, void **objs, size_t n)			\
{ drain_bulk(SIDE_##side, cache, objs, n); }

#define DEFINE_FILL(side, size, name, gfp)						\
static bool side##_##size##_##name(void *cache, void **objs, size_t n)			\
{ return fill(SIDE_##side, size, gfp, cache, objs, n); }

#define DEFINE_PAIRS(side, size, name, gfp)						\
static bool side##_##size##_##name(void *cache, size_t n)				\
{ return pairs(SIDE_##side, size, gfp, cache, n); }

#define DEFINE_REPLACE(side, size)							\
static bool side##_##size##_replace(void *cache, void **objs, const struct pick *picks,	\
				    size_t n)						\
{ return replace(SIDE_##side, size, cache, objs, picks, n); }

#define DEFINE_LOOPS(side, size)							\
DEFINE_FILL(side, size, fill, GFP_KERNEL)						\
DEFINE_FILL(side, size, fill_zeroed, GFP_KERNEL | __GFP_ZERO)				\
DEFINE_FILL(side, size, fill_atomic, GFP_ATOMIC)					\
DEFINE_REPLACE(side, size)								\
static bool side##_##size##_fill_bulk(void *cache, void **objs, size_t n)		\
{ return fill_bulk(SIDE_##side, size, cache, objs, n); }				\
DEFINE_PAIRS(side, size, pairs, GFP_KERNEL)						\
DEFINE_PAIRS(side, size, pairs_zeroed, GFP_KERNEL | __GFP_ZERO)				\
DEFINE_PAIRS(side, size, pairs_atomic, GFP_ATOMIC)					\
static bool side##_##size##_pairs_new(void *cache, size_t n)				\
{ return pairs_new(SIDE_##side, size, cache, n); }					\
static const struct loops side##_##size = {						\
	.pairs = side##_##size##_pairs,							\
	.pairs_zeroed = side##_##size##_pairs_zeroed,					\
	.pairs_new = side##_##size##_pairs_new,						\
	.pairs_atomic = side##_##size##_pairs_atomic,					\
	.replace = side##_##size##_replace,						\
	.fill = side##_##size##_fill,							\
	.fill_zeroed = side##_##size##_fill_zeroed,					\
	.fill_atomic = side##_##size##_fill_atomic,					\
	.fill_bulk = side##_##size##_fill_bulk,						\
	.drain = side##_drain,								\
	.drain_read = side##_drain_read,						\
	.drain_bulk = side##_drain_bulk,						\
}

#define DEFINE_SIDE(side)								\
DEFINE_DRAINS(side)									\
DEFINE_LOOPS(side, 16);									\
DEFINE_LOOPS(side, 56);									\
DEFINE_LOOPS(side, 128);								\
DEFINE_LOOPS(side, 256);								\
DEFINE_REPLACE(side, MIXED)								\
static const struct loops side##_mixed = { .replace = side##_MIXED_replace };		\
static const struct loops *const side##_loops[] = {					\
	&side##_mixed, &side##_16, &side##_56, &side##_128, &side##_256			\
}

static const unsigned int compiled_sizes[] = { MIXED, 16, 56, 128, 256 };

DEFINE_SIDE(TYPED);
DEFINE_SIDE(MEMPOOL);
DEFINE_SIDE(OBJPOOL);
DEFINE_SIDE(CACHE);
DEFINE_SIDE(KMEM);
DEFINE_SIDE(FRONT);
DEFINE_SIDE(KMALLOC);
DEFINE_SIDE(EMPTY);

/* Returns NULL for a size that has no loops. */
const struct loops *loops_for(enum side side, unsigned int size)
{
	static const struct loops *const *const by_side[SIDES] = {
		[SIDE_TYPED] = TYPED_loops,
		[SIDE_MEMPOOL] = MEMPOOL_loops,
		[SIDE_OBJPOOL] = OBJPOOL_loops,
		[SIDE_CACHE] = CACHE_loops,
		[SIDE_KMEM] = KMEM_loops,
		[SIDE_TUNED] = KMEM_loops,
		[SIDE_FRONT] = FRONT_loops,
		[SIDE_KMALLOC] = KMALLOC_loops,
		[SIDE_EMPTY] = EMPTY_loops,
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(compiled_sizes); i++)
		if (compiled_sizes[i] == size)
			return by_side[side][i];
	return NULL;
}
