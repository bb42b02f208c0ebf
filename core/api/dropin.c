// SPDX-License-Identifier: GPL-2.0
/*
 * The slab allocator's interface, on top of sgipool's. sgipool_dropin.h binds a
 * client's calls to these functions, so each has the prototype of its namesake.
 *
 * A client holds sgipool caches and the kernel's own under one type, struct
 * kmem_cache *. Ours have the lowest bit set. Memory is told apart by its page.
 */
#include <linux/rcupdate.h>
#include <linux/vmalloc.h>

#include "api.h"
#include "../../include/dropin.h"

__SGIPOOL_DROPIN_PROTOTYPES;

#define OURS	1UL

/* A cache with only these flags is pooled. None is ever merged. */
#define POOLED_FLAGS	(SLAB_HWCACHE_ALIGN | SLAB_PANIC | SLAB_RECLAIM_ACCOUNT | \
			 SGIPOOL_SLAB_HARMLESS)

/* Declares, exports and begins a function that clients know by another name. */
#define REPLACEMENT(type, name, ...)		\
	type __sgipool_##name(__VA_ARGS__);	\
	EXPORT_SYMBOL_GPL(__sgipool_##name);	\
	type __sgipool_##name(__VA_ARGS__)

static bool is_ours(const struct kmem_cache *handle)
{
	return likely((unsigned long)handle & OURS);
}

static struct sgipool_cache *cache_of(struct kmem_cache *handle)
{
	return (void *)handle - OURS;
}

/* The alignment that the slab allocator would give. It takes any number as @align. */
static unsigned int slab_alignment(unsigned int size, unsigned int align, slab_flags_t flags)
{
	align = max(align & -align, arch_slab_minalign());
	if (size && (flags & SLAB_HWCACHE_ALIGN))
		align = max_t(unsigned int, align,
			      roundup_pow_of_two(min_t(unsigned int, size, cache_line_size())));
	return align;
}

void *__sgipool_create_usercopy(const char *name, unsigned int size, unsigned int align,
				unsigned int raw_flags, unsigned int useroffset,
				unsigned int usersize, void (*ctor)(void *), bool pooled,
				const char *module)
{
	slab_flags_t flags = (__force slab_flags_t)raw_flags;
	struct sgipool_cache_args args = {
		.align = slab_alignment(size, align, flags),
		.flags = pooled ? SGIPOOL_POOLED : 0,
		.init_once = ctor,
	};
	struct sgipool_window window = { .offset = useroffset, .size = usersize };
	struct sgipool_cache *cache;

	if (flags & SLAB_TYPESAFE_BY_RCU)
		args.flags |= SGIPOOL_TYPESAFE_BY_RCU;
	if (flags & SLAB_RECLAIM_ACCOUNT)
		args.flags |= SGIPOOL_RECLAIMABLE;
	if (flags & ~(POOLED_FLAGS | SLAB_TYPESAFE_BY_RCU))
		args.slab_flags = flags;
	cache = sgipool_create_windowed(name, size, &args, window, module);
	if (cache) {
		cache->unseen_frees = true;
		return (void *)cache + OURS;
	}
	if (flags & SLAB_PANIC)
		panic("sgipool: cannot create a cache that %s cannot do without\n", module);
	return NULL;
}
EXPORT_SYMBOL_GPL(__sgipool_create_usercopy);

#ifdef SGIPOOL_HAVE_KMEM_CACHE_ARGS
/* The other members place the link and size sheaves. */
void *__sgipool_create_args(const char *name, unsigned int size, void *raw_args,
			    unsigned int flags, bool pooled, const char *module)
{
	struct kmem_cache_args *args = raw_args;

	return __sgipool_create_usercopy(name, size, args->align, flags, args->useroffset,
					 args->usersize, args->ctor, pooled, module);
}
#else
/* Every client refers to this, but only one that declares the call itself can reach it. */
void *__sgipool_create_args(const char *name, unsigned int size, void *raw_args,
			    unsigned int flags, bool pooled, const char *module)
{
	pr_err("sgipool: cannot create a cache for %s: this kernel has no kmem_cache_args\n",
	       module);
	return NULL;
}
#endif
EXPORT_SYMBOL_GPL(__sgipool_create_args);

REPLACEMENT(void, kfree, const void *p)
{
	sgipool_quick_free_any(p, 0, false, 0);
}

REPLACEMENT(void, kmem_cache_destroy, struct kmem_cache *handle)
{
	if (is_ours(handle))
		sgipool_cache_destroy(cache_of(handle));
	else
		kmem_cache_destroy(handle);
}

REPLACEMENT(int, kmem_cache_shrink, struct kmem_cache *handle)
{
	if (!is_ours(handle))
		return kmem_cache_shrink(handle);
	sgipool_cache_shrink(cache_of(handle));
	return sgipool_cache_live(cache_of(handle)) != 0;
}

REPLACEMENT(unsigned int, kmem_cache_size, struct kmem_cache *handle)
{
	return is_ours(handle) ? sgipool_cache_size(cache_of(handle)) : kmem_cache_size(handle);
}

REPLACEMENT(void *, kmem_cache_alloc, struct kmem_cache *handle, gfp_t gfp)
{
	if (!is_ours(handle))
		return kmem_cache_alloc(handle, gfp);
	return sgipool_quick_alloc(cache_of(handle), gfp, NUMA_NO_NODE, 0, false);
}

REPLACEMENT(void *, kmem_cache_alloc_node, struct kmem_cache *handle, gfp_t gfp, int nid)
{
	if (!is_ours(handle))
		return kmem_cache_alloc_node(handle, gfp, nid);
	return sgipool_quick_alloc(cache_of(handle), gfp, nid, 0, false);
}

/* A charged object needs its cgroup to have a list in @lru. The charge itself makes that. */
REPLACEMENT(void *, kmem_cache_alloc_lru, struct kmem_cache *handle, struct list_lru *lru,
	    gfp_t gfp)
{
	struct sgipool_cache *cache = cache_of(handle);
	struct sgipool_request req;
	struct kmem_cache *slab;
	void *obj;

	if (!is_ours(handle))
		return kmem_cache_alloc_lru(handle, lru, gfp);
	if (!(gfp & __GFP_ACCOUNT) && !(sgipool_mode(cache) & SGIPOOL_MODE_SLAB))
		return sgipool_quick_alloc(cache, gfp, NUMA_NO_NODE, 0, false);
	slab = sgipool_direct_slab(cache, gfp);
	if (slab)
		return sgipool_passed_on(cache, kmem_cache_alloc_lru(slab, lru, gfp),
					 sgipool_reason_for(gfp));
	req = SGIPOOL_REQUEST(cache, cache->entry.size, gfp);
	req.lru = lru;
	obj = sgipool_alloc_request(&req);
	sgipool_request_end(&req);
	return obj;
}

REPLACEMENT(sgipool_bulk_result_t, kmem_cache_alloc_bulk, struct kmem_cache *handle, gfp_t gfp,
	    size_t n, void **objs)
{
	if (!is_ours(handle))
		return kmem_cache_alloc_bulk(handle, gfp, n, objs);
	return sgipool_alloc_bulk_for(cache_of(handle), gfp, n, objs, _RET_IP_) ? n : 0;
}

REPLACEMENT(void, kmem_cache_free, struct kmem_cache *handle, void *obj)
{
	if (is_ours(handle))
		sgipool_quick_free(cache_of(handle), obj, 0);
	else
		kmem_cache_free(handle, obj);
}

/* kfree_bulk() comes here with no cache. */
REPLACEMENT(void, kmem_cache_free_bulk, struct kmem_cache *handle, size_t n, void **objs)
{
	if (is_ours(handle))
		sgipool_free_bulk_for(cache_of(handle), n, objs, _RET_IP_);
	else if (handle)
		kmem_cache_free_bulk(handle, n, objs);
	else
		while (n--)
			sgipool_free_for(objs[n], _RET_IP_);
}

REPLACEMENT(void *, mempool_alloc_slab, gfp_t gfp, void *handle)
{
	return __sgipool_kmem_cache_alloc(handle, gfp);
}

REPLACEMENT(void, mempool_free_slab, void *obj, void *handle)
{
	__sgipool_kmem_cache_free(handle, obj);
}

REPLACEMENT(void, mempool_kfree, void *p, void *size)
{
	sgipool_free_for(p, _RET_IP_);
}

void *__sgipool_kmalloc(size_t size, gfp_t gfp, int nid)
{
	return sgipool_quick_alloc_size(size, gfp, nid);
}
EXPORT_SYMBOL_GPL(__sgipool_kmalloc);

void *__sgipool_kmalloc_slab(size_t size, gfp_t gfp, int nid)
{
	return kmalloc_node_track_caller(size, gfp, nid);
}
EXPORT_SYMBOL_GPL(__sgipool_kmalloc_slab);

REPLACEMENT(void, kfree_const, const void *p)
{
	if (sgipool_owns(p))
		sgipool_free_for(p, _RET_IP_);
	else
		kfree_const(p);
}

static __always_inline void dropin_kvfree(const void *p)
{
	if (is_vmalloc_addr(p))
		vfree(p);
	else
		sgipool_free_for(p, _RET_IP_);
}

REPLACEMENT(void, kvfree, const void *p)
{
	dropin_kvfree(p);
}

/* For memory that the kernel's own function is about to free. It may have been traced as ours. */
static __always_inline void dropin_trace_free(const void *p, bool rcu)
{
	if (unlikely(READ_ONCE(sgipool_traced_events)))
		sgipool_trace_free(sgipool_front, p, _RET_IP_, rcu);
}

REPLACEMENT(void, mempool_kvfree, void *p, void *size)
{
	dropin_kvfree(p);
}

REPLACEMENT(void, kvfree_atomic, const void *p)
{
	if (SGIPOOL_HAVE_KVFREE_ATOMIC && !sgipool_owns(p))
		kvfree_atomic(p);
	else
		sgipool_free_for(p, _RET_IP_);
}

static __always_inline void dropin_free_sensitive(const void *p, size_t size)
{
	/* Wiping what is free already would break the list that it is on. */
	if (sgipool_owns(p) && !__sgipool_may_destruct(sgipool_front, p))
		return;
	if (!ZERO_OR_NULL_PTR(p))
		memzero_explicit((void *)p, size);
	dropin_kvfree(p);
}

REPLACEMENT(void, kvfree_sensitive, const void *p, size_t size)
{
	dropin_free_sensitive(p, size);
}

REPLACEMENT(void, kfree_sensitive, const void *p)
{
	if (sgipool_identify(p) == SGIPOOL_POOL) {
		dropin_free_sensitive(p, sgipool_usable_size(p));
	} else if (sgipool_owns(p)) {
		sgipool_free_for(p, _RET_IP_);
	} else {
		dropin_trace_free(p, false);
		kfree_sensitive(p);
	}
}

/*
 * Frees after a grace period what the kernel must not: a pool object, and any slab
 * object where kmem_cache_destroy() would not wait for it. @p is the object, or on
 * older kernels the offset of @head in it. There may be no @head.
 */
static __always_inline bool dropin_free_rcu(void *head, void *p)
{
	bool pooled;

	if (head && (unsigned long)p < SZ_4K)
		p = head - (unsigned long)p;
	pooled = (__sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p))) ||
		 sgipool_owns(p);
	if (!pooled && (SGIPOOL_SLAB_AWAITS_KFREE_RCU || sgipool_is_dormant() ||
			sgipool_identify(p) != SGIPOOL_SLAB)) {
		dropin_trace_free(p, true);
		return false;
	}

	if (!head) {
		synchronize_rcu();
		sgipool_free_for(p, _RET_IP_);
	} else if (pooled) {
		sgipool_free_rcu_word(p, head, _RET_IP_);
	} else {
		sgipool_free_rcu_for(p, head, _RET_IP_);
	}
	return true;
}

