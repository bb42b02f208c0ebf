// SPDX-License-Identifier: GPL-2.0
/*
 * The kmem_caches behind a cache, for what pool pages cannot provide. A cache that is never
 * pooled has one from the start. So does a type-safe one, since kmalloc() is not. So does one with
 * a limit or a reserve, since only a kmem_cache says whose a freed slab object is. Any other
 * gets one when it is first asked for memory that pool pages cannot be, such as charged memory,
 * which kmalloc() would round up at the cgroup's cost. Until then, it uses kmalloc().
 *
 * An adopted cache is the other way round: a drop-in client created the kmem_cache, and owns it.
 */
#include <linux/ctype.h>

#include "registry.h"
#include "slab.h"

/* Why a cache can have no heap, as debugfs shows it, or NULL. */
const char *sgipool_slab_backing(const struct sgipool_cache *cache)
{
	if (sgipool_is_pool_only(&cache->args))
		return NULL;
	if (sgipool_bypass)
		return "slab:bypass";
	if (cache->backing.adopted && (cache->args.flags & SGIPOOL_SLAB)) {
		if (cache->backing.rack && cache->backing.rack->capacity)
			return "slab:magazine";
		return "slab:passed";
	}
	if ((cache->args.flags & SGIPOOL_SLAB) || cache->args.slab_flags)
		return "slab:flags";
	if (ALIGN(cache->entry.size, cache->args.align) > SGIPOOL_MAX_POOLED_SIZE)
		return "slab:size";
	return NULL;
}

/* The rack after @prev, or with NULL the first. The two racks may be one. */
struct sgipool_rack *sgipool_next_rack(const struct sgipool_cache *cache,
				       const struct sgipool_rack *prev)
{
	struct sgipool_rack *dma_rack = READ_ONCE(cache->backing.dma_rack);

	if (!prev)
		return READ_ONCE(cache->backing.rack);
	if (prev == dma_rack)
		return NULL;
	return dma_rack;
}

/* A pooled cache has slab memory only for requests that a magazine could not serve either. */
struct sgipool_rack *sgipool_backing_rack(struct sgipool_cache *cache, struct kmem_cache *slab)
{
	struct sgipool_rack_args args = {
		.cache = cache,
		.name = cache->name,
		.counted = cache->backing.counted,
		.has_ctor = cache->args.init_once,
		.pooled = cache->heaps[SGIPOOL_PLAIN],
	};

	sgipool_fallbacks_init(cache, GFP_KERNEL);
	return sgipool_rack_create(slab, &args);
}

/* The name for a cache's own kmem_cache. It gets a number if another has that name. */
void sgipool_backing_name(const struct sgipool_cache *cache, char *name, size_t size)
{
	snprintf(name, size, "sgipool-%.40s", cache->name);
	for (char *c = name; *c; c++)
		if (!isalnum(*c) && *c != '-')
			*c = '_';
}

static struct sgipool_rack *backing_create(struct sgipool_cache *cache, slab_flags_t flags)
{
	unsigned int size = max_t(unsigned int, cache->entry.size, sizeof(void *));
	struct sgipool_slab_name *name __free(sgipool_slab_name) = NULL;
	struct sgipool_rack *rack;
	struct kmem_cache *slab;
	char wanted[64];

	sgipool_backing_name(cache, wanted, sizeof(wanted));
	if (flags & SLAB_CACHE_DMA)
		strlcat(wanted, "-dma", sizeof(wanted));
	name = sgipool_slab_name_get(wanted);
	if (!name)
		return NULL;
	if (cache->args.flags & SGIPOOL_RECLAIMABLE)
		flags |= SLAB_RECLAIM_ACCOUNT;
	flags |= sgipool_slab_no_merge();
	/* Hardened usercopy accepts all of a pool object, so it must accept all of these. */
	slab = kmem_cache_create_usercopy(name->text, size, cache->args.align, flags, 0, size,
					  cache->args.init_once);
	if (!slab)
		return NULL;
	rack = sgipool_backing_rack(cache, slab);
	if (!rack && sgipool_may_lock_hotplug())
		kmem_cache_destroy(slab);
	return rack;
}

static void backing_destroy(struct sgipool_rack *rack)
{
	struct kmem_cache *slab = rack->slab;

	sgipool_rack_destroy(rack);
	kmem_cache_destroy(slab);
}

/* Sets *@rack, unless another task has done so meanwhile. Returns whether it is set. */
static bool backing_add(struct sgipool_cache *cache, struct sgipool_rack **rack, slab_flags_t flags)
{
	struct sgipool_rack *new;

	if (READ_ONCE(*rack))
		return true;
	new = backing_create(cache, flags);
	/* The exchange publishes the rack. It pairs with READ_ONCE() in those who use it. */
	if (new && cmpxchg(rack, NULL, new))
		backing_destroy(new);
	return new;
}

static void backing_work(struct work_struct *work)
{
	struct sgipool_cache *cache = container_of(work, struct sgipool_cache, backing.work);

	/* If it fails, kmalloc() will do. */
	backing_add(cache, &cache->backing.rack, 0);
	sgipool_cache_put(cache);
}

