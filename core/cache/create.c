// SPDX-License-Identifier: GPL-2.0
/* A cache's life: checking what was asked for, giving it memory, and taking it down. */
#include "cache.h"

static_assert(offsetof(struct sgipool_cache, entry) == 0);

/* Caches that were destroyed with objects live. sgipool_registry_lock protects the list. */
static LIST_HEAD(dead_caches);

static const char *cache_check_args(const char *name, size_t size,
				    const struct sgipool_cache_args *args)
{
	if (sgipool_is_dormant())
		return "sgipool runs only from the module's init to its exit";
	if (!name || !*name)
		return "the name is empty";
	if (!size)
		return "the size is 0";
	if (size > KMALLOC_MAX_SIZE)
		return "the size is too large";
	if (args->align && !is_power_of_2(args->align))
		return "the alignment is not a power of two";
	if (args->align > KMALLOC_MAX_SIZE)
		return "the alignment is too large";
	if (args->flags & ~(SGIPOOL_GUARD | SGIPOOL_TYPESAFE_BY_RCU | SGIPOOL_RECLAIMABLE |
			    SGIPOOL_POOLED | SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE))
		return "unknown flag";
	if (args->limit && args->reserve > args->limit)
		return "the reserve is above the limit";
	if (sgipool_is_pool_only(args) && args->slab_flags)
		return "SGIPOOL_NOLOCK and SGIPOOL_RESETTABLE allow no slab_flags";
	if (sgipool_is_pool_only(args) && ALIGN(size, args->align ?: 1) > SGIPOOL_MAX_LARGE_SIZE)
		return "SGIPOOL_NOLOCK and SGIPOOL_RESETTABLE allow 4096 bytes at most";
	if ((args->flags & SGIPOOL_NOLOCK) && args->reserve >= INT_MAX)
		return "no memory for the reserve";
	return NULL;
}

/*
 * Whether @count more objects of a reserve leave others some memory. Our own allocations
 * would fail in time, but the next task's would start the OOM killer.
 */
static bool cache_can_afford(struct sgipool_cache *cache, struct sgipool_heap *heap,
			     unsigned long count)
{
	size_t each = heap ? (PAGE_SIZE << heap->layout.order) / sgipool_per_block(&heap->layout) :
			     ALIGN(cache->entry.size, cache->args.align);
	size_t pages = size_mul(count, each + sizeof(void *)) / PAGE_SIZE;

	return pages < SZ_1M / PAGE_SIZE || pages + pages / 8 < sgipool_pages_available();
}

static int cache_fill_reserve(struct sgipool_cache *cache)
{
	struct sgipool_heap *heap = cache->heaps[cache->guard ? SGIPOOL_GUARDED : SGIPOOL_PLAIN];
	const gfp_t gfp = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct sgipool_reserve *reserve = &cache->reserve;
	unsigned long size = cache->args.reserve;
	int home = sgipool_home(NUMA_NO_NODE);
	int nid = sgipool_task_has_policy(home) ? NUMA_NO_NODE : home;
	struct sgipool_batch batch = {};
	void *obj;

	if (!cache_can_afford(cache, heap, size + sgipool_stash_size(&cache->args)))
		return -ENOMEM;
	reserve->objects = kvmalloc_array(size, sizeof(*reserve->objects), gfp);
	if (!reserve->objects)
		return -ENOMEM;
	reserve->size = size;
	for (; size; size--) {
		/* Others may be taking memory too. */
		if (!batch.length && !cache_can_afford(cache, heap, size))
			return -ENOMEM;
		/* The heap is new. Its depots are empty, so we get no more than we want. */
		if (heap && !batch.length &&
		    !sgipool_get_batch(heap, gfp, nid,
				       min_t(unsigned long, size, heap->batch), &batch))
			return -ENOMEM;
		if (heap)
			obj = sgipool_batch_pop(heap, &batch);
		else
			obj = kmem_cache_alloc(cache->rack->slab, gfp);
		if (!obj)
			return -ENOMEM;
		sgipool_reserve_put(reserve, obj);
		cond_resched();
	}
	return sgipool_nolock_init(cache);
}

