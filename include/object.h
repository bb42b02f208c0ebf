/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The typed layer. A pool is one type's cache together with the functions that
 * construct, destruct and copy it. Each macro takes the pool's name, checks the
 * types of its arguments with declare.h, and leaves the work to a function in type.h.
 */
#ifndef _SGIPOOL_OBJECT_H
#define _SGIPOOL_OBJECT_H

#include "declare.h"

/* Values for a pool's .forbid */
#define SGIPOOL_NO_SINGLE	BIT(0)
#define SGIPOOL_NO_ARRAY	BIT(1)

/**
 * DECLARE_SGIPOOL() - declare a type's pool, in a header
 * @pool: The pool's name, which is also its cache's.
 * @T: The type.
 * @...: Any of ``.dtor = f`` for ``void f(T *obj)``; ``.copy = g`` for
 *	``int g(T *to, const T *from)``, which constructs a copy; and ``.forbid =``
 *	%SGIPOOL_NO_SINGLE or %SGIPOOL_NO_ARRAY.
 *
 * This also defines ``__free(pool)`` and ``__free(pool_array)``, which run
 * sgipool_delete() and sgipool_delete_array() at the end of a scope.
 */
#define DECLARE_SGIPOOL(pool, T, ...)							\
	__sgipool_declare_plain(extern, pool, T, __VA_ARGS__)

/**
 * DECLARE_SGIPOOL_CTOR() - declare the pool of a type that has a constructor
 * @pool: The pool.
 * @T: The type.
 * @constructor: ``int constructor(T *obj, ...)`` with any further parameters. It
 *	returns 0, or a negative errno once it has undone its own work. One that
 *	cannot fail may return ``void``.
 * @...: As for DECLARE_SGIPOOL().
 */
#define DECLARE_SGIPOOL_CTOR(pool, T, constructor, ...)					\
	__sgipool_declare(extern, pool, T, true, constructor, __VA_ARGS__)

/**
 * DEFINE_SGIPOOL() - define a declared pool, in one source file
 * @pool: The name that was declared.
 * @T: The type that was declared.
 * @...: Members of &struct sgipool_cache_args, such as ``.limit = 100``.
 */
#define DEFINE_SGIPOOL(pool, T, ...)	__sgipool_define(, pool, T, __VA_ARGS__)

/**
 * DECLARE_STATIC_SGIPOOL() - declare a pool that is private to its source file
 * @pool: The pool's name. Another file may use it for another pool.
 * @T: The type.
 * @...: As for DECLARE_SGIPOOL().
 *
 * Like any static variable it needs no definition, unless its cache has properties.
 */
#define DECLARE_STATIC_SGIPOOL(pool, T, ...)						\
	__sgipool_declare_plain(static, pool, T, __VA_ARGS__)

/**
 * DECLARE_STATIC_SGIPOOL_CTOR() - declare a private pool with a constructor
 * @pool: The pool.
 * @T: The type.
 * @constructor: As for DECLARE_SGIPOOL_CTOR().
 * @...: As for DECLARE_SGIPOOL().
 */
#define DECLARE_STATIC_SGIPOOL_CTOR(pool, T, constructor, ...)				\
	__sgipool_declare(static, pool, T, true, constructor, __VA_ARGS__)

/**
 * DEFINE_STATIC_SGIPOOL() - give a private pool's cache its properties
 * @pool: The name that was declared.
 * @T: The type that was declared.
 * @...: As for DEFINE_SGIPOOL().
 */
#define DEFINE_STATIC_SGIPOOL(pool, T, ...)	__sgipool_define(static, pool, T, __VA_ARGS__)

/**
 * sgipool_create() - create a pool's cache, usually in the module's init
 * @pool: The pool.
 *
 * Context: May sleep.
 * Return: 0, -EEXIST if it has one, or -ENOMEM after a log line with the cause.
 */
#define sgipool_create(pool)	__sgipool_create(&(pool), __sgipool_to_create(pool))

/**
 * sgipool_destroy() - destroy a pool's cache, if it has one
 * @pool: The pool.
 *
 * Context: As sgipool_cache_destroy().
 */
#define sgipool_destroy(pool)	__sgipool_destroy(&(pool))

/**
 * sgipool_reset() - destruct and free every live object of a pool
 * @pool: A pool whose cache has %SGIPOOL_RESETTABLE.
 *
 * The destructor also runs on what sgipool_obj_alloc() returned.
 *
 * Context: As sgipool_cache_reset().
 */
#define sgipool_reset(pool)	sgipool_cache_reset(sgipool_cache_of(pool))

