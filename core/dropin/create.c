// SPDX-License-Identifier: GPL-2.0
/*
 * A drop-in client's caches. Each is a real kmem_cache, made with the client's own arguments,
 * which a cache of ours then adopts. If that fails, the client simply has the kmem_cache.
 *
 * Only a cache that cannot be merged is adopted, since a merge can make its objects larger.
 *
 * Code that was built without the header may destroy it. So we hold a second reference, and
 * such a destroy only drops the first. The kmem_cache thus outlives its magazines, and no other
 * can take its address while its rack is listed. We finish the destroy later: see dropin_reap().
 */
#include "dropin.h"

/* A cache with only these flags can be pooled. */
#define POOLED_FLAGS	(SLAB_HWCACHE_ALIGN | SLAB_PANIC | SLAB_RECLAIM_ACCOUNT | \
			 SLAB_TYPESAFE_BY_RCU | SGIPOOL_SLAB_HARMLESS)

/* What a client asked for. */
struct order {
	const char *name;
	const char *module;
	unsigned int size;
	unsigned int align;
	slab_flags_t flags;
	void (*ctor)(void *obj);
	bool has_window;		/* for usercopy, which only the slab allocator checks */
	bool pooled;			/* SGIPOOL_DROPIN_ALL_CACHES */
};

static void dropin_reap(struct work_struct *work);
static DECLARE_WORK(reaper, dropin_reap);

/* Ends the adoption, and returns the kmem_cache. Our reference is still in it. */
static struct kmem_cache *dropin_disown(struct sgipool_cache *cache)
{
	struct kmem_cache *slab = cache->backing.rack->slab;

	sgipool_cache_destroy(cache);
	return slab;
}

/* An adopted cache: any, or only one whose client's reference is gone. */
static struct sgipool_cache *dropin_find(bool only_abandoned)
{
	struct sgipool_cache *cache;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link)
		if (cache->backing.adopted &&
		    (!only_abandoned || sgipool_slab_references(cache->backing.rack->slab) == 1))
			return cache;
	return NULL;
}

/* Finishes the destroys that other code began. It runs when a cache comes, or a module goes. */
static void dropin_reap(struct work_struct *work)
{
	struct sgipool_cache *cache;

	while (sgipool_slab_layout.known && (cache = dropin_find(true)))
		kmem_cache_destroy(dropin_disown(cache));
}

void sgipool_dropin_reap(void)
{
	queue_work(sgipool_wq, &reaper);
	flush_work(&reaper);
}

/* A kmem_cache may outlive its creator, and then lives on without us. */
void sgipool_dropin_stop(void)
{
	struct sgipool_cache *cache;

	cancel_work_sync(&reaper);
	while ((cache = dropin_find(false))) {
		struct kmem_cache *slab = dropin_disown(cache);

		if (sgipool_slab_layout.known)
			kmem_cache_destroy(slab);
	}
}

/* The name for a cache that we mean to adopt, or NULL if we do not. */
static struct sgipool_slab_name *dropin_name(const char *name)
{
	if (!name || !sgipool_is_running())
		return NULL;
	return sgipool_slab_name_get(name);
}

/* The alignment that the slab allocator gives. It takes any number as @align. */
static unsigned int dropin_alignment(const struct order *order)
{
	unsigned int align = max(order->align & -order->align, arch_slab_minalign());
	unsigned int line = min_t(unsigned int, order->size, cache_line_size());

	if (line && (order->flags & SLAB_HWCACHE_ALIGN))
		return max_t(unsigned int, align, roundup_pow_of_two(line));
	return align;
}

static bool dropin_can_pool(const struct order *order, struct kmem_cache *slab)
{
	return sgipool_slab_layout.known && !sgipool_slab_is_debugged(slab) &&
	       !order->has_window && !(order->flags & ~POOLED_FLAGS) &&
	       ALIGN(order->size, dropin_alignment(order)) <= SGIPOOL_MAX_POOLED_SIZE;
}

/* Takes the new @slab, which may be NULL, and returns it. */
static struct kmem_cache *dropin_adopt(struct kmem_cache *slab, const struct order *order)
{
	struct sgipool_cache_args args = { .init_once = order->ctor, .flags = SGIPOOL_SLAB };

