/* SPDX-License-Identifier: GPL-2.0 */
/*
 * sgipool: object caches whose free objects hold their own free list.
 *
 * This is the one header that a client includes. It has the front end and the
 * caches; include/object.h and instance.h add the typed layer, and nolock.h
 * the calls for any context.
 */
#ifndef _SGIPOOL_H
#define _SGIPOOL_H

#include "include/oldest.h"

#include <linux/cleanup.h>
#include <linux/err.h>
#include <linux/module.h>

#include "include/fast.h"

/**
 * DOC: Contexts
 *
 * "As kmalloc()" means any context but an NMI. On PREEMPT_RT it also excludes hard
 * interrupts and sections with preemption off. An allocation sleeps only if its
 * flags allow that. A free never fails or waits for memory, and like kfree(), it may
 * be made under a run queue's lock.
 */

/**
 * DOC: Inline or not
 *
 * A cache's free is inline. So is an allocation whose flags are constant, and in the
 * front end whose size is constant too. The front end and typed pools also clear up to
 * 128 bytes inline. Define %SGIPOOL_OUT_OF_LINE before including this header to get
 * plain function calls.
 */

/* The largest size that the front end serves from a class. */
#define SGIPOOL_MAX_CLASS_SIZE	(__SGIPOOL_CLASSES * __SGIPOOL_GRAIN)

/* The largest object, rounded up to its alignment, that a cache keeps on pool pages. */
#define SGIPOOL_MAX_POOLED_SIZE	4096

/* The default: the objects are on pool pages, and only sgipool's calls may free them. */
#define SGIPOOL_POOLED		0
/* Check every use of this cache, as guard=1 does for all. */
#define SGIPOOL_GUARD		BIT(0)
/* An object's memory stays an object of this cache for an RCU grace period. */
#define SGIPOOL_TYPESAFE_BY_RCU	BIT(1)
/* A shrinker of the client's frees these objects, as with SLAB_RECLAIM_ACCOUNT. */
#define SGIPOOL_RECLAIMABLE	BIT(2)
/*
 * Every object is a slab object, which any code may free and a device may use. Only a free by
 * sgipool's calls lowers the live count, makes room under a limit, or refills a reserve.
 */
#define SGIPOOL_SLAB		BIT(3)
/* Allow sgipool_cache_alloc_nolock() and sgipool_cache_free_nolock(). */
#define SGIPOOL_NOLOCK		BIT(4)
/* Allow sgipool_cache_reset(). */
#define SGIPOOL_RESETTABLE	BIT(5)

/**
 * struct sgipool_cache_args - the optional properties of a cache
 * @align: A power of two. Objects are always aligned to 8 bytes at least.
 * @flags: Any of %SGIPOOL_GUARD, %SGIPOOL_TYPESAFE_BY_RCU, %SGIPOOL_RECLAIMABLE,
 *	%SGIPOOL_SLAB, %SGIPOOL_NOLOCK and %SGIPOOL_RESETTABLE. Objects of up to 4,096
 *	bytes are pooled unless %SGIPOOL_SLAB is set, which excludes the last two flags.
 * @init_once: Prepares an object when its memory joins the cache, as a kmem_cache's
 *	constructor does. Free each object in that state. Must not sleep.
 * @reserve: Allocation cannot fail while fewer objects than this are live, unless
 *	it has %__GFP_DMA, %__GFP_DMA32 or %__GFP_THISNODE. Beyond that, a caller
 *	that may sleep waits for a free or for memory, as with a mempool, and never
 *	starts the OOM killer. The wait is killable, and is skipped for
 *	%__GFP_NORETRY and %__GFP_RETRY_MAYFAIL. Creation sets the objects aside,
 *	and fails if they would take nearly all the memory that is available.
 * @limit: Allocation fails exactly when this many objects are live. If some of
 *	those only await RCU, a caller that may sleep first waits for them:
 *	killably, for a second at most, and never inside a destructor.
 * @slab_flags: If not 0, the objects come from a kmem_cache with these flags.
 *
 * A member that is zero has its default.
 */
struct sgipool_cache_args {
	unsigned int align;
	unsigned int flags;
	void (*init_once)(void *obj);
	unsigned long reserve;
	unsigned long limit;
	slab_flags_t slab_flags;
};

