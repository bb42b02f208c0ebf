/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inline fast paths. Nothing here is for clients to call.
 *
 *	cache --> per-CPU list		    page --> owner (one heap, one node)
 *		   gate ------------------------------^
 *		   head --> object --> object --> end
 *
 * A list's gate is open when it holds the owner of the list's objects, marked with
 * __SGIPOOL_OPEN. It is shut when it holds the list's own address. Whoever changes
 * the list has preemption off and the gate shut, so an interrupt that finds it shut
 * keeps away. core/heap/cpu.c adds a third state, which counts as shut here, and
 * tests/model/gate.pml checks the protocol.
 *
 * A free compares the gate with the page's owner. That one comparison answers four
 * questions: is this a pool page, is it this heap's, is it this node's, and is the
 * list idle?
 */
#ifndef _SGIPOOL_FAST_H
#define _SGIPOOL_FAST_H

#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>
#include <linux/string.h>

#include "compat.h"

#define __SGIPOOL_GRAIN		8
#define __SGIPOOL_CLASSES	16

/* What a refill may pass on to the page allocator. */
#define __SGIPOOL_GFP_REFILL	(GFP_KERNEL | __SGIPOOL_GFP_URGENT | __GFP_HARDWALL | \
				 __GFP_NORETRY | __GFP_RETRY_MAYFAIL | __GFP_NOLOCKDEP)

/* What a pool object can satisfy. Any other flag leads to the slab allocator. */
#define __SGIPOOL_GFP_POOLED	(__SGIPOOL_GFP_REFILL | __GFP_ZERO | __GFP_NOWARN | __GFP_COMP | \
				 __GFP_NOFAIL | __GFP_MEMALLOC | __GFP_NOMEMALLOC)

/*
 * A pool page's reference count is raised by this much. It is the proof that a
 * page is ours, since the slab allocator uses every other word, and it turns a
 * stray kfree() of a pool object into a leak instead of a freed page.
 */
#define __SGIPOOL_PAGE_BIAS	0x20000000

/* Set in an open gate, and in a page's pointer to its owner. */
#define __SGIPOOL_OPEN		1UL

#define __sgipool_owner_of(p)	data_race(page_private(__sgipool_page(p))) /* slab changes it */

struct sgipool_cache;

/* An object is the client's data or a link to the next free one, never both. */
union __sgipool_object {
	unsigned long link;
	char data[sizeof(unsigned long)];
};

/*
 * A pop adds one to @allocs and a push adds one to @mark, so the list has room for
 * @allocs - @mark more objects. That way one counter gives both the statistic and
 * the list's length, and each path updates only one.
 */
struct __sgipool_list {
	unsigned long gate;
	void *head;
	u64 allocs;
	unsigned long mark;
	unsigned long secret;
	unsigned long link_offset;	/* past the object if its state must survive */
};

/* The first member of a page's owner. */
struct __sgipool_owner {
	struct __sgipool_list __percpu *list;
};

/* The first member of a cache. */
struct __sgipool_entry {
	struct __sgipool_list __percpu *list;
	unsigned int size;		/* bytes that __GFP_ZERO clears */
	unsigned int wipe;		/* bytes that init_on_alloc and init_on_free clear */
};

extern struct __sgipool_list __percpu *__sgipool_class_lists[__SGIPOOL_CLASSES];

void *__sgipool_alloc_slow(size_t size, gfp_t gfp);
void *__sgipool_cache_alloc_slow(struct sgipool_cache *cache, gfp_t gfp);
void __sgipool_free_slow(const void *p);
void __sgipool_free_sized_slow(const void *p, size_t size);
void __sgipool_cache_free_slow(struct sgipool_cache *cache, void *obj);

static __always_inline union __sgipool_object *__sgipool_link(void *obj, unsigned long offset)
{
	return obj + offset;
}

static __always_inline struct __sgipool_owner *__sgipool_owner(unsigned long word)
{
	return (struct __sgipool_owner *)(word - __SGIPOOL_OPEN);
}

/* A list ends in a random odd number. Encoding NULL would store the secret itself. */
static __always_inline bool __sgipool_is_end(const void *obj)
{
	return (unsigned long)obj & 1;
}

static __always_inline bool __sgipool_is_shut(const struct __sgipool_list *list)
{
	return list->gate == (unsigned long)list;
}

static __always_inline void __sgipool_shut(struct __sgipool_list *list)
{
	WRITE_ONCE(list->gate, (unsigned long)list);
	barrier();
}

static __always_inline void __sgipool_open(struct __sgipool_list *list, unsigned long owner)
{
	barrier();
	WRITE_ONCE(list->gate, owner);
}

/* Shuts the gate and gives its *@owner, or returns false if it is not open. */
static __always_inline bool __sgipool_enter(struct __sgipool_list *list, unsigned long *owner)
{
	*owner = READ_ONCE(list->gate);
	if (unlikely(!(*owner & __SGIPOOL_OPEN)))
		return false;
	__sgipool_shut(list);
	return true;
}

/* Shuts the gate if it is open for @owner. */
static __always_inline bool __sgipool_enter_for(struct __sgipool_list *list, unsigned long owner)
{
	/* Another CPU may park the gate. Either value is right, and this is one instruction. */
	if (unlikely(data_race(list->gate != owner)))
		return false;
	__sgipool_shut(list);
	return true;
}