void sgipool_empty_reserve(struct sgipool_cache *cache)
{
	void *obj;

	while ((obj = sgipool_reserve_take(&cache->reserve))) {
		if (!cache->heaps[SGIPOOL_PLAIN])
			sgipool_slab_free(obj);
		else
			sgipool_pages_put_one(obj);
		cond_resched();
	}
}

static void cache_free_memory(struct sgipool_cache *cache)
{
	sgipool_cache_set_guard(cache, false);
	sgipool_stray_update();
	sgipool_free_heaps(cache);
	sgipool_fallbacks_exit(cache);
	kvfree(cache->reserve.objects);
	cache->reserve.objects = NULL;
}

static void cache_free(struct sgipool_cache *cache)
{
	cache_free_memory(cache);
	free_percpu(cache->cpus);
	kfree(cache);
}

static int cache_add_heaps(struct sgipool_cache *cache)
{
	if (!cache->entry.size || sgipool_slab_backing(cache))
		return 0;
	if (sgipool_add_heap(cache, false))
		return -ENOMEM;
	if (sgipool_wants_guard(cache))
		return sgipool_add_heap(cache, true);
	return 0;
}

/* @slab is the kmem_cache to adopt, or NULL. Returns NULL, or why it failed. */
static const char *cache_add_memory(struct sgipool_cache *cache, struct kmem_cache *slab)
{
	const char *fault = NULL;

	cache->cpus = alloc_percpu(struct sgipool_cache_cpu);
	if (!cache->cpus || cache_add_heaps(cache))
		return "no memory";
	/* If guard has come on since, cache_open() sees to it. */
	if (cache->heaps[SGIPOOL_GUARDED] || !cache->heaps[SGIPOOL_PLAIN])
		sgipool_cache_set_guard(cache, sgipool_wants_guard(cache));
	cache->limit.exact = !cache->heaps[SGIPOOL_PLAIN];

	if (slab) {
		cache->rack = sgipool_backing_rack(cache, slab);
		if (!cache->rack)
			return "no memory";
	} else if (sgipool_counts_slab(cache)) {
		fault = sgipool_backing_init(cache, cache->args.limit);
	} else {
		/* The front end's slab memory comes from kmalloc(). */
		sgipool_fallbacks_init(cache, GFP_KERNEL);
	}
	if (!fault && cache_fill_reserve(cache))
		fault = "no memory for the reserve";
	return fault;
}

/* A cache with no memory yet, or NULL. @parent is the front end for a class, and else NULL. */
static struct sgipool_cache *cache_new(const char *name, size_t size,
				       const struct sgipool_cache_args *args, const char *module,
				       struct sgipool_cache *parent)
{
	struct sgipool_cache *cache = kzalloc(sizeof(*cache), GFP_KERNEL);

	if (!cache)
		return NULL;
	sgipool_escape(cache->name, name);
	strscpy(cache->module, module, sizeof(cache->module));
	cache->parent = parent ?: cache;
	cache->args = *args;
	cache->args.align = max_t(unsigned int, args->align, __SGIPOOL_GRAIN);
	cache->fallbacks = &sgipool_shared_fallbacks;
	cache->entry.identity = __sgipool_identity;
	cache->entry.size = size;
	atomic_set(&cache->entry.stash_room, __SGIPOOL_NO_STASH);
	cache->rare_gfp = __GFP_DMA | __GFP_THISNODE | (args->init_once ? __GFP_ZERO : 0);
	cache->grains_size = ALIGN(size, __SGIPOOL_GRAIN);
	cache->wipe_size = args->init_once || sgipool_is_typesafe(cache) ? 0 : size;
	cache->clear_size = cache->wipe_size && want_init_on_alloc(0) ? cache->grains_size : 0;
	raw_spin_lock_init(&cache->reserve.lock);
	INIT_LIST_HEAD(&cache->starving);
	sgipool_limit_init(cache);
	sgipool_rcu_init(&cache->rcu, size);
	return cache;
}

