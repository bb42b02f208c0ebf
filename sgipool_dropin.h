/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Given to the compiler's -include, this puts sgipool's magazines in front of a module's
 * slab calls, with no edit to its source. Its caches and objects stay the slab allocator's,
 * so that is safe for any correct module. Two switches give it pool pages instead, for a
 * promise that docs/migrating.md states:
 *
 *	SGIPOOL_DROPIN_ALL_CACHES	for its caches' objects
 *	SGIPOOL_DROPIN_KMALLOC		for its kmalloc() of up to 128 bytes
 *
 * A source must not be able to tell that this header was read. So it includes no
 * kernel header, and each name that it defines or declares is a reserved one of
 * sgipool's. It leaves <linux/slab.h> to declare each function as usual, and only
 * changes the symbol that the declaration stands for. A name that this kernel does
 * not declare has no effect, so the header need not know which kernel it is.
 * Function pointers, __free(kfree), kfree_rcu() and the kernel's inline functions
 * then follow by themselves. core/dropin/ defines the symbols.
 */
#if !defined(_SGIPOOL_DROPIN_H) && !defined(__ASSEMBLY__)
#define _SGIPOOL_DROPIN_H

#include "include/oldest.h"
#include "include/dropin.h"

/* clang would warn of each static function and local variable that has one of these names. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpragmas"
#endif

#ifdef SGIPOOL_DROPIN_ALL_CACHES
#define __SGIPOOL_DROPIN_POOLED		1
#else
#define __SGIPOOL_DROPIN_POOLED		0
#endif

/*
 * Creation passes through the client, to pick up the name of its module. The
 * compiler does not see that the renamed calls reach these, so they are __used.
 */
#pragma redefine_extname kmem_cache_create		__sgipool_dropin_create
#pragma redefine_extname kmem_cache_create_usercopy	__sgipool_dropin_create_usercopy
#pragma redefine_extname __kmem_cache_create_args	__sgipool_dropin_create_args

/* A build's own tests of the compiler, such as cc-option, may get this header without these. */
#if defined(KBUILD_MODNAME) && defined(notrace)
static __used __cold notrace __sgipool_struct(kmem_cache) *
__sgipool_dropin_create(const char *__name, unsigned int __size, unsigned int __align,
			unsigned int __flags, void (*__ctor)(void *))
{
	return __sgipool_create_usercopy(__name, __size, __align, __flags, 0, 0, __ctor,
					 __SGIPOOL_DROPIN_POOLED, KBUILD_MODNAME);
}

static __used __cold notrace __sgipool_struct(kmem_cache) *
__sgipool_dropin_create_usercopy(const char *__name, unsigned int __size, unsigned int __align,
				 unsigned int __flags, unsigned int __useroffset,
				 unsigned int __usersize, void (*__ctor)(void *))
{
	return __sgipool_create_usercopy(__name, __size, __align, __flags, __useroffset, __usersize,
					 __ctor, __SGIPOOL_DROPIN_POOLED, KBUILD_MODNAME);
}

static __used __cold notrace __sgipool_struct(kmem_cache) *
__sgipool_dropin_create_args(const char *__name, unsigned int __size,
			     __sgipool_struct(kmem_cache_args) *__args, unsigned int __flags)
{
	return __sgipool_create_args(__name, __size, __args, __flags, __SGIPOOL_DROPIN_POOLED,
				     KBUILD_MODNAME);
}
#endif

/* These take a cache. One that the kernel made, such as names_cachep, still goes to it. */
#pragma redefine_extname kmem_cache_destroy		__sgipool_kmem_cache_destroy
#pragma redefine_extname kmem_cache_shrink		__sgipool_kmem_cache_shrink
#pragma redefine_extname kmem_cache_free_bulk		__sgipool_kmem_cache_free_bulk

#ifdef SGIPOOL_DROPIN_ALL_CACHES
#pragma redefine_extname kmem_cache_alloc		__sgipool_pool_cache_alloc
#pragma redefine_extname kmem_cache_alloc_noprof	__sgipool_pool_cache_alloc
#pragma redefine_extname kmem_cache_alloc_node		__sgipool_pool_cache_alloc_node
#pragma redefine_extname kmem_cache_alloc_node_noprof	__sgipool_pool_cache_alloc_node
#pragma redefine_extname kmem_cache_alloc_lru		__sgipool_pool_cache_alloc_lru
#pragma redefine_extname kmem_cache_alloc_lru_noprof	__sgipool_pool_cache_alloc_lru
#pragma redefine_extname kmem_cache_alloc_bulk		__sgipool_pool_cache_alloc_bulk
#pragma redefine_extname kmem_cache_alloc_bulk_noprof	__sgipool_pool_cache_alloc_bulk
#pragma redefine_extname kmem_cache_free		__sgipool_pool_cache_free
#pragma redefine_extname mempool_alloc_slab		__sgipool_pool_mempool_alloc_slab
#pragma redefine_extname mempool_free_slab		__sgipool_pool_mempool_free_slab
#else
#pragma redefine_extname kmem_cache_alloc		__sgipool_kmem_cache_alloc
#pragma redefine_extname kmem_cache_alloc_noprof	__sgipool_kmem_cache_alloc
#pragma redefine_extname kmem_cache_alloc_node		__sgipool_kmem_cache_alloc_node
#pragma redefine_extname kmem_cache_alloc_node_noprof	__sgipool_kmem_cache_alloc_node
#pragma redefine_extname kmem_cache_alloc_lru		__sgipool_kmem_cache_alloc_lru
#pragma redefine_extname kmem_cache_alloc_lru_noprof	__sgipool_kmem_cache_alloc_lru
#pragma redefine_extname kmem_cache_alloc_bulk		__sgipool_kmem_cache_alloc_bulk
#pragma redefine_extname kmem_cache_alloc_bulk_noprof	__sgipool_kmem_cache_alloc_bulk
#pragma redefine_extname kmem_cache_free		__sgipool_kmem_cache_free
#pragma redefine_extname mempool_free_slab		__sgipool_mempool_free_slab
/* A mempool lets KASAN check its idle elements only if it knows their allocator's address. */
#ifndef CONFIG_KASAN
#pragma redefine_extname mempool_alloc_slab		__sgipool_mempool_alloc_slab
#endif
#endif