/**
 * struct sgipool_oom_handler - what to try before an allocation fails
 * @call: Called when memory is short or the cache is at its limit, with the
 *	bytes wanted. Returns true if it made progress, and the allocation is then
 *	tried again. It holds no sgipool lock, and may free, set a handler, and
 *	allocate, which calls no handler. It inherits GFP_NOFS and GFP_NOIO.
 *
 * The caller owns this structure, and can embed it in one with more state.
 */
struct sgipool_oom_handler {
	bool (*call)(struct sgipool_oom_handler *handler, size_t size, bool may_sleep);
};

struct device;

void *__sgipool_overflow(size_t n, size_t size, gfp_t gfp);
struct sgipool_cache *__sgipool_cache_create(const char *name, size_t size,
					     const struct sgipool_cache_args *args,
					     const char *module);
struct sgipool_cache *__sgipool_devm_cache(struct device *dev, struct sgipool_cache *cache);
void __sgipool_cache_reset(struct sgipool_cache *cache);
void __sgipool_free_rcu(struct sgipool_cache *cache, const void *obj, struct rcu_head *head,
			bool destruct);
int __sgipool_set_oom_handler(struct sgipool_oom_handler *handler, struct module *module);
void __sgipool_remove_oom_handler(struct module *module);

/**
 * sgipool_alloc() - allocate memory of any size
 * @size: Bytes wanted. Up to 128 come from a class, and more from kmalloc().
 * @gfp: As for kmalloc().
 *
 * Memory from a class is aligned to the largest power of two that divides
 * @size rounded up to a multiple of 8. It must never be given to kfree().
 *
 * Context: As kmalloc().
 * Return: The memory, %ZERO_SIZE_PTR if @size is 0, or %NULL.
 */
static __always_inline __must_check void *sgipool_alloc(size_t size, gfp_t gfp)
{
	return __sgipool_inline_alloc(size, gfp);
}

/**
 * sgipool_zalloc() - allocate zeroed memory of any size
 * @size: Bytes wanted.
 * @gfp: As for kmalloc().
 *
 * Context: As kmalloc().
 * Return: As sgipool_alloc().
 */
static __always_inline __must_check void *sgipool_zalloc(size_t size, gfp_t gfp)
{
	return sgipool_alloc(size, gfp | __GFP_ZERO);
}

/**
 * sgipool_alloc_array() - allocate memory for an array
 * @n: Number of elements.
 * @size: Bytes in an element.
 * @gfp: As for kmalloc().
 *
 * Context: As kmalloc().
 * Return: As sgipool_alloc(). If @n times @size overflows, %NULL after a log line.
 */
static __always_inline __must_check void *sgipool_alloc_array(size_t n, size_t size, gfp_t gfp)
{
	size_t bytes;

	if (unlikely(check_mul_overflow(n, size, &bytes)))
		return __sgipool_overflow(n, size, gfp);
	return sgipool_alloc(bytes, gfp);
}

/**
 * sgipool_alloc_node() - allocate memory, preferably on a given node
 * @size: Bytes wanted.
 * @gfp: As for kmalloc_node().
 * @nid: The node, or %NUMA_NO_NODE.
 *
 * Context: As kmalloc().
 * Return: As sgipool_alloc().
 */
void *__must_check sgipool_alloc_node(size_t size, gfp_t gfp, int nid);

/**
 * sgipool_realloc() - change the size of an allocation, keeping its contents
 * @p: Anything that sgipool_free() takes.
 * @size: Bytes wanted. With 0, @p is freed.
 * @gfp: As for krealloc(). Bytes gained are zero if every call had %__GFP_ZERO.
 *
 * The pointer stays the same while the class does, except under guard. Shrinking
 * never fails.
 *
 * Context: As kmalloc().
 * Return: The memory, %ZERO_SIZE_PTR if @size is 0, or %NULL with @p untouched.
 */
void *__must_check sgipool_realloc(const void *p, size_t size, gfp_t gfp);

/**
 * sgipool_free() - free memory from the front end or from kmalloc()
 * @p: The memory, %NULL or %ZERO_SIZE_PTR.
 *
 * It also frees a cache's object. But an object that the cache took from kmalloc(),
 * before it had a limit or a kmem_cache of its own, keeps counting as live.
 *
 * Context: As kfree().
 */
static __always_inline void sgipool_free(const void *p)
{
	__sgipool_free(p);
	__sgipool_from_here(NULL);
}

DEFINE_FREE(sgipool_free, void *, if (!IS_ERR_OR_NULL(_T)) sgipool_free(_T))

/**
 * sgipool_free_sized() - free memory whose size is known
 * @p: As for sgipool_free().
 * @size: From the size asked for up to the usable size.
 *
 * A wrong @size does no harm, and guard reports it.
 *
 * Context: As kfree().
 */