static __always_inline bool __sgipool_is_full(const struct __sgipool_list *list)
{
	return list->mark == (unsigned long)list->allocs;
}

static __always_inline void *__sgipool_unlink(struct __sgipool_list *list, unsigned long offset)
{
	void *obj = list->head;

	list->head = (void *)(__sgipool_link(obj, offset)->link ^ list->secret);
	list->allocs++;
	__sgipool_link(obj, offset)->link = 0;
	/* Spares the caller its test for NULL. */
	if (!obj)
		__builtin_unreachable();
	return obj;
}

static __always_inline void __sgipool_relink(struct __sgipool_list *list, void *obj,
					     unsigned long offset)
{
	unsigned long link = (unsigned long)list->head ^ list->secret;

	list->head = obj;
	list->mark++;
	__sgipool_link(obj, offset)->link = link;
}

/* @class is a constant: a class keeps its links at offset 0, which saves a load. */
static __always_inline bool __sgipool_pop(struct __sgipool_list __percpu *lists, bool class,
					  void **obj)
{
	struct __sgipool_list *list;
	unsigned long owner;

	preempt_disable();
	list = raw_cpu_ptr(lists);
	if (likely(__sgipool_enter(list, &owner))) {
		if (likely(!__sgipool_is_end(list->head))) {
			*obj = __sgipool_unlink(list, class ? 0 : list->link_offset);
			__sgipool_open(list, owner);
			preempt_enable();
			return true;
		}
		__sgipool_open(list, owner);
	}
	preempt_enable();
	return false;
}

static __always_inline bool __sgipool_push(struct __sgipool_list __percpu *lists, bool class,
					   const void *obj, unsigned long owner)
{
	struct __sgipool_list *list;

	preempt_disable();
	list = raw_cpu_ptr(lists);
	if (likely(__sgipool_enter_for(list, owner))) {
		if (likely(list->head != obj) && likely(!__sgipool_is_full(list))) {
			__sgipool_relink(list, (void *)obj, class ? 0 : list->link_offset);
			__sgipool_open(list, owner);
			preempt_enable();
			return true;
		}
		__sgipool_open(list, owner);
	}
	preempt_enable();
	return false;
}

/* One range check turns away NULL, ZERO_SIZE_PTR and all that has no page. */
static __always_inline bool __sgipool_is_linear(const void *p)
{
	return likely((unsigned long)p >= PAGE_OFFSET) && likely(p < high_memory);
}

static __always_inline bool __sgipool_is_pool_page(const struct page *page)
{
	return page_ref_count(page) > __SGIPOOL_PAGE_BIAS / 2;
}

/* Debug kernels check every call, also one that a warm list serves. */
static __always_inline bool __sgipool_may_pop(gfp_t gfp)
{
	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))
		might_alloc(gfp);
	return likely(!(gfp & ~__SGIPOOL_GFP_POOLED));
}

static __always_inline bool __sgipool_wants_zero(gfp_t gfp)
{
	return (gfp & __GFP_ZERO) || want_init_on_alloc(0);
}

/* @size is the cache's, if the caller knows it as a constant, and else 0. */
static __always_inline void __sgipool_zero(const struct __sgipool_entry *entry, void *obj,
					   size_t size, gfp_t gfp)
{
	if ((gfp & __GFP_ZERO) || (want_init_on_alloc(0) && entry->wipe))
		memset(obj, 0, size ?: entry->size);
}

static __always_inline bool __sgipool_cache_pop(struct sgipool_cache *cache, size_t size,
						gfp_t gfp, void **obj)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;

	if (!__sgipool_may_pop(gfp) || !__sgipool_pop(READ_ONCE(entry->list), false, obj))
		return false;
	__sgipool_zero(entry, *obj, size, gfp);
	return true;
}

static __always_inline bool __sgipool_has_class(size_t size)
{
	return size - 1 < __SGIPOOL_CLASSES * __SGIPOOL_GRAIN;
}

static __always_inline size_t __sgipool_class(size_t size)
{
	return (size - 1) / __SGIPOOL_GRAIN;
}

static __always_inline bool __sgipool_class_pop(size_t size, gfp_t gfp, void **obj)
{
	if (!__sgipool_may_pop(gfp) || unlikely(!__sgipool_has_class(size)) ||
	    !__sgipool_pop(READ_ONCE(__sgipool_class_lists[__sgipool_class(size)]), true, obj))
		return false;
	if (__sgipool_wants_zero(gfp))
		memset(*obj, 0, round_up(size, __SGIPOOL_GRAIN));
	return true;
}

/* Prevents a tail call, which would make guard name the caller's caller. */
static __always_inline void *__sgipool_from_here(void *obj)
{
	barrier();
	return obj;
}

static __always_inline void *__sgipool_cache_alloc(struct sgipool_cache *cache, size_t size,
						   gfp_t gfp)
{
	void *obj;

	if (__sgipool_cache_pop(cache, size, gfp, &obj))
		return obj;
	return __sgipool_from_here(__sgipool_cache_alloc_slow(cache, gfp));
}

#endif /* _SGIPOOL_FAST_H */