/* Completes what cache_new() gave for @name, or frees it. Returns NULL, or why it failed. */
static const char *cache_open(struct sgipool_cache *cache, const char *name,
			      struct kmem_cache *slab)
{
	const char *fault;

	if (!cache)
		return "no memory";
	if (!slab)
		sgipool_follow_checkers(cache, name);
	fault = cache_add_memory(cache, slab);
	if (fault) {
		sgipool_nolock_exit(cache);
		sgipool_empty_reserve(cache);
		/* kmem_cache_destroy() takes that lock. An empty kmem_cache is the lesser evil. */
		sgipool_backing_exit(cache, !sgipool_may_lock_hotplug());
		cache_free(cache);
		return fault;
	}
	sgipool_register(cache);
	sgipool_warn_if_hidden(cache);
	/* A parameter may have changed since the cache got its memory. */
	scoped_guard(mutex, &sgipool_registry_lock) {
		sgipool_guard_follow(cache);
		sgipool_sample_follow(cache);
	}
	sgipool_stray_update();
	return NULL;
}

/*
 * Puts a cache in front of a drop-in client's @slab, or returns NULL. It has a heap only with
 * SGIPOOL_POOLED. Any code may allocate and free @slab's own objects, so they are not counted.
 */
struct sgipool_cache *sgipool_cache_adopt(struct kmem_cache *slab, const char *name,
					  const struct sgipool_cache_args *args, const char *module)
{
	struct sgipool_cache *cache;

	if (cache_check_args(name, kmem_cache_size(slab), args))
		return NULL;
	cache = cache_new(name, kmem_cache_size(slab), args, module, NULL);
	if (!cache)
		return NULL;
	cache->adopted = true;
	return cache_open(cache, name, slab) ? NULL : cache;
}

struct sgipool_cache *__sgipool_cache_create(const char *name, size_t size,
					     const struct sgipool_cache_args *args,
					     const char *module)
{
	static const struct sgipool_cache_args defaults;
	const char *fault = cache_check_args(name, size, args ?: &defaults);
	struct sgipool_cache *cache;
	char shown[SGIPOOL_NAME_MAX];

	might_sleep();
	if (!fault) {
		cache = cache_new(name, size, args ?: &defaults, module, NULL);
		fault = cache_open(cache, name, NULL);
		if (!fault)
			return cache;
	}
	sgipool_escape(shown, name ?: "");
	pr_err("sgipool: cannot create cache \"%s\" for %s: %s\n", shown, module, fault);
	return NULL;
}
EXPORT_SYMBOL_GPL(__sgipool_cache_create);

void sgipool_cache_shrink(struct sgipool_cache *cache)
{
	struct sgipool_heap *heap;

	if (!__sgipool_accept(cache))
		return;
	sgipool_backing_shrink(cache);
	sgipool_for_each_heap(heap, cache)
		sgipool_store_shrink(&heap->store);
}
EXPORT_SYMBOL_GPL(sgipool_cache_shrink);

/* Reports a leak. Returns whether objects may be live, and so may yet be freed to @cache. */
static bool cache_check_leaks(struct sgipool_cache *cache, enum sgipool_mistake mistake)
{
	bool forgotten = mistake == SGIPOOL_LEAK_AT_UNLOAD && !sgipool_is_front(cache);
	struct sgipool_heap *guarded = cache->heaps[SGIPOOL_GUARDED];
	struct sgipool_stats stats = sgipool_get_stats(cache);

	/* A slab object given to kfree() still counts. An empty kmem_cache has no leak. */
	if (stats.slab_live && cache->rack && !cache->used_kmalloc &&
	    sgipool_backing_shrink(cache)) {
		stats.live -= stats.slab_live;
		stats.slab_live = 0;
	}
	if ((stats.live || forgotten) &&
	    sgipool_report(mistake, cache->name, "%lu live object%s%s%s", stats.live,
			   stats.live == 1 ? "" : "s", forgotten ? ", never destroyed by " : "",
			   forgotten ? cache->module : "") && guarded)
		sgipool_holders_print(guarded->guard);
	sgipool_backing_exit(cache, stats.slab_live);
	return stats.live;
}

