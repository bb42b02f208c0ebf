/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation in any context, for a cache with SGIPOOL_NOLOCK. */
#ifndef _SGIPOOL_NOLOCK_H
#define _SGIPOOL_NOLOCK_H

/* These find preemption off, and turn it on. */
void *__sgipool_alloc_nolock_missed(struct sgipool_cache *cache, gfp_t gfp);
void __sgipool_free_nolock_missed(struct sgipool_cache *cache, void *obj);

/**
 * sgipool_cache_alloc_nolock() - allocate an object without taking a lock
 * @cache: A cache with %SGIPOOL_NOLOCK.
 * @gfp: 0 or %__GFP_ZERO.
 *
 * It never waits, and calls no handler. If it finds no object it fails, and a refill
 * follows in the background. Except at the limit, it succeeds while fewer of its objects
 * await sgipool_cache_free_nolock() than the cache's reserve, or than 32 if that is more.
 *
 * Context: Any, also an NMI, a probe inside an allocator, and under a raw spinlock.
 * Return: The object, or %NULL.
 */
static __always_inline __must_check void *sgipool_cache_alloc_nolock(struct sgipool_cache *cache,
								     gfp_t gfp)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;
	bool clears;
	void *obj;

	preempt_disable();
	if (!__SGIPOOL_INLINE || !__builtin_constant_p(gfp) || (gfp & ~__GFP_ZERO) ||
	    !__sgipool_is_ours(cache) ||
	    unlikely(atomic_read(&entry->stash_room) == __SGIPOOL_NO_STASH) ||
	    !__sgipool_cache_pop(cache, &obj, &clears))
		obj = __sgipool_alloc_nolock_missed(cache, gfp);
	else if (clears || gfp)
		obj = __sgipool_clear_object(cache, obj);
	return __sgipool_from_here(obj);
}

/**
 * sgipool_cache_free_nolock() - free an object without taking a lock
 * @cache: The cache that it came from, which has %SGIPOOL_NOLOCK.
 * @obj: The object, from any of the cache's calls on any CPU, or %NULL.
 *
 * It never fails. What needs a lock is finished in the background.
 *
 * Context: As sgipool_cache_alloc_nolock().
 */
static __always_inline void sgipool_cache_free_nolock(struct sgipool_cache *cache, void *obj)
{
	struct __sgipool_entry *entry = (struct __sgipool_entry *)cache;

	if (unlikely(!obj))
		return;
	preempt_disable();
	if (__SGIPOOL_INLINE && __sgipool_is_ours(cache) &&
	    likely(!atomic_read(&entry->stash_room)) && __sgipool_cache_push(cache, obj))
		preempt_enable();
	else
		__sgipool_free_nolock_missed(cache, obj);
	__sgipool_from_here(NULL);
}

#endif /* _SGIPOOL_NOLOCK_H */
