/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inline fast paths. Nothing here is for clients to call.
 *
 *	cache --> per-CPU list		    page --> owner (one heap, one node)
 *		   gate ------------------------------^
 *		   head --> object --> object --> end
 *
 * A list's gate is open when it holds the owner of the list's objects, marked with
 * __SGIPOOL_OPEN. It is shut when it holds its own address. Whoever changes
 * the list has preemption off and the gate shut, so an interrupt that finds it shut
 * keeps away. core/store/gate.c adds a third state, which counts as shut here, and
 * tests/model/gate.pml checks the protocol.
 *
 * A free compares the gate with the page's owner. That one comparison answers four
 * questions: is this a pool page, is it this heap's, is it this node's, and is the
 * list idle?
 *
 * A link is the sum of the next object's address and its own object's, times a secret odd number
 * of the heap. Multiplying by that number's inverse decodes it, and spreads a change in any bit
 * over all the bits above. So a link that has been overwritten decodes to a wild address, which a
 * pop refuses to follow.
 *
 * Every call site has a copy of this code, so it does the least that it can. When a pop
 * or a push misses, it leaves even turning preemption back on to the module.
 */
#ifndef _SGIPOOL_FAST_H
#define _SGIPOOL_FAST_H

#include <linux/kasan.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched/mm.h>
#include <linux/string.h>

#include "compat.h"

#define __SGIPOOL_GRAIN		8
#define __SGIPOOL_CLASSES	16

/* An object of a constant size up to this is cleared inline, by a store for each word. */
#define __SGIPOOL_CLEARED_INLINE	128

#ifdef SGIPOOL_OUT_OF_LINE
#define __SGIPOOL_INLINE	false
#else
#define __SGIPOOL_INLINE	true
#endif

/* What a refill may pass on to the page allocator. */
#define __SGIPOOL_GFP_REFILL	(GFP_KERNEL | __SGIPOOL_GFP_URGENT | __GFP_HARDWALL | \
				 __GFP_NORETRY | __GFP_RETRY_MAYFAIL | __GFP_NOLOCKDEP)

/* What a pool object can satisfy. Any other flag leads to the slab allocator. */
#define __SGIPOOL_GFP_POOLED	(__SGIPOOL_GFP_REFILL | __GFP_ZERO | __GFP_NOWARN | __GFP_COMP | \
				 __GFP_NOFAIL | __GFP_MEMALLOC | __GFP_NOMEMALLOC)

/* Set in an open gate, and in a page's pointer to its owner. */
#define __SGIPOOL_OPEN		1UL

#define __sgipool_owner_of(p)	data_race(page_private(__sgipool_page(p))) /* slab changes it */

struct sgipool_cache;

/* An object is the client's data or a link to the next free one, never both. */
union __sgipool_object {
	unsigned long link;
	char data[sizeof(unsigned long)];
};

struct __sgipool_list {
	unsigned long gate;
	void *head;
	unsigned long encoder;		/* the heap's secret */
	unsigned long decoder;		/* and its inverse */
	u64 allocs;
	int room;			/* for so many more objects */
	unsigned int link_offset;	/* from an object's start */
};

/* The first member of a page's owner. */
struct __sgipool_owner {
	const void *identity;		/* see core/heap/identity.h */
	struct __sgipool_list __percpu *list;
};

/* The first member of a cache. */
struct __sgipool_entry {
	const void *identity;		/* see core/heap/identity.h */
	struct __sgipool_list __percpu *push_to;
	struct __sgipool_list __percpu *pop_from;
	unsigned int size;
	bool clears;			/* init_on_alloc applies to the cache */
	bool check_deletes;		/* before the destructor runs */
	atomic_t stash_room;		/* see core/path/nolock.c */
};

/* The stash_room of a cache without SGIPOOL_NOLOCK. */
#define __SGIPOOL_NO_STASH	-1

extern struct __sgipool_list __percpu *__sgipool_class_lists[__SGIPOOL_CLASSES];
extern unsigned long __sgipool_linear_size;

/* Never called. It is a function so that a report can name its module on any kernel. */
void __sgipool_identity(void);

bool __sgipool_are_siblings(const void *obj, const void *other);
void __sgipool_refuse(const struct sgipool_cache *cache);

/* Whole calls. */
void *__sgipool_alloc(size_t size, gfp_t gfp);
void *__sgipool_cache_alloc(struct sgipool_cache *cache, gfp_t gfp);
void __sgipool_free(const void *p);
void __sgipool_free_sized(const void *p, size_t size);
void __sgipool_cache_free(struct sgipool_cache *cache, void *obj);
void __sgipool_check_no_locks(const void *p);