/* Returns whether the structure stays, so that a late free into it can be reported. */
static bool cache_destroy(struct sgipool_cache *cache, enum sgipool_mistake leak)
{
	sgipool_cache_remove_oom_handler(cache);
	sgipool_unregister(cache);
	sgipool_sample_forget(cache);
	/* Slab memory that was freed by RCU without naming its cache waits in the front end. */
	if (sgipool_get_stats(cache).slab_live)
		sgipool_rcu_flush(sgipool_front);
	sgipool_nolock_exit(cache);
	sgipool_empty_reserve(cache);
	/* A drop-in client has no pointer to the cache, so no late free can name it. */
	if (!cache_check_leaks(cache, leak) || leak == SGIPOOL_LEAK_AT_UNLOAD || cache->adopted) {
		cache_free(cache);
		return false;
	}
	cache->dead = true;
	sgipool_mode_update(cache);
	cache_free_memory(cache);
	scoped_guard(mutex, &sgipool_registry_lock)
		list_add(&cache->link, &dead_caches);
	return true;
}

/* Returns where to send later frees: a cache that reports them, and that stays. */
struct sgipool_cache *__sgipool_cache_destroy(struct sgipool_cache *cache)
{
	return cache->dead || cache_destroy(cache, SGIPOOL_LEAK) ? cache : sgipool_front;
}
EXPORT_SYMBOL_GPL(__sgipool_cache_destroy);

void sgipool_cache_destroy(struct sgipool_cache *cache)
{
	if (cache && __sgipool_accept(cache))
		__sgipool_cache_destroy(cache);
}
EXPORT_SYMBOL_GPL(sgipool_cache_destroy);

/* No client is left, so any cache but the front end's has been forgotten. */
void sgipool_caches_stop(void)
{
	struct sgipool_cache *cache, *prev;

	/* The classes go before the front end, whose mode tracing may update at any time. */
	scoped_guard(mutex, &sgipool_registry_lock)
		memset(sgipool_classes, 0, sizeof(sgipool_classes));
	list_for_each_entry_safe_reverse(cache, prev, &sgipool_registry, link)
		cache_destroy(cache, SGIPOOL_LEAK_AT_UNLOAD);
	list_for_each_entry_safe(cache, prev, &dead_caches, link)
		cache_free(cache);
	sgipool_sample_flush();
	sgipool_stray_stop();
}

/* The front end is a cache without a size, and the parent of the 16 classes. */
int sgipool_front_start(void)
{
	struct sgipool_cache_args args = {};
	char name[sizeof("class:4294967295")];
	struct sgipool_cache *cache;

	cache = cache_new(SGIPOOL_FRONT_NAME, 0, &args, KBUILD_MODNAME, NULL);
	if (cache_open(cache, SGIPOOL_FRONT_NAME, NULL))
		return -ENOMEM;
	sgipool_front = cache;
	sgipool_front_always_guarded = cache->guard;
	for (unsigned int i = 0; i < __SGIPOOL_CLASSES; i++) {
		unsigned int size = (i + 1) * __SGIPOOL_GRAIN;

		args.align = BIT(__ffs(size));
		snprintf(name, sizeof(name), "class:%u", size);
		cache = cache_new(name, size, &args, KBUILD_MODNAME, sgipool_front);
		if (cache_open(cache, name, NULL))
			return -ENOMEM;
		sgipool_classes[i] = cache;
	}
	return 0;
}