REPLACEMENT(void, kvfree_call_rcu, void *head, void *p)
{
	if (!dropin_free_rcu(head, p))
		kvfree_call_rcu(head, p);
}

/* Tiny RCU takes an offset in place of @func to mean kvfree(). */
REPLACEMENT(void, call_rcu, struct rcu_head *head, rcu_callback_t func)
{
	if ((unsigned long)func >= SZ_4K || !dropin_free_rcu(head, func))
		call_rcu(head, func);
}

/* A pool object's contents move to @to, which the slab allocator or vmalloc gave. */
static __always_inline void *dropin_move(void *to, const void *p, size_t size)
{
	if (sgipool_identify_for(sgipool_front, p) != SGIPOOL_POOL) {
		kvfree(to);
		return NULL;
	}
	return sgipool_move(to, p, min(size, sgipool_usable_size(p)), _RET_IP_);
}

void *__sgipool_krealloc(const void *p, size_t size, gfp_t gfp)
{
	struct sgipool_request req = SGIPOOL_REQUEST(sgipool_front, size, gfp);
	void *resized;

	if (sgipool_owns(p))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	req.old = p;
	resized = krealloc(p, size, gfp);
	if (!size)
		dropin_trace_free(p, false);
	else if (resized && unlikely(READ_ONCE(sgipool_traced_events)))
		sgipool_trace_alloc(&req, resized);
	return resized;
}
EXPORT_SYMBOL_GPL(__sgipool_krealloc);