/* Returns @obj, which is a pool object of @cache. */
void *__sgipool_clear_object(struct sgipool_cache *cache, void *obj);

/* The rest of a call whose inline part has missed. These find preemption off, and turn it on. */
void *__sgipool_alloc_missed(size_t size, gfp_t gfp);
void *__sgipool_cache_alloc_missed(struct sgipool_cache *cache, gfp_t gfp);
void __sgipool_cache_free_missed(struct sgipool_cache *cache, void *obj);

static __always_inline union __sgipool_object *__sgipool_link(void *obj, unsigned long offset)
{
	return obj + offset;
}

static __always_inline struct __sgipool_owner *__sgipool_owner(unsigned long word)
{
	return (struct __sgipool_owner *)(word - __SGIPOOL_OPEN);
}

/* Whether this copy of sgipool made @cache. If not, no other member of it may be read. */
static __always_inline bool __sgipool_is_ours(const struct sgipool_cache *cache)
{
	return likely(((const struct __sgipool_entry *)cache)->identity == __sgipool_identity);
}

/* The same, but it reports another copy's cache. */
static __always_inline bool __sgipool_accept(const struct sgipool_cache *cache)
{
	if (__sgipool_is_ours(cache))
		return true;
	__sgipool_refuse(cache);
	return false;
}

/* One comparison turns away NULL, ZERO_SIZE_PTR and all else that has no page. */
static __always_inline bool __sgipool_may_be_pooled(const void *p)
{
	/* The size only grows, and covers a page before that has any object. */
	return likely((unsigned long)p - PAGE_OFFSET < data_race(__sgipool_linear_size));
}

/* Ends each list. It passes the test above, but no object has an odd address. */
#define __SGIPOOL_END	((void *)PAGE_OFFSET + 1)

static __always_inline bool __sgipool_is_end(const void *obj)
{
	return (unsigned long)obj & 1;
}

/* The middle of an object, where a short overrun from either neighbour does not reach. */
static __always_inline unsigned int __sgipool_link_offset(size_t size)
{
	return ALIGN_DOWN(ALIGN(size, __SGIPOOL_GRAIN) / 2, sizeof(long));
}

static __always_inline unsigned long __sgipool_encode(void *obj, void *next, unsigned long encoder)
{
	return ((unsigned long)next + (unsigned long)obj) * encoder;
}

static __always_inline void *__sgipool_decode(void *obj, unsigned long link, unsigned long decoder)
{
	return (void *)(link * decoder - (unsigned long)obj);
}

/* Whether @obj's link, which decodes to @next, is undamaged as far as we can tell. */
static __always_inline bool __sgipool_may_follow(const void *obj, const void *next)
{
	if (!__sgipool_may_be_pooled(kasan_reset_tag(next)))
		return false;
	if (((unsigned long)obj ^ (unsigned long)next) & __SGIPOOL_FAR_BITS)
		return __sgipool_are_siblings(obj, next);
	return true;
}

static __always_inline bool __sgipool_is_shut(const unsigned long *gate)
{
	return *gate == (unsigned long)gate;
}

static __always_inline void __sgipool_shut(unsigned long *gate)
{
	WRITE_ONCE(*gate, (unsigned long)gate);
	barrier();
}

static __always_inline void __sgipool_open(unsigned long *gate, unsigned long owner)
{
	barrier();
	WRITE_ONCE(*gate, owner);
}

/* Shuts the gate and gives its *@owner, or returns false if it is not open. */
static __always_inline bool __sgipool_enter(unsigned long *gate, unsigned long *owner)
{
	lockdep_assert_preemption_disabled();
	*owner = READ_ONCE(*gate);
	if (unlikely(!(*owner & __SGIPOOL_OPEN)))
		return false;
	__sgipool_shut(gate);
	return true;
}

/* Shuts the gate if it is open for @owner. */
static __always_inline bool __sgipool_enter_for(unsigned long *gate, unsigned long owner)
{
	lockdep_assert_preemption_disabled();
	/* Another CPU may park the gate. Either value is right, and this is one instruction. */
	if (unlikely(data_race(*gate != owner)))
		return false;
	__sgipool_shut(gate);
	return true;
}

/* Gives what follows the first object. Declines if there is no first, or its link is damaged. */
static __always_inline bool __sgipool_second(const struct __sgipool_list *list,
					     unsigned long offset, void **next)
{
	void *first = list->head;

	if (unlikely(__sgipool_is_end(first)))
		return false;
	*next = __sgipool_decode(first, __sgipool_link(first, offset)->link, list->decoder);
	return likely(__sgipool_may_follow(first, *next));
}