/**
 * sgipool_cache_of() - a pool's cache, for the sgipool_cache_*() calls
 * @pool: The pool.
 *
 * Context: Any.
 * Return: The cache, or %NULL before sgipool_create().
 */
#define sgipool_cache_of(pool)	((pool).cache)

/**
 * sgipool_obj_alloc() - allocate an object without constructing it
 * @pool: The pool.
 * @gfp: As for kmalloc().
 *
 * Context: As kmalloc().
 * Return: A pointer to the pool's type, or %NULL.
 */
#define sgipool_obj_alloc(pool, gfp)	__sgipool_obj_alloc(pool, &(pool), gfp)

/**
 * sgipool_obj_zalloc() - allocate a zeroed object without constructing it
 * @pool: The pool.
 * @gfp: As for kmalloc().
 *
 * Context: As kmalloc().
 * Return: A pointer to the pool's type, or %NULL.
 */
#define sgipool_obj_zalloc(pool, gfp)	sgipool_obj_alloc(pool, (gfp) | __GFP_ZERO)

/**
 * sgipool_obj_free() - free an object without destructing it
 * @pool: The pool.
 * @obj: A pointer to the pool's type, or %NULL.
 *
 * Context: As kfree().
 */
#define sgipool_obj_free(pool, obj) \
	sgipool_cache_free((pool).free_to, __sgipool_typed(pool, obj))

/**
 * sgipool_new() - allocate and construct an object
 * @pool: The pool.
 * @gfp: As for kmalloc().
 * @...: The constructor's arguments, evaluated only if there is memory.
 *
 * If the constructor fails, the memory goes back and the destructor does not run.
 *
 * Context: As kmalloc() and the constructor.
 * Return: The object, or an error pointer: -ENOMEM or the constructor's errno.
 */
#define sgipool_new(pool, gfp, ...)	__sgipool_new(pool, &(pool), gfp, ##__VA_ARGS__)

/**
 * sgipool_delete() - destruct and free an object
 * @pool: The pool.
 * @obj: The object, %NULL or an error pointer.
 *
 * Context: As kfree() and the destructor.
 */
#define sgipool_delete(pool, obj) \
	__sgipool_delete(&(pool), __sgipool_describe(pool), __sgipool_typed(pool, obj))

/**
 * sgipool_delete_rcu() - destruct and free an object after an RCU grace period
 * @pool: The pool.
 * @obj: The object, %NULL or an error pointer.
 * @field: The name of a &struct rcu_head in it.
 *
 * The destructor runs in worker threads, under load in several at once. It may sleep, but
 * not destroy a cache. If it deletes from another pool, destroy that pool after this one.
 *
 * Context: As kfree_rcu().
 */
#define sgipool_delete_rcu(pool, obj, field)	__sgipool_delete_rcu(pool, &(pool), obj, field)

/**
 * sgipool_new_array() - allocate an array and construct its elements in order
 * @pool: The pool. The memory comes from the front end, not from its cache.
 * @n: Number of elements.
 * @gfp: As for kmalloc().
 * @...: The constructor's arguments, evaluated anew for each element.
 *
 * If one element fails, those before it are destructed in reverse.
 *
 * Context: As kmalloc() and the constructor.
 * Return: The array, %ZERO_SIZE_PTR if @n is 0, or an error pointer: -EOVERFLOW,
 * -ENOMEM or the constructor's errno.
 */
#define sgipool_new_array(pool, n, gfp, ...)						\
({											\
	size_t __count = (n), __done;							\
	__sgipool_typeof(pool) *__array =						\
		__sgipool_array_new(&(pool), __sgipool_describe(pool), __count,		\
				    __sgipool_gfp(gfp));				\
	int __array_err = 0;								\
											\
	BUILD_BUG_ON_MSG(__sgipool_traits(pool).forbid & SGIPOOL_NO_ARRAY,		\
			 "sgipool: " #pool " forbids array allocation");		\
	for (__done = 0; !IS_ERR(__array) && __done < __count; __done++) {		\
		__array_err = __sgipool_call_ctor(pool, __array + __done, ##__VA_ARGS__); \
		if (__array_err < 0)							\
			break;								\
	}										\
	__sgipool_typed_##pool(__sgipool_array_constructed(__sgipool_describe(pool),	\
							   __array, __done, __array_err)); \
})

/**
 * sgipool_delete_array() - destruct an array's elements in reverse and free it
 * @pool: The pool.
 * @array: Anything that sgipool_new_array() returned, or %NULL.
 *
 * Context: As kfree() and the destructor.
 */
