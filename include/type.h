/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions behind the macros of object.h and instance.h. Nothing here is for clients.
 *
 * Each takes a description of the type whose members are all constants at the
 * call site. After inlining, a missing destructor or copy function therefore
 * leaves no code behind, and one that exists is called directly.
 */
#ifndef _SGIPOOL_TYPE_H
#define _SGIPOOL_TYPE_H

struct __sgipool_type {
	const char *name;
	size_t size;
	size_t align;
	void (*dtor)(void *obj);
	int (*copy)(void *to, const void *from);
};

/* What DEFINE_SGIPOOL() defines, and what an instance is. */
struct __sgipool_pool {
	struct sgipool_cache *cache;
	struct sgipool_cache *free_to;	/* @cache, or after a destroy what reports late frees */
	struct sgipool_cache_args args;
};

/* What sgipool_instance_scope() declares. */
struct __sgipool_scope {
	struct __sgipool_pool *owner;
	const void *variable;
};

void *__sgipool_array_alloc(size_t n, size_t size, size_t align, size_t prefix, gfp_t gfp);
bool __sgipool_array_release(const void *array);
struct sgipool_cache *__sgipool_cache_destroy(struct sgipool_cache *cache);
void __sgipool_set_dtor(struct sgipool_cache *cache, void (*dtor)(void *obj));
bool __sgipool_may_destruct(struct sgipool_cache *cache, const void *obj);
int __sgipool_devm_instance(struct device *dev, struct __sgipool_pool *pool);

static inline int __sgipool_create(struct __sgipool_pool *pool, struct __sgipool_type type)
{
	struct sgipool_cache_args args = pool->args;

	if (pool->cache)
		return -EEXIST;
	/* A bad alignment is left as it is, to be refused. */
	if (!args.align || is_power_of_2(args.align))
		args.align = max_t(size_t, args.align, type.align);
	pool->cache = sgipool_cache_create(type.name, type.size, &args);
	if (!pool->cache)
		return -ENOMEM;
	pool->free_to = pool->cache;
	__sgipool_set_dtor(pool->cache, type.dtor);
	return 0;
}

static inline int __sgipool_instance_create(struct __sgipool_pool *pool, struct __sgipool_type type,
					    const char *name, const struct sgipool_cache_args *args)
{
	*pool = (struct __sgipool_pool){};
	if (args)
		pool->args = *args;
	type.name = name;
	return __sgipool_create(pool, type);
}

static inline int __sgipool_devm_create(struct device *dev, struct __sgipool_pool *pool,
					struct __sgipool_type type, const char *name,
					const struct sgipool_cache_args *args)
{
	int err = __sgipool_instance_create(pool, type, name, args);

	if (err)
		return err;
	return __sgipool_devm_instance(dev, pool);
}

static inline void __sgipool_destroy(struct __sgipool_pool *pool)
{
	if (!pool->cache || !__sgipool_accept(pool->cache))
		return;
	pool->free_to = __sgipool_cache_destroy(pool->cache);
	pool->cache = NULL;
}

static __always_inline void __sgipool_destruct(struct __sgipool_type type, void *first, size_t n)
{
	if (type.dtor)
		while (n--)
			type.dtor(first + n * type.size);
}

/* The end of a new: @err is the constructor's result, if there was memory for it. */
static __always_inline void *__sgipool_constructed(struct __sgipool_pool *pool, void *obj, int err)
{
	if (likely(err >= 0))
		return obj;
	sgipool_cache_free(pool->free_to, obj);
	return ERR_PTR(err);
}

static __always_inline bool __sgipool_checks_deletes(struct sgipool_cache *cache)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;

	/* A delete that races with a change of mode may see either state. */
	return !__sgipool_is_ours(cache) || unlikely(data_race(entry->check_deletes));
}

static __always_inline void __sgipool_delete(struct __sgipool_pool *pool,
					     struct __sgipool_type type, void *obj)
{
	struct sgipool_cache *cache = pool->free_to;

	if (IS_ERR_OR_NULL(obj))
		return;
	/* The free would name a mistake too late: the destructor has run on poison by then. */
	if (type.dtor && __sgipool_checks_deletes(cache) && !__sgipool_may_destruct(cache, obj))
		return;
	__sgipool_destruct(type, obj, 1);
	sgipool_cache_free(cache, obj);
}

static __always_inline int __sgipool_check_buffer(struct __sgipool_type type, void *buf,
						  size_t size, size_t known_size)
{
	bool misaligned = (unsigned long)buf & (type.align - 1);
	bool too_small = size < type.size;

	BUILD_BUG_ON_MSG((__builtin_constant_p(too_small) && too_small) ||
			 (__builtin_constant_p(known_size) && known_size < type.size),
			 "sgipool: the buffer is too small for the type");
	BUILD_BUG_ON_MSG(__builtin_constant_p(misaligned) && misaligned,
			 "sgipool: the buffer is misaligned for the type");
	if (too_small)
		return -ENOSPC;
	if (misaligned || !buf)
		return -EINVAL;
	return 0;
}

/* The bytes before an array's elements. Their last word holds the count. */
static __always_inline size_t __sgipool_array_prefix(struct __sgipool_type type)
{
	if (!type.dtor)
		return 0;
	return max(sizeof(size_t), type.align);
}

static __always_inline void *__sgipool_array_new(struct __sgipool_pool *pool,
						 struct __sgipool_type type, size_t n, gfp_t gfp)
{
	void *array = __sgipool_array_alloc(n, type.size, type.align,
					    __sgipool_array_prefix(type), gfp);
	size_t i;

	/* A constructor may rely on init_once, which the front end has not run. */
	if (pool->args.init_once && !IS_ERR(array))
		for (i = 0; i < n; i++)
			pool->args.init_once(array + i * type.size);
	return array;
}

/* The end of an array new, with @done elements constructed. */
static __always_inline void *__sgipool_array_constructed(struct __sgipool_type type, void *array,
							 size_t done, int err)
{
	if (likely(err >= 0))
		return array;
	__sgipool_array_release(array);
	__sgipool_destruct(type, array, done);
	sgipool_free(array - __sgipool_array_prefix(type));
	return ERR_PTR(err);
}

static __always_inline void __sgipool_array_delete(struct __sgipool_type type, void *array)
{
	if (ZERO_OR_NULL_PTR(array) || IS_ERR(array) || !__sgipool_array_release(array))
		return;
	if (type.dtor)
		__sgipool_destruct(type, array, ((size_t *)array)[-1]);
	sgipool_free(array - __sgipool_array_prefix(type));
}

/* Copies @n objects from a range, or if @repeat is set, one object @n times. */
static __always_inline int __sgipool_copy(struct __sgipool_type type, void *to, const void *from,
					  size_t n, bool repeat)
{
	size_t i;
	int err;

	BUILD_BUG_ON_MSG(type.dtor && !type.copy,
			 "sgipool: a type with a destructor needs a copy function to be copied");
	if (!type.copy && !repeat) {
		memmove(to, from, n * type.size);
		return 0;
	}
	for (i = 0; i < n; i++) {
		if (!type.copy) {
			__builtin_memcpy(to + i * type.size, from, type.size);
			continue;
		}
		err = type.copy(to + i * type.size, repeat ? from : from + i * type.size);
		if (err < 0) {
			__sgipool_destruct(type, to, i);
			return err;
		}
	}
	return 0;
}

#endif /* _SGIPOOL_TYPE_H */
