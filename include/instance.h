/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Instances of a pool. Each has the pool's type and functions, and a cache of its own.
 * The macros are those of object.h, with the instance after the pool's name.
 */
#ifndef _SGIPOOL_INSTANCE_H
#define _SGIPOOL_INSTANCE_H

#include "object.h"

/**
 * SGIPOOL_INSTANCE() - the type of an instance, to embed in a device or a namespace
 * @pool: A declared pool. It needs neither a definition nor sgipool_create().
 *
 * Put a &struct sgipool_oom_handler beside it, and the handler finds both with
 * container_of().
 */
#define SGIPOOL_INSTANCE(pool)	struct __sgipool_instance_of_##pool

/**
 * sgipool_instance_create() - give an instance its cache
 * @pool: The pool.
 * @instance: One without a cache. It need not be initialised.
 * @name: As for sgipool_cache_create().
 * @args: The cache's properties, or %NULL. Those of DEFINE_SGIPOOL() do not apply.
 *
 * Context: May sleep.
 * Return: 0, or -ENOMEM after a log line with the cause.
 */
#define sgipool_instance_create(pool, instance, name, args)				\
	__sgipool_instance_create(__sgipool_instance(pool, instance),			\
				  __sgipool_to_create(pool), name, args)

/**
 * devm_sgipool_instance_create() - give an instance a cache until the driver is unbound
 * @dev: The device.
 * @pool: The pool.
 * @instance: It must outlive the cache, as memory from an earlier devm_kzalloc() does.
 * @name: As for sgipool_cache_create().
 * @args: The cache's properties, or %NULL.
 *
 * Context: May sleep.
 * Return: As sgipool_instance_create().
 */
#define devm_sgipool_instance_create(dev, pool, instance, name, args)			\
	__sgipool_devm_create(dev, __sgipool_instance(pool, instance),			\
			      __sgipool_to_create(pool), name, args)

/**
 * sgipool_instance_destroy() - destroy an instance's cache, if it has one
 * @pool: The pool.
 * @instance: One that is zeroed, or that sgipool_instance_create() has been given.
 *
 * On return, no destructor or handler of the instance is running or will run.
 *
 * Context: As sgipool_cache_destroy().
 */
#define sgipool_instance_destroy(pool, instance) \
	__sgipool_destroy(__sgipool_instance(pool, instance))

/**
 * sgipool_instance_cache() - an instance's cache, for the sgipool_cache_*() calls
 * @pool: The pool.
 * @instance: The instance.
 *
 * Context: Any.
 * Return: The cache, or %NULL if it has none.
 */
#define sgipool_instance_cache(pool, instance)	(__sgipool_instance(pool, instance)->cache)

/**
 * sgipool_instance_new() - sgipool_new() from an instance
 * @pool: The pool.
 * @instance: The instance.
 * @gfp: As for kmalloc().
 * @...: The constructor's arguments, evaluated only if there is memory.
 *
 * Context: As sgipool_new().
 * Return: As sgipool_new().
 */
#define sgipool_instance_new(pool, instance, gfp, ...) \
	__sgipool_new(pool, __sgipool_instance(pool, instance), gfp, ##__VA_ARGS__)

/**
 * sgipool_instance_delete() - sgipool_delete() to an instance
 * @pool: The pool.
 * @instance: The instance that @obj came from.
 * @obj: The object, %NULL or an error pointer.
 *
 * Context: As sgipool_delete().
 */
#define sgipool_instance_delete(pool, instance, obj)					\
	__sgipool_delete(__sgipool_instance(pool, instance), __sgipool_describe(pool),	\
			 __sgipool_typed(pool, obj))

/**
 * sgipool_instance_delete_rcu() - sgipool_delete_rcu() to an instance
 * @pool: The pool.
 * @instance: The instance that @obj came from.
 * @obj: The object, %NULL or an error pointer.
 * @field: The name of a &struct rcu_head in it.
 *
 * Context: As sgipool_delete_rcu().
 */
#define sgipool_instance_delete_rcu(pool, instance, obj, field) \
	__sgipool_delete_rcu(pool, __sgipool_instance(pool, instance), obj, field)

/**
 * sgipool_instance_scope() - delete what a variable points to when the scope ends
 * @pool: The pool.
 * @instance: The instance that the object comes from.
 * @variable: The name of a pointer to the pool's type.
 *
 * This is an instance's ``__free(pool)``. It is a declaration, to follow that of @variable.
 * no_free_ptr() and return_ptr() keep the object.
 *
 * Context: At the end of the scope, as sgipool_delete().
 */
#define sgipool_instance_scope(pool, instance, variable)				\
	static_assert(__same_type(variable, __sgipool_typeof(pool) *),			\
		      "sgipool: " #variable " is not a pointer to the type of " #pool);	\
	struct __sgipool_scope __sgipool_scope_of_##variable __maybe_unused		\
		__cleanup(__sgipool_end_##pool) =					\
		{ __sgipool_instance(pool, instance), &(variable) }

#endif /* _SGIPOOL_INSTANCE_H */