/* Has a pooled cache's kmem_cache created in the background, once. For any context. */
void sgipool_backing_order(struct sgipool_cache *cache)
{
	if (atomic_read(&cache->backing.ordered) || atomic_xchg(&cache->backing.ordered, 1))
		return;
	INIT_WORK(&cache->backing.work, backing_work);
	sgipool_cache_queue_work(cache, sgipool_wq, &cache->backing.work);
}

static bool backing_accepts(slab_flags_t flags)
{
	struct kmem_cache *probe = kmem_cache_create("sgipool-probe", 64, 0, flags, NULL);

	kmem_cache_destroy(probe);
	return probe;
}

/* The slab allocator does not say why it refused a cache, so find out by trying others. */
static const char *backing_refusal(struct sgipool_cache *cache)
{
	if (!sgipool_may_lock_hotplug())
		return "the slab allocator refuses it";
	if (!backing_accepts(0))
		return "no memory";
	if (cache->args.slab_flags && !backing_accepts(cache->args.slab_flags))
		return "the slab allocator refuses its flags";
	/* Only so near the largest size can a link or a red zone be too much. */
	if (ALIGN(cache->entry.size, cache->args.align) + cache->args.align > KMALLOC_MAX_SIZE / 2)
		return "the size is too large for the slab allocator";
	return "no memory";
}

static slab_flags_t backing_flags(struct sgipool_cache *cache)
{
	/* KASAN checks more than the slab allocator does, and under UML it trips over that. */
	bool guard = (sgipool_mode(cache) & SGIPOOL_MODE_GUARD) && !IS_ENABLED(CONFIG_KASAN) &&
		     !cache->backing.checked_anyway;
	slab_flags_t flags = cache->args.slab_flags;

	if (sgipool_is_typesafe(cache))
		flags |= SLAB_TYPESAFE_BY_RCU;
	/* The slab allocator takes the hotplug lock for a cache that asks for checks. */
	if (guard && !sgipool_may_lock_hotplug()) {
		pr_info("sgipool: %s: guard cannot check the slab objects of a cache that is created during CPU hotplug\n",
			cache->name);
		return flags;
	}
	if (guard)
		flags |= SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_STORE_USER;
	/* The slab allocator's poison would override these two. */
	if (guard && !want_init_on_alloc(0) && !want_init_on_free())
		flags |= SLAB_POISON;
	return flags;
}

/*
 * Gives a cache the kmem_caches that it cannot do without, for a limit or a reserve if @strict.
 * Returns NULL, or why that failed.
 */
const char *sgipool_backing_init(struct sgipool_cache *cache, bool strict)
{
	bool for_all = strict || sgipool_is_typesafe(cache) || cache->backing.debugged ||
		       (cache->args.flags & SGIPOOL_SLAB);
	slab_flags_t flags;

	if (sgipool_is_pool_only(&cache->args) || (cache->heaps[SGIPOOL_PLAIN] && !for_all))
		return NULL;
	flags = backing_flags(cache);
	if (!backing_add(cache, &cache->backing.rack, flags))
		return backing_refusal(cache);
	if (flags & SLAB_CACHE_DMA)
		WRITE_ONCE(cache->backing.dma_rack, cache->backing.rack);
	/* Other caches take DMA memory from kmalloc(). */
	if (for_all && !backing_add(cache, &cache->backing.dma_rack, flags | SLAB_CACHE_DMA))
		return backing_refusal(cache);
	return NULL;
}

/* Returns whether the kmem_caches are sure to be empty. Only SLUB_DEBUG counts full slabs. */
bool sgipool_backing_shrink(struct sgipool_cache *cache)
{
	struct sgipool_rack *rack;
	int in_use = 0;

	sgipool_for_each_rack(rack, cache) {
		sgipool_rack_shrink(rack);
		in_use |= kmem_cache_shrink(rack->slab);
	}
	return !in_use && IS_ENABLED(CONFIG_SLUB_DEBUG);
}

/* The same, once the frees are over that other code has left to kfree_rcu(). */
bool sgipool_backing_runs_empty(struct sgipool_cache *cache)
{
	if (sgipool_backing_shrink(cache))
		return true;
	/* Each destroy waits for those, and not every kernel exports a call for that alone. */
	if (SGIPOOL_SLAB_AWAITS_KFREE_RCU)
		backing_accepts(0);
	sgipool_racks_barrier();
	return sgipool_backing_shrink(cache);
}

/* The kmem_caches stay if they are a client's, or have @leaked objects that may be in use. */
void sgipool_backing_exit(struct sgipool_cache *cache, bool leaked)
{
	struct sgipool_rack *rack;

	sgipool_for_each_rack(rack, cache) {
		if (leaked || cache->backing.adopted)
			sgipool_rack_destroy(rack);
		else
			backing_destroy(rack);
	}
	cache->backing.rack = NULL;
	cache->backing.dma_rack = NULL;
}