static __always_inline void sgipool_free_sized(const void *p, size_t size)
{
	__sgipool_free_sized(p, size);
	__sgipool_from_here(NULL);
}

/**
 * sgipool_free_rcu() - sgipool_free() after an RCU grace period
 * @p: The memory, or %NULL.
 * @field: The name of a &struct rcu_head in it.
 *
 * Context: As kfree_rcu().
 */
#define sgipool_free_rcu(p, field)	sgipool_cache_free_rcu(NULL, p, field)

/**
 * sgipool_usable_size() - how many bytes of an allocation may be used
 * @p: Anything that sgipool_free() takes.
 *
 * Context: As kfree().
 * Return: At least the size asked for, and for a guarded object exactly that.
 */
size_t sgipool_usable_size(const void *p);

/**
 * sgipool_owns() - tell a pool object from other memory
 * @p: Any pointer that kvfree() or sgipool_free() takes.
 *
 * Context: Any.
 * Return: Whether @p lies on a pool page, and so must not be given to kfree().
 */
bool sgipool_owns(const void *p);

/**
 * sgipool_dump_obj() - log what an address points into
 * @p: Any address.
 *
 * Continues the caller's log line with a pool object's cache, start and offset, and if it
 * is guarded, who allocated and freed it. Other memory goes to mem_dump_obj().
 *
 * Context: As kfree().
 */
void sgipool_dump_obj(const void *p);

/**
 * sgipool_cache_create() - create a cache of equal objects
 * @name: Shown in debugfs and in reports. Its first 63 bytes are copied.
 * @size: Bytes in an object.
 * @args: More properties, or %NULL for the defaults.
 *
 * Context: May sleep. A CPU hotplug callback may call it.
 * Return: The cache, or %NULL after a log line that names the cause.
 */
static inline __must_check struct sgipool_cache *
sgipool_cache_create(const char *name, size_t size, const struct sgipool_cache_args *args)
{
	return __sgipool_cache_create(name, size, args, KBUILD_MODNAME);
}

/**
 * devm_sgipool_cache_create() - create a cache that is destroyed when the driver is unbound
 * @dev: The device.
 * @name: As for sgipool_cache_create().
 * @size: Bytes in an object.
 * @args: More properties, or %NULL.
 *
 * Do not destroy it yourself. The kernel releases a device's resources last to first, so create
 * the cache before whatever uses it, such as an interrupt.
 *
 * Context: May sleep.
 * Return: As sgipool_cache_create().
 */
static inline __must_check struct sgipool_cache *
devm_sgipool_cache_create(struct device *dev, const char *name, size_t size,
			  const struct sgipool_cache_args *args)
{
	return __sgipool_devm_cache(dev, sgipool_cache_create(name, size, args));
}

/**
 * sgipool_cache_destroy() - destroy a cache
 * @cache: The cache, or %NULL.
 *
 * Waits for objects that await RCU, and for an allocation that is in the cache's
 * handler, which with %__GFP_NOFAIL can take for ever. Nothing else may still be using
 * the cache, a constructor included. Live objects are reported as a leak, and their
 * pages are kept.
 *
 * Context: May sleep. Not from the cache's handler or an RCU destructor.
 */
void sgipool_cache_destroy(struct sgipool_cache *cache);

/**
 * sgipool_cache_alloc() - allocate an object
 * @cache: The cache.
 * @gfp: As for kmalloc(). With %__GFP_NOFAIL, callers at the limit queue up for frees.
 *
 * Context: As kmalloc().
 * Return: The object, or %NULL.
 */
static __always_inline __must_check void *sgipool_cache_alloc(struct sgipool_cache *cache,
							      gfp_t gfp)
{
	return __sgipool_inline_cache_alloc(cache, gfp);
}

/**
 * sgipool_cache_zalloc() - allocate a zeroed object
 * @cache: The cache.
 * @gfp: As for kmalloc().
 *
 * This erases what init_once set up, so restore that before freeing the object.
 *
 * Context: As kmalloc().
 * Return: The object, or %NULL.
 */
static __always_inline __must_check void *sgipool_cache_zalloc(struct sgipool_cache *cache,
							       gfp_t gfp)
{
	return sgipool_cache_alloc(cache, gfp | __GFP_ZERO);
}