#define sgipool_delete_array(pool, array) \
	__sgipool_array_delete(__sgipool_describe(pool), __sgipool_typed(pool, array))

/**
 * sgipool_construct_in() - construct an object in a buffer of the caller's
 * @pool: The pool, whose cache need not exist.
 * @buf: The buffer.
 * @size: Its size in bytes.
 * @...: The constructor's arguments.
 *
 * A buffer that is known to be too small or misaligned does not compile. Neither this
 * nor the calls below run init_once.
 *
 * Context: As the constructor.
 * Return: The object, or an error pointer: -ENOSPC if @buf is too small, -EINVAL
 * if it is misaligned or %NULL, or the constructor's errno.
 */
#define sgipool_construct_in(pool, buf, size, ...)					\
({											\
	void *__place = (buf);								\
	int __place_err = __sgipool_check_buffer(__sgipool_describe(pool), __place, size, \
						 __builtin_object_size(buf, 1));	\
											\
	if (!__place_err)								\
		__place_err = __sgipool_call_ctor(pool, __place, ##__VA_ARGS__);	\
	__sgipool_typed_##pool(__place_err < 0 ? ERR_PTR(__place_err) : __place);	\
})

/**
 * sgipool_construct() - construct a variable or a member of the pool's type
 * @pool: The pool, whose cache need not exist.
 * @obj: Its address.
 * @...: The constructor's arguments.
 *
 * Context: As the constructor.
 * Return: 0, -EINVAL if @obj is misaligned or %NULL, or the constructor's errno.
 */
#define sgipool_construct(pool, obj, ...)						\
({											\
	__sgipool_typeof(pool) *__own = __sgipool_typed(pool, obj);			\
											\
	PTR_ERR_OR_ZERO(sgipool_construct_in(pool, __own, sizeof(*__own), ##__VA_ARGS__)); \
})

/**
 * sgipool_destruct() - destruct an object and leave its memory to the caller
 * @pool: The pool.
 * @obj: The object.
 *
 * Context: As the destructor.
 */
#define sgipool_destruct(pool, obj) \
	__sgipool_destruct(__sgipool_describe(pool), __sgipool_typed(pool, obj), 1)

/**
 * sgipool_destruct_range() - destruct a range of objects, last one first
 * @pool: The pool.
 * @first: The first object.
 * @end: One past the last.
 *
 * Context: As the destructor.
 */
#define sgipool_destruct_range(pool, first, end)					\
do {											\
	__sgipool_typeof(pool) *__first = __sgipool_typed(pool, first);			\
											\
	__sgipool_destruct(__sgipool_describe(pool), __first,				\
			   __sgipool_const(pool, end) - __first);			\
} while (0)

/**
 * sgipool_fill_n() - construct copies of one object in raw memory, all or none
 * @pool: The pool. If it has a destructor, it must have a copy function.
 * @first: Where the first copy goes.
 * @n: Number of copies.
 * @value: A pointer to the original.
 *
 * Context: As the copy function.
 * Return: 0, or the copy function's errno with the copies so far destructed.
 */
#define sgipool_fill_n(pool, first, n, value)						\
	__sgipool_copy(__sgipool_describe(pool), __sgipool_typed(pool, first),		\
		       __sgipool_const(pool, value), n, true)

/**
 * sgipool_fill() - sgipool_fill_n() for a range
 * @pool: The pool.
 * @first: Where the first copy goes.
 * @end: One past where the last goes.
 * @value: A pointer to the original.
 *
 * Context: As the copy function.
 * Return: As sgipool_fill_n().
 */
#define sgipool_fill(pool, first, end, value)						\
({											\
	__sgipool_typeof(pool) *__first = __sgipool_typed(pool, first);			\
											\
	sgipool_fill_n(pool, __first, __sgipool_const(pool, end) - __first, value);	\
})

/**
 * sgipool_copy() - construct copies of a range in raw memory, all or none
 * @pool: The pool. If it has a destructor, it must have a copy function.
 * @to: Where the first copy goes. With a copy function, outside the range.
 * @first: The first original.
 * @end: One past the last.
 *
 * Context: As the copy function.
 * Return: As sgipool_fill_n().
 */
#define sgipool_copy(pool, to, first, end)						\
({											\
	const __sgipool_typeof(pool) *__first = __sgipool_const(pool, first);		\
											\
	__sgipool_copy(__sgipool_describe(pool), __sgipool_typed(pool, to), __first,	\
		       __sgipool_const(pool, end) - __first, false);			\
})

#endif /* _SGIPOOL_OBJECT_H */
