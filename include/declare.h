/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a pool's declaration expands to, and the checks that it makes possible. Nothing here
 * is for clients. tests/compile/refused.txt has each mistake, with the error that names it.
 */
#ifndef _SGIPOOL_DECLARE_H
#define _SGIPOOL_DECLARE_H

#include "type.h"

/* The name is for the error that a misspelt pool gets. */
#define __sgipool_traits(pool)	__sgipool_declared_pool_##pool

#define __sgipool_typeof(pool)	typeof(*__sgipool_traits(pool).type)

#define __sgipool_is_static_extern	0
#define __sgipool_is_static_		0
#define __sgipool_is_static_static	1

#define __sgipool_declare(storage, pool, T, has_ctor, constructor, ...)			\
	storage struct __sgipool_pool pool;						\
	struct __sgipool_instance_of_##pool { struct __sgipool_pool base; };		\
	enum {										\
		__sgipool_static_##pool = __sgipool_is_static_##storage,		\
		__sgipool_has_ctor_##pool = has_ctor					\
	};										\
	static const struct {								\
		typeof(T) *type;							\
		typeof(&(constructor)) ctor;						\
		void (*dtor)(typeof(T) *obj);						\
		int (*copy)(typeof(T) *to, const typeof(T) *from);			\
		unsigned int forbid;							\
		bool align, flags, init_once, reserve, limit, slab_flags; /* mistakes */ \
	} __sgipool_traits(pool) = { .ctor = (constructor), __VA_ARGS__ };		\
	static __always_inline typeof(T) *__sgipool_typed_##pool(typeof(T) *obj)	\
	{ return obj; }									\
	static __always_inline const typeof(T) *__sgipool_const_##pool(const typeof(T) *obj) \
	{ return obj; }									\
	static inline void __sgipool_dtor_##pool(void *obj)				\
	{ __sgipool_traits(pool).dtor(obj); }						\
	static inline int __sgipool_copy_##pool(void *to, const void *from)		\
	{ return __sgipool_traits(pool).copy(to, from); }				\
	static __always_inline void __sgipool_end_##pool(struct __sgipool_scope *scope)	\
	{ __sgipool_delete(scope->owner, __sgipool_describe(pool),			\
			   *(typeof(T) *const *)scope->variable); }			\
	DEFINE_FREE(pool, typeof(T) *, sgipool_delete(pool, _T))			\
	DEFINE_FREE(pool##_array, typeof(T) *, sgipool_delete_array(pool, _T))		\
	static_assert(sizeof(T) > 0, "sgipool: the type of " #pool " has no size")

#define __sgipool_declare_plain(storage, pool, T, ...)					\
	static inline int __sgipool_no_ctor_##pool(typeof(T) *obj) { return 0; }	\
	__sgipool_declare(storage, pool, T, false, __sgipool_no_ctor_##pool, __VA_ARGS__)

#define __sgipool_define(storage, pool, T, ...)						\
	static_assert(__builtin_types_compatible_p(T, __sgipool_typeof(pool)),		\
		      "sgipool: " #pool " was declared with another type");		\
	static_assert(__sgipool_static_##pool == __sgipool_is_static_##storage,		\
		      "sgipool: " #pool						\
		      " needs STATIC in both DECLARE and DEFINE, or in neither");	\
	storage struct __sgipool_pool pool = { .args = { __VA_ARGS__ } }

/* The kernel's flags keep the compiler from assuming that an extern function is not NULL. */
#define __sgipool_has(pool, f) \
	(!(__builtin_constant_p(!__sgipool_traits(pool).f) && !__sgipool_traits(pool).f))

#define __sgipool_describe(pool)							\
	((struct __sgipool_type) {							\
		.name = #pool,								\
		.size = sizeof(__sgipool_typeof(pool)),					\
		.align = __alignof__(__sgipool_typeof(pool)),				\
		.dtor = __sgipool_has(pool, dtor) ? __sgipool_dtor_##pool : NULL,	\
		.copy = __sgipool_has(pool, copy) ? __sgipool_copy_##pool : NULL,	\
	})

/* The same, for a call that creates a cache, and would ignore what is checked here. */
#define __sgipool_to_create(pool)							\
({											\
	BUILD_BUG_ON_MSG(__sgipool_traits(pool).align || __sgipool_traits(pool).flags || \
			 __sgipool_traits(pool).init_once || __sgipool_traits(pool).reserve || \
			 __sgipool_traits(pool).limit || __sgipool_traits(pool).slab_flags, \
			 "sgipool: the cache properties of " #pool			\
			 " go in DEFINE, not in DECLARE");				\
	__sgipool_describe(pool);							\
})

/* A number is left to the prototype, since 0 is a null pointer. */
#define __sgipool_check_pointer(pool, p)						\
	static_assert(_Generic((p), __sgipool_typeof(pool) *: true, void *: true, int: true, \
			       const __sgipool_typeof(pool) *: true, const void *: true, \
			       default: false),						\
		      "sgipool: the pointer is not to the type of " #pool)

#define __sgipool_typed(pool, p) \
	({ __sgipool_check_pointer(pool, p); __sgipool_typed_##pool(p); })

#define __sgipool_const(pool, p) \
	({ __sgipool_check_pointer(pool, p); __sgipool_const_##pool(p); })

#define __sgipool_instance(pool, instance)						\
({											\
	static_assert(__same_type(instance, struct __sgipool_instance_of_##pool *),	\
		      "sgipool: expected the address of an SGIPOOL_INSTANCE(" #pool ")"); \
	&(instance)->base;								\
})

#ifdef __CHECKER__
#define __sgipool_gfp(gfp)	(gfp)
#else
#define __sgipool_gfp(gfp)								\
({											\
	static_assert(__builtin_classify_type(gfp) != __builtin_classify_type(NULL),	\
		      "sgipool: the GFP flags are missing");				\
	gfp;										\
})
#endif

/* Gives 0 for a constructor that returns void. Some compilers only warn of an int for a pointer. */
#define __sgipool_call_ctor(pool, obj, ...)						\
({											\
	int __result = 0;								\
	static_assert(__sgipool_has_ctor_##pool || sizeof(#__VA_ARGS__) == 1,		\
		      "sgipool: " #pool " has no constructor to take these arguments");	\
											\
	_Pragma("GCC diagnostic push")							\
	_Pragma("GCC diagnostic error \"-Wint-conversion\"")				\
	__sgipool_result_of(pool, __result, __sgipool_traits(pool).ctor(obj, ##__VA_ARGS__)); \
	_Pragma("GCC diagnostic pop")							\
	__result;									\
})

/* A bool or an unsigned number is never negative, so its failures would pass for successes. */
#define __sgipool_result_of(pool, result, call)						\
do {											\
	typedef typeof(call) __returned;						\
	static_assert(_Generic((__returned *)NULL, void *: true, int *: true, long *: true, \
			       default: false),						\
		      "sgipool: the constructor of " #pool " must return int or void");	\
											\
	result = __builtin_choose_expr(__builtin_types_compatible_p(__returned, void),	\
				       (call, 0), call);				\
} while (0)

/* The calls that a pool and its instances share. @base is the struct __sgipool_pool. */

#define __sgipool_obj_alloc(pool, base, gfp)						\
({											\
	BUILD_BUG_ON_MSG(__sgipool_traits(pool).forbid & SGIPOOL_NO_SINGLE,		\
			 "sgipool: " #pool " forbids single allocation");		\
	__sgipool_typed_##pool(__sgipool_sized_alloc((base)->cache,			\
						     sizeof(__sgipool_typeof(pool)),	\
						     __sgipool_gfp(gfp)));		\
})

#define __sgipool_new(pool, base, gfp, ...)						\
({											\
	struct __sgipool_pool *__from = (base);						\
	__sgipool_typeof(pool) *__new = __sgipool_obj_alloc(pool, __from, gfp);		\
	int __new_err = -ENOMEM;							\
											\
	if (likely(__new))								\
		__new_err = __sgipool_call_ctor(pool, __new, ##__VA_ARGS__);		\
	__sgipool_typed_##pool(__sgipool_constructed(__from, __new, __new_err));	\
})

#define __sgipool_delete_rcu(pool, base, obj, field)					\
do {											\
	__sgipool_typeof(pool) *__doomed = __sgipool_typed(pool, obj);			\
	static_assert(__same_type(__doomed->field, struct rcu_head),			\
		      "sgipool: " #field " is not a struct rcu_head");			\
											\
	if (!IS_ERR_OR_NULL(__doomed))							\
		__sgipool_free_rcu((base)->free_to, __doomed, &__doomed->field, true);	\
	__sgipool_from_here(NULL);							\
} while (0)

#endif /* _SGIPOOL_DECLARE_H */