/**
 * sgipool_cache_alloc_node() - allocate an object, preferably on a given node
 * @cache: The cache.
 * @gfp: As for kmalloc_node().
 * @nid: The node, or %NUMA_NO_NODE.
 *
 * Context: As kmalloc().
 * Return: The object, or %NULL.
 */
void *__must_check sgipool_cache_alloc_node(struct sgipool_cache *cache, gfp_t gfp, int nid);

/**
 * sgipool_cache_free() - free an object
 * @cache: The cache that it came from.
 * @obj: The object, or %NULL.
 *
 * Context: As kfree().
 */
static __always_inline void sgipool_cache_free(struct sgipool_cache *cache, void *obj)
{
	__sgipool_inline_cache_free(cache, obj);
}

/**
 * sgipool_cache_alloc_bulk() - allocate several objects, all or none
 * @cache: The cache.
 * @gfp: As for kmalloc().
 * @n: Number of objects.
 * @objs: Receives them.
 *
 * While it waits for the limit or the reserve, it holds no object. If @n is above the
 * limit it fails, even with %__GFP_NOFAIL, which then logs a warning.
 *
 * Context: As kmalloc().
 * Return: Whether all @n were allocated.
 */
bool __must_check sgipool_cache_alloc_bulk(struct sgipool_cache *cache, gfp_t gfp, size_t n,
					   void **objs);

/**
 * sgipool_cache_free_bulk() - free several objects
 * @cache: The cache that they came from.
 * @n: Number of objects.
 * @objs: The objects. Entries may be %NULL.
 *
 * Context: As kfree().
 */
void sgipool_cache_free_bulk(struct sgipool_cache *cache, size_t n, void **objs);

/**
 * sgipool_cache_free_rcu() - free an object after an RCU grace period
 * @cache: The cache that it came from.
 * @obj: The object, or %NULL. It counts as live until it is freed.
 * @field: The name of a &struct rcu_head in it.
 *
 * Context: As kfree_rcu().
 */
#define sgipool_cache_free_rcu(cache, obj, field)					\
do {											\
	typeof(*(obj)) *__doomed = (obj);						\
											\
	if (__doomed)									\
		__sgipool_free_rcu(cache, __doomed, __sgipool_rcu_head(&__doomed->field), \
				   false);						\
	__sgipool_from_here(NULL);							\
} while (0)

/* Like kfree_rcu(), takes a pointer to const, but no field of another type. */
static inline struct rcu_head *__sgipool_rcu_head(const struct rcu_head *head)
{
	return (struct rcu_head *)head;
}

/**
 * sgipool_rcu_barrier() - wait for the RCU frees that were asked for so far
 *
 * rcu_barrier() does not cover them. Without this call or a destroy, a free may wait a
 * second before its grace period begins, unless its cache has a limit, reserve or handler.
 *
 * Context: May sleep. Not from a destructor that sgipool_delete_rcu() runs.
 */
void sgipool_rcu_barrier(void);

/**
 * sgipool_cache_shrink() - return every wholly free page above the reserve
 * @cache: The cache.
 *
 * This interrupts each CPU that has free objects of the cache, even an isolated one.
 *
 * Context: May sleep.
 */
void sgipool_cache_shrink(struct sgipool_cache *cache);

/**
 * sgipool_cache_reset() - free every live object of a cache at once
 * @cache: A cache with %SGIPOOL_RESETTABLE, or %NULL.
 *
 * Nobody may use the cache or its objects meanwhile. It first waits for the objects
 * that await RCU. A typed pool's destructor then runs on each live object, in no set
 * order. It may read the pool's other objects, but must not allocate or delete any.
 * init_once then runs again on each. Afterwards the reserve is full.
 *
 * Context: May sleep. Not from a destructor or the cache's handler.
 */
static __always_inline void sgipool_cache_reset(struct sgipool_cache *cache)
{
	__sgipool_cache_reset(cache);
	__sgipool_from_here(NULL);
}

/**
 * sgipool_cache_size() - the object size that a cache was created with
 * @cache: The cache.
 *
 * Context: Any.
 * Return: The size in bytes.
 */
static inline unsigned int sgipool_cache_size(const struct sgipool_cache *cache)
{
	if (!__sgipool_accept(cache))
		return 0;
	return ((const struct __sgipool_entry *)cache)->size;
}

/**
 * sgipool_cache_live() - count a cache's live objects
 * @cache: The cache.
 *
 * An allocation counts from when it begins, even while it waits for memory.
 *
 * Context: May sleep.
 * Return: The count, which is exact while nobody allocates or frees.
 */