/* Takes the first object, which still has its link. @next is the second. */
static __always_inline void *__sgipool_behead(struct __sgipool_list *list, void *next)
{
	void *first = list->head;

	list->head = next;
	list->allocs++;
	list->room++;
	/* Spares the caller its test for NULL. */
	if (!first)
		__builtin_unreachable();
	return first;
}

/* An object's user must not see a link, which would give the heap's secret away. */
static __always_inline void *__sgipool_erase_link(void *obj, unsigned long offset)
{
	/* Indexing twice is one instruction less than the sum that the compiler would keep. */
	if (!__builtin_constant_p(offset))
		OPTIMIZER_HIDE_VAR(offset);
	__sgipool_link(obj, offset)->link = 0;
	return obj;
}

static __always_inline void *__sgipool_unlink(struct __sgipool_list *list, unsigned long offset,
					      void *next)
{
	return __sgipool_erase_link(__sgipool_behead(list, next), offset);
}

/* The caller takes the object's room. */
static __always_inline void __sgipool_relink(struct __sgipool_list *list, void *obj,
					     unsigned long offset)
{
	unsigned long link = __sgipool_encode(obj, list->head, list->encoder);

	list->head = obj;
	__sgipool_link(obj, offset)->link = link;
}

/* A pop that leaves the link, which is at @offset, for the caller to erase. */
static __always_inline bool __sgipool_take(struct __sgipool_list *list, unsigned long offset,
					   void **obj)
{
	unsigned long owner;
	void *next;

	if (!__sgipool_enter(&list->gate, &owner))
		return false;
	if (!__sgipool_second(list, offset, &next)) {
		__sgipool_open(&list->gate, owner);
		return false;
	}
	*obj = __sgipool_behead(list, next);
	__sgipool_open(&list->gate, owner);
	return true;
}

/* Declines an object that heads the list, which is a double free. */
static __always_inline bool __sgipool_push(struct __sgipool_list *list, const void *obj,
					   unsigned long owner)
{
	if (!__sgipool_enter_for(&list->gate, owner))
		return false;
	if (likely(list->head != obj)) {
		if (likely(--list->room >= 0)) {
			__sgipool_relink(list, (void *)obj, list->link_offset);
			__sgipool_open(&list->gate, owner);
			return true;
		}
		/* Keeps the decrement above one instruction. */
		barrier();
		list->room++;
	}
	__sgipool_open(&list->gate, owner);
	return false;
}

/* Every free starts with this, as the slab allocator's does. */
static __always_inline void __sgipool_might_free(const void *p)
{
	if (IS_ENABLED(CONFIG_LOCKDEP))
		__sgipool_check_no_locks(p);
}

/* An error path may free NULL before it has a cache, so @obj is tested first. */
static __always_inline bool __sgipool_cache_push(struct sgipool_cache *cache, const void *obj)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;

	__sgipool_might_free(obj);
	if (!__sgipool_may_be_pooled(obj) || !__sgipool_is_ours(cache))
		return false;
	return __sgipool_push(raw_cpu_ptr(READ_ONCE(entry->push_to)), obj, __sgipool_owner_of(obj));
}

/* Debug kernels check every call, also one that a warm list serves. */
static __always_inline void __sgipool_might_alloc(gfp_t gfp)
{
	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))
		might_alloc(gfp);
}

/* Inline code tests no flag. */
static __always_inline bool __sgipool_pops_inline(gfp_t gfp)
{
	return __SGIPOOL_INLINE && __builtin_constant_p(gfp) && !(gfp & ~__SGIPOOL_GFP_POOLED);
}

/*
 * Clears the whole words in a constant @size. A memset() might become one slow instruction, and of
 * these stores the compiler can drop each that a constructor overwrites.
 */
static __always_inline void __sgipool_clear_words(unsigned long *words, size_t size)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = 0;
}

/* Clears the rest of a pool object's last grain. Other memory may end before that does. */
static __always_inline void __sgipool_clear_slack(void *obj, size_t size)
{
	size_t whole = ALIGN_DOWN(size, sizeof(long));

	__sgipool_clear_words(obj + whole, ALIGN(size, __SGIPOOL_GRAIN) - whole);
}

static __always_inline bool __sgipool_has_class(size_t size)
{
	return size - 1 < __SGIPOOL_CLASSES * __SGIPOOL_GRAIN;
}

static __always_inline size_t __sgipool_class(size_t size)
{
	return (size - 1) / __SGIPOOL_GRAIN;
}