/* The kernel's inline kmalloc() ends in one of these. They give slab memory with any switch. */
#pragma redefine_extname kmalloc_trace			__sgipool_kmalloc_cache
#pragma redefine_extname kmalloc_trace_noprof		__sgipool_kmalloc_cache
#pragma redefine_extname __kmalloc_cache_noprof		__sgipool_kmalloc_cache
#pragma redefine_extname kmalloc_node_trace		__sgipool_kmalloc_cache_node
#pragma redefine_extname kmalloc_node_trace_noprof	__sgipool_kmalloc_cache_node
#pragma redefine_extname __kmalloc_cache_node_noprof	__sgipool_kmalloc_cache_node
#pragma redefine_extname __kmalloc			__sgipool_kmalloc_size
#pragma redefine_extname __kmalloc_noprof		__sgipool_kmalloc_size
#pragma redefine_extname __kmalloc_node			__sgipool_kmalloc_size_node
#pragma redefine_extname __kmalloc_node_noprof		__sgipool_kmalloc_size_node
#ifndef CONFIG_KASAN
#pragma redefine_extname mempool_kmalloc		__sgipool_mempool_kmalloc
#endif

/* These take memory: a slab object, a pool object, or whatever else they took before. */
#ifdef SGIPOOL_DROPIN_KMALLOC
#pragma redefine_extname kfree				__sgipool_pool_kfree
#else
#pragma redefine_extname kfree				__sgipool_kfree
#endif
#pragma redefine_extname kfree_const			__sgipool_kfree_const
#pragma redefine_extname kfree_sensitive		__sgipool_kfree_sensitive
#pragma redefine_extname kvfree				__sgipool_kvfree
#pragma redefine_extname kvfree_atomic			__sgipool_kvfree_atomic
#pragma redefine_extname kvfree_sensitive		__sgipool_kvfree_sensitive
#pragma redefine_extname mempool_kfree			__sgipool_mempool_kfree
#pragma redefine_extname mempool_kvfree			__sgipool_mempool_kvfree
#pragma redefine_extname ksize				__sgipool_ksize
#pragma redefine_extname krealloc			__sgipool_krealloc
#pragma redefine_extname krealloc_noprof		__sgipool_krealloc
#pragma redefine_extname krealloc_node_align_noprof	__sgipool_krealloc_node_align
#pragma redefine_extname kvrealloc			__sgipool_kvrealloc
#pragma redefine_extname kvrealloc_noprof		__sgipool_kvrealloc
#pragma redefine_extname kvrealloc_node_align_noprof	__sgipool_kvrealloc
#pragma redefine_extname kvfree_rcu_barrier		__sgipool_kvfree_rcu_barrier

/* Tiny RCU may define this one inline, around a call_rcu() with no function. */
#pragma redefine_extname kvfree_call_rcu		__sgipool_kvfree_call_rcu
#ifdef CONFIG_TINY_RCU
#pragma redefine_extname call_rcu			__sgipool_call_rcu
#endif

#if defined(SGIPOOL_DROPIN_ALL_CACHES) || defined(SGIPOOL_DROPIN_KMALLOC)
/* Hardened usercopy must learn the bounds of a pool object. */
#define __SGIPOOL_DROPIN_CHECKS_COPIES
#pragma redefine_extname __check_object_size		__sgipool_check_object_size

/* These cannot work on a pool object. Nobody defines the new names, so the build fails. */
#pragma redefine_extname kmem_cache_charge	sgipool_dropin_refuses_kmem_cache_charge
#pragma redefine_extname kfree_call_rcu_nolock	sgipool_dropin_refuses_kfree_rcu_nolock
#endif

#ifdef SGIPOOL_DROPIN_KMALLOC
#include "include/dropin_kmalloc.h"
#endif

#endif /* _SGIPOOL_DROPIN_H */