	if (!slab)
		return NULL;
	if (order->pooled && dropin_can_pool(order, slab)) {
		args.align = dropin_alignment(order);
		args.flags = SGIPOOL_POOLED;
		if (order->flags & SLAB_TYPESAFE_BY_RCU)
			args.flags |= SGIPOOL_TYPESAFE_BY_RCU;
		if (order->flags & SLAB_RECLAIM_ACCOUNT)
			args.flags |= SGIPOOL_RECLAIMABLE;
	}
	if (!sgipool_slab_layout.known) {
		/* It only gets its rows in debugfs. Its rack passes everything on. */
		sgipool_cache_adopt(slab, order->name, &args, order->module);
		return slab;
	}
	if (!sgipool_slab_is_unmerged(slab))
		return slab;
	sgipool_slab_set_references(slab, 2);
	if (!sgipool_cache_adopt(slab, order->name, &args, order->module))
		sgipool_slab_set_references(slab, 1);
	queue_work(sgipool_wq, &reaper);
	return slab;
}

void *__sgipool_create_usercopy(const char *name, unsigned int size, unsigned int align,
				unsigned int raw_flags, unsigned int useroffset,
				unsigned int usersize, void (*ctor)(void *), bool pooled,
				const char *module)
{
	slab_flags_t flags = (__force slab_flags_t)raw_flags;
	struct order order = {
		.name = name, .module = module, .size = size, .align = align, .flags = flags,
		.ctor = ctor, .has_window = usersize, .pooled = pooled,
	};
	struct sgipool_slab_name *unique __free(sgipool_slab_name) = dropin_name(name);

	if (!unique)
		return kmem_cache_create_usercopy(name, size, align, flags, useroffset, usersize,
						  ctor);
	flags |= sgipool_slab_no_merge();
	return dropin_adopt(kmem_cache_create_usercopy(unique->text, size, align, flags, useroffset,
						       usersize, ctor), &order);
}
EXPORT_SYMBOL_GPL(__sgipool_create_usercopy);

#ifdef SGIPOOL_HAVE_KMEM_CACHE_ARGS
void *__sgipool_create_args(const char *name, unsigned int size, void *raw_args,
			    unsigned int raw_flags, bool pooled, const char *module)
{
	slab_flags_t flags = (__force slab_flags_t)raw_flags;
	struct kmem_cache_args *args = raw_args;
	struct order order = {
		.name = name, .module = module, .size = size, .align = args->align, .flags = flags,
		.ctor = args->ctor, .has_window = args->usersize, .pooled = pooled,
	};
	struct sgipool_slab_name *unique __free(sgipool_slab_name) = dropin_name(name);

	if (!unique)
		return kmem_cache_create(name, size, args, flags);
	flags |= sgipool_slab_no_merge();
	return dropin_adopt(kmem_cache_create(unique->text, size, args, flags), &order);
}
#else
/* Every client refers to this, but only one that declares the call itself can reach it. */
void *__sgipool_create_args(const char *name, unsigned int size, void *raw_args,
			    unsigned int raw_flags, bool pooled, const char *module)
{
	pr_err("sgipool: cannot create a cache for %s: this kernel has no kmem_cache_args\n",
	       module);
	return NULL;
}
#endif
EXPORT_SYMBOL_GPL(__sgipool_create_args);

/* The cache that has adopted @slab, or NULL. */
static struct sgipool_cache *dropin_adopter(struct kmem_cache *slab)
{
	struct sgipool_rack *rack;

	guard(preempt)();
	rack = sgipool_rack_find(slab);
	if (!rack->cache || !rack->cache->backing.adopted)
		return NULL;
	return rack->cache;
}

/* A leak of slab objects is for the slab allocator to report, as it is without the header. */
REPLACEMENT(void, kmem_cache_destroy, struct kmem_cache *slab)
{
	struct sgipool_cache *cache = dropin_adopter(slab);

	if (cache) {
		dropin_disown(cache);
		if (sgipool_slab_layout.known)
			sgipool_slab_set_references(slab, 1);
	}
	kmem_cache_destroy(slab);
}

REPLACEMENT(int, kmem_cache_shrink, struct kmem_cache *slab)
{
	struct sgipool_cache *cache = dropin_adopter(slab);

	if (cache)
		sgipool_cache_shrink(cache);
	return kmem_cache_shrink(slab) || (cache && sgipool_cache_live(cache));
}