/*
 * Ends a call. That prevents a tail call, which would make guard name the caller's caller.
 * The compiler takes each line for an instruction, and so copies no code into each path.
 */
static __always_inline void *__sgipool_from_here(void *obj)
{
	asm volatile("# the paths\n# of a call\n# join here");
	return obj;
}

/* Whether a cache clears every object. Which answer is likely depends on the kernel. */
static __always_inline bool __sgipool_clears(struct sgipool_cache *cache)
{
	return __builtin_expect(((struct __sgipool_entry *)cache)->clears,
				IS_ENABLED(CONFIG_INIT_ON_ALLOC_DEFAULT_ON));
}

/*
 * Finds preemption off, and turns it on unless it misses. With *@clears the object must be
 * cleared, which erases its link too: such a cache has its links inside its objects.
 */
static __always_inline bool __sgipool_cache_pop(struct sgipool_cache *cache, void **obj,
						bool *clears)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;
	struct __sgipool_list *list;
	unsigned long offset;

	if (!__sgipool_is_ours(cache))
		return false;
	list = raw_cpu_ptr(READ_ONCE(entry->pop_from));
	offset = list->link_offset;
	if (!__sgipool_take(list, offset, obj))
		return false;
	preempt_enable();
	*clears = __sgipool_clears(cache);
	if (!*clears)
		__sgipool_erase_link(*obj, offset);
	return true;
}

static __always_inline void *__sgipool_inline_cache_alloc(struct sgipool_cache *cache, gfp_t gfp)
{
	bool clears;
	void *obj;

	if (!__sgipool_pops_inline(gfp))
		return __sgipool_from_here(__sgipool_cache_alloc(cache, gfp));
	__sgipool_might_alloc(gfp);
	preempt_disable();
	if (!__sgipool_cache_pop(cache, &obj, &clears))
		obj = __sgipool_cache_alloc_missed(cache, gfp);
	else if (clears || (gfp & __GFP_ZERO))
		obj = __sgipool_clear_object(cache, obj);
	return __sgipool_from_here(obj);
}

/*
 * The same for a cache whose objects have a constant @size. What the module returns is cleared a
 * second time. That gives the compiler one pointer for these stores and for the caller's.
 */
static __always_inline void *__sgipool_sized_alloc(struct sgipool_cache *cache, size_t size,
						   gfp_t gfp)
{
	bool clears;
	void *obj;

	if (!__sgipool_pops_inline(gfp) || size > __SGIPOOL_CLEARED_INLINE)
		return __sgipool_inline_cache_alloc(cache, gfp);
	__sgipool_might_alloc(gfp);
	preempt_disable();
	if (!__sgipool_cache_pop(cache, &obj, &clears)) {
		obj = __sgipool_from_here(__sgipool_cache_alloc_missed(cache, gfp));
		if (unlikely(!obj))
			return NULL;
		clears = __sgipool_clears(cache);
	} else if (clears || (gfp & __GFP_ZERO)) {
		__sgipool_clear_slack(obj, size);
	}
	if (clears || (gfp & __GFP_ZERO))
		__sgipool_clear_words(obj, size);
	return obj;
}

static __always_inline void *__sgipool_inline_alloc(size_t size, gfp_t gfp)
{
	unsigned long offset = __sgipool_link_offset(size);
	struct __sgipool_list __percpu *lists;
	void *obj;

	if (!__sgipool_pops_inline(gfp) || !__builtin_constant_p(size) ||
	    !__sgipool_has_class(size))
		return __sgipool_from_here(__sgipool_alloc(size, gfp));
	__sgipool_might_alloc(gfp);
	preempt_disable();
	lists = READ_ONCE(__sgipool_class_lists[__sgipool_class(size)]);
	if (__sgipool_take(raw_cpu_ptr(lists), offset, &obj)) {
		preempt_enable();
		if (want_init_on_alloc(gfp))
			__sgipool_clear_words(obj, ALIGN(size, __SGIPOOL_GRAIN));
		else
			__sgipool_erase_link(obj, offset);
	} else {
		obj = __sgipool_alloc_missed(size, gfp);
	}
	return __sgipool_from_here(obj);
}

static __always_inline void __sgipool_inline_cache_free(struct sgipool_cache *cache, void *obj)
{
	if (!__SGIPOOL_INLINE) {
		__sgipool_cache_free(cache, obj);
	} else {
		preempt_disable();
		if (__sgipool_cache_push(cache, obj))
			preempt_enable();
		else
			__sgipool_cache_free_missed(cache, obj);
	}
	__sgipool_from_here(NULL);
}

#endif /* _SGIPOOL_FAST_H */