#ifdef krealloc_node_align
/* The front end takes no alignment, and resizes on the caller's node. */
static bool is_plain(size_t size, unsigned long align, int nid)
{
	return !size || (align <= __SGIPOOL_GRAIN && nid == NUMA_NO_NODE);
}

REPLACEMENT(void *, krealloc_node_align, const void *p, SGIPOOL_SIZE_PARAMS(size),
	    unsigned long align, gfp_t gfp, int nid)
{
	if (!sgipool_owns(p))
		return krealloc_node_align(p, size, align, gfp, nid);
	if (is_plain(size, align, nid))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(krealloc_node_align(NULL, size, align, gfp, nid), p, size);
}

REPLACEMENT(void *, kvrealloc, const void *p, SGIPOOL_SIZE_PARAMS(size), unsigned long align,
	    gfp_t gfp, int nid)
{
	if (!sgipool_owns(p))
		return kvrealloc_node_align(p, size, align, gfp, nid);
	if (size <= PAGE_SIZE && is_plain(size, align, nid))
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(kvmalloc_node_align(size, align, gfp, nid), p, size);
}
#else
/* The caller passes (p, old, size, gfp) or, on newer kernels, (p, size, gfp) and no more. */
REPLACEMENT(void *, kvrealloc, const void *p, size_t second, size_t third, gfp_t fourth)
{
	size_t size = SGIPOOL_KVREALLOC_IS_OLD ? third : second;
	gfp_t gfp = SGIPOOL_KVREALLOC_IS_OLD ? fourth : (__force gfp_t)third;

	if (!sgipool_owns(p))
		return sgipool_kvrealloc(p, second, size, gfp);
	if (size <= PAGE_SIZE)
		return sgipool_realloc_for(p, size, gfp, _RET_IP_);
	return dropin_move(kvmalloc(size, gfp), p, size);
}
#endif