unsigned long sgipool_cache_live(struct sgipool_cache *cache);

/**
 * sgipool_cache_set_limit() - set, change or lift a cache's limit
 * @cache: The cache, which may be in use.
 * @limit: The most objects that may be live, or 0 for no limit.
 *
 * A limit below the live count frees nothing: new allocations call the handler or fail,
 * until enough objects are freed. Waiting callers are served as far as there is room, and
 * a bulk that can no longer fit fails, even with %__GFP_NOFAIL.
 *
 * Going from or to 0 takes an expedited RCU grace period, during which the cache is slow.
 *
 * Context: May sleep. Not from a CPU hotplug callback.
 * Return: 0, or -EINVAL if @limit is below the reserve or @cache is %NULL.
 */
int sgipool_cache_set_limit(struct sgipool_cache *cache, unsigned long limit);

/**
 * sgipool_cache_set_oom_handler() - set or replace a cache's handler
 * @cache: The cache.
 * @handler: The handler, or %NULL for none. The old one may still be running.
 *
 * An allocation first tries without the OOM killer. The handler then runs while it
 * reports progress, or eight times at most if the caller cannot sleep. The last attempt
 * uses the caller's own flags, or waits for the reserve.
 *
 * A handler that frees by RCU is called once for each missing object. A caller that may
 * sleep waits for those, as at a limit. Any other evicts one object at most, and fails.
 *
 * Context: As kfree(). Never waits.
 */
void sgipool_cache_set_oom_handler(struct sgipool_cache *cache,
				   struct sgipool_oom_handler *handler);

/**
 * sgipool_cache_remove_oom_handler() - remove a cache's handler and wait for it
 * @cache: The cache.
 *
 * On return no CPU runs the handler, or one that it replaced.
 *
 * Context: May sleep. Not from the handler.
 */
void sgipool_cache_remove_oom_handler(struct sgipool_cache *cache);

/**
 * sgipool_set_oom_handler() - set or replace the front end's handler
 * @handler: As for sgipool_cache_set_oom_handler().
 *
 * It covers every size, and sgipool_realloc(). No other module can set one until
 * this module calls sgipool_remove_oom_handler().
 *
 * Context: As kfree(). Never waits.
 * Return: 0, or -EBUSY if another module has set one.
 */
static inline __must_check int sgipool_set_oom_handler(struct sgipool_oom_handler *handler)
{
	return __sgipool_set_oom_handler(handler, THIS_MODULE);
}

/**
 * sgipool_remove_oom_handler() - remove this module's front-end handler and wait for it
 *
 * Context: May sleep. Not from the handler.
 */
static inline void sgipool_remove_oom_handler(void)
{
	__sgipool_remove_oom_handler(THIS_MODULE);
}

/**
 * sgipool_fail_nth() - make one later allocation fail
 * @cache: The cache, or %NULL for the front end.
 * @n: 1 for the next allocation, 2 for the one after, and 0 for none.
 *
 * The failure skips the reserve and the handler. Allocations with %__GFP_NOFAIL
 * are not counted.
 *
 * Context: As kfree().
 */
void sgipool_fail_nth(struct sgipool_cache *cache, unsigned long n);

/**
 * struct sgipool_watch - what a task did with sgipool while it was watched
 * @fail_nth: Set by the caller: the task's allocation that fails, or 0 for none.
 * @allocs: Allocations that the task asked for, the failed one included.
 * @leaks: How many of those are still live.
 * @leak_caller: Where one of the leaks was allocated, for "%pS".
 * @leak_size: Its size in bytes.
 */
struct sgipool_watch {
	unsigned long fail_nth;
	unsigned long allocs;
	unsigned long leaks;
	unsigned long leak_caller;
	size_t leak_size;
};

/**
 * sgipool_watch() - run a function and account for each of its allocations
 * @watch: Says which allocation fails, and receives the findings.
 * @fn: The function. Any task may free what it allocates, also after RCU.
 * @data: Passed to @fn.
 *
 * Covers every cache and the front end. It is for tests: all fast paths are off meanwhile.
 *
 * Context: May sleep.
 * Return: 0, -EBUSY if another watch is running, or -ENOMEM if an allocation
 * could not be recorded.
 */
int sgipool_watch(struct sgipool_watch *watch, void (*fn)(void *data), void *data);

#include "include/layout.h"
#include "include/nolock.h"
#include "include/instance.h"
#include "include/tags.h"
#include "include/usercopy.h"

#endif /* _SGIPOOL_H */
