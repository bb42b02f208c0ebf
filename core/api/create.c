// SPDX-License-Identifier: GPL-2.0
/* A cache's life: checking what was asked for, giving it memory, and taking it down. */
#include "../path/handler.h"
#include "../path/limit.h"
#include "../path/nolock.h"
#include "../path/rcu.h"
#include "../path/reserve.h"
#include "api.h"

static_assert(offsetof(struct sgipool_cache, entry) == 0);

/* Caches that were destroyed with objects live. sgipool_registry_lock protects the list. */
static LIST_HEAD(dead_caches);

static const char *cache_check_args(const char *name, size_t size,
				    const struct sgipool_cache_args *args)
{
	if (!sgipool_is_running())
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
			    SGIPOOL_SLAB | SGIPOOL_NOLOCK | SGIPOOL_RESETTABLE))
		return "unknown flag";
	if (args->limit && args->reserve > args->limit)
		return "the reserve is above the limit";
	if (sgipool_is_pool_only(args) && args->slab_flags)
		return "SGIPOOL_NOLOCK and SGIPOOL_RESETTABLE allow no slab_flags";
	if (sgipool_is_pool_only(args) && (args->flags & SGIPOOL_SLAB))
		return "SGIPOOL_NOLOCK and SGIPOOL_RESETTABLE exclude SGIPOOL_SLAB";
	if (sgipool_is_pool_only(args) &&
	    max_t(size_t, size, args->align) > SGIPOOL_MAX_POOLED_SIZE)
		return "SGIPOOL_NOLOCK and SGIPOOL_RESETTABLE allow 4096 bytes at most";
	return NULL;
}

/* All that a cache needs only while it can have objects. */
static void cache_free_memory(struct sgipool_cache *cache)
{
	sgipool_cache_set_guard(cache, false);
	sgipool_stray_update();
	for (int i = 0; i < SGIPOOL_NR_HEAPS && cache->heaps[i]; i++) {
		struct sgipool_guard *guard = sgipool_guard_of(cache->heaps[i]);

		sgipool_heap_destroy(cache->heaps[i]);
		sgipool_guard_destroy(guard);
	}
	memset(cache->heaps, 0, sizeof(cache->heaps));
	sgipool_reserve_exit(cache);
	sgipool_fallbacks_exit(cache);
}

static void cache_free(struct sgipool_cache *cache)
{
	cache_free_memory(cache);
	sgipool_limit_exit(cache);
	sgipool_handler_exit(cache);
	sgipool_rcu_exit(cache);
	sgipool_sample_exit(cache);
	free_percpu(cache->counts);
	kfree(cache);
}

/* If guard comes on meanwhile, cache_open() sees to it. */
static int cache_add_heaps(struct sgipool_cache *cache)
{
	bool pooled = cache->entry.size && !sgipool_slab_backing(cache);
	bool guarded = sgipool_wants_guard(cache);

	if (pooled) {
		struct sgipool_layout layout = sgipool_plain_layout(cache);

		if (sgipool_add_heap(cache, &layout, NULL))
			return -ENOMEM;
		if (guarded && sgipool_add_guarded_heap(cache))
			return -ENOMEM;
	}
	sgipool_mode_set(cache, SGIPOOL_MODE_SLAB, !pooled);
	sgipool_cache_set_guard(cache, guarded);
	return 0;
}

/* @slab is the kmem_cache to adopt, or NULL. Returns NULL, or why it failed. */
static const char *cache_add_slab(struct sgipool_cache *cache, struct kmem_cache *slab)
{
	if (cache->backing.counted)
		return sgipool_backing_init(cache, cache->args.limit || cache->args.reserve);
	/* The front end's slab memory comes from kmalloc(). */
	if (!slab) {
		sgipool_fallbacks_init(cache, GFP_KERNEL);
		return NULL;
	}
	cache->backing.rack = sgipool_backing_rack(cache, slab);
	if (!cache->backing.rack)
		return "no memory";
	return NULL;
}

/* The same for all that a cache needs. */
static const char *cache_add_parts(struct sgipool_cache *cache, struct kmem_cache *slab)
{
	const char *fault;

	cache->counts = alloc_percpu(struct sgipool_counts);
	if (!cache->counts || sgipool_handler_init(cache) || sgipool_rcu_init(cache) ||
	    sgipool_sample_init(cache) || cache_add_heaps(cache))
		return "no memory";
	sgipool_limit_init(cache);
	fault = cache_add_slab(cache, slab);
	if (fault)
		return fault;
	if (sgipool_reserve_init(cache) || sgipool_nolock_init(cache))
		return "no memory for the reserve";
	return NULL;
}

/* A cache with no memory yet, or NULL. */
static struct sgipool_cache *cache_new(const char *name, size_t size,
				       const struct sgipool_cache_args *args, const char *module)
{
	struct sgipool_cache *cache = kzalloc(sizeof(*cache), GFP_KERNEL);

	if (!cache)
		return NULL;
	sgipool_escape(cache->name, name);
	strscpy(cache->module, module, sizeof(cache->module));
	cache->parent = cache;
	cache->args = *args;
	cache->args.align = max_t(unsigned int, args->align, __SGIPOOL_GRAIN);
	cache->backing.fallbacks = &sgipool_shared_fallbacks;
	cache->entry.identity = __sgipool_identity;
	cache->entry.size = size;
	atomic_set(&cache->entry.stash_room, __SGIPOOL_NO_STASH);
	cache->mode = SGIPOOL_MODE_SLAB;
	cache->grains_size = ALIGN(size, __SGIPOOL_GRAIN);
	cache->entry.clears = !sgipool_keeps_state(cache) && want_init_on_alloc(0);
	if (cache->entry.clears)
		cache->clear_size = cache->grains_size;
	if (!sgipool_keeps_state(cache) && want_init_on_free())
		cache->wipe_size = cache->grains_size;
	return cache;
}

/* Completes what cache_new() gave for @name, or frees it. Returns NULL, or why it failed. */
static const char *cache_open(struct sgipool_cache *cache, const char *name,
			      struct kmem_cache *slab)
{
	const char *fault;

	if (!slab)
		sgipool_follow_checkers(cache, name);
	fault = cache_add_parts(cache, slab);
	if (fault) {
		sgipool_nolock_exit(cache);
		sgipool_reserve_empty(cache);
		/* kmem_cache_destroy() takes that lock. An empty kmem_cache is the lesser evil. */
		sgipool_backing_exit(cache, !sgipool_may_lock_hotplug());
		cache_free(cache);
		return fault;
	}
	/* Under the lock, so that a switch for all caches cannot miss this one. */
	scoped_guard(mutex, &sgipool_registry_lock) {
		sgipool_register(cache);
		sgipool_trace_follow(cache);
		sgipool_watch_follow(cache);
		sgipool_guard_follow(cache);
		sgipool_sample_follow(cache);
	}
	sgipool_stray_update();
	sgipool_warn_if_hidden(cache);
	return NULL;
}

/*
 * Puts a cache in front of a drop-in client's @slab, or returns NULL. It has a heap unless it has
 * SGIPOOL_SLAB. Any code may allocate and free @slab's own objects, so they are not counted.
 */
struct sgipool_cache *sgipool_cache_adopt(struct kmem_cache *slab, const char *name,
					  const struct sgipool_cache_args *args, const char *module)
{
	struct sgipool_cache *cache;

	if (cache_check_args(name, kmem_cache_size(slab), args))
		return NULL;
	cache = cache_new(name, kmem_cache_size(slab), args, module);
	if (!cache)
		return NULL;
	cache->backing.adopted = true;
	if (cache_open(cache, name, slab))
		return NULL;
	return cache;
}

/* Returns NULL, or why it failed. */
static const char *cache_create(struct sgipool_cache **cache, const char *name, size_t size,
				const struct sgipool_cache_args *args, const char *module)
{
	const char *fault = cache_check_args(name, size, args);

	if (fault)
		return fault;
	*cache = cache_new(name, size, args, module);
	if (!*cache)
		return "no memory";
	(*cache)->backing.counted = true;
	return cache_open(*cache, name, NULL);
}

void sgipool_log_failed_create(const char *escaped_name, const char *module, const char *fault)
{
	pr_err("sgipool: cannot create cache \"%s\" for %s: %s\n", escaped_name, module, fault);
}

struct sgipool_cache *__sgipool_cache_create(const char *name, size_t size,
					     const struct sgipool_cache_args *args,
					     const char *module)
{
	static const struct sgipool_cache_args defaults;
	char shown[SGIPOOL_NAME_MAX] = "";
	struct sgipool_cache *cache;
	const char *fault;

	might_sleep();
	if (!args)
		args = &defaults;
	fault = cache_create(&cache, name, size, args, module);
	if (!fault)
		return cache;
	if (name)
		sgipool_escape(shown, name);
	sgipool_log_failed_create(shown, module, fault);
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

static void cache_report_leak(struct sgipool_cache *cache, enum sgipool_mistake mistake,
			      unsigned long live)
{
	const char *plural = live == 1 ? "" : "s";
	bool told = false;

	if (mistake == SGIPOOL_LEAK_AT_UNLOAD && !sgipool_is_front(cache))
		told = sgipool_report(mistake, cache->name,
				      "%lu live object%s, never destroyed by %s", live, plural,
				      cache->module);
	else if (live)
		told = sgipool_report(mistake, cache->name, "%lu live object%s", live, plural);
	if (told && cache->heaps[SGIPOOL_GUARDED])
		sgipool_holders_print(sgipool_guard_of(cache->heaps[SGIPOOL_GUARDED]));
}

/* Reports a leak. Returns whether objects may be live, and so may yet be freed to @cache. */
static bool cache_check_leaks(struct sgipool_cache *cache, enum sgipool_mistake mistake)
{
	struct sgipool_stats stats = sgipool_get_stats(cache);

	/* A slab object that other code has freed still counts. An empty kmem_cache has no leak. */
	if (stats.live > stats.pool_live && cache->backing.counted && cache->backing.rack &&
	    !cache->backing.used_kmalloc && sgipool_backing_runs_empty(cache))
		stats.live = stats.pool_live;
	/* A free of foreign memory may have been counted, and must not hide a leak. */
	stats.live = max(stats.live, stats.pool_live);
	cache_report_leak(cache, mistake, stats.live);
	sgipool_backing_exit(cache, stats.live > stats.pool_live);
	return stats.live;
}

/* Returns whether the structure stays, so that a late free into it can be reported. */
static bool cache_destroy(struct sgipool_cache *cache, enum sgipool_mistake leak)
{
	sgipool_cache_remove_oom_handler(cache);
	sgipool_rcu_hurry(cache);
	sgipool_unregister(cache);
	sgipool_sample_forget(cache);
	/* Slab memory that was freed by RCU without naming its cache waits in the front end. */
	if (cache->backing.counted && sgipool_live(cache))
		sgipool_rcu_flush(sgipool_front);
	sgipool_nolock_exit(cache);
	sgipool_reserve_empty(cache);
	/* A drop-in client has no pointer to the cache, so no late free can name it. */
	if (!cache_check_leaks(cache, leak) || leak == SGIPOOL_LEAK_AT_UNLOAD ||
	    cache->backing.adopted) {
		cache_free(cache);
		return false;
	}
	sgipool_mode_set(cache, SGIPOOL_MODE_DEAD, true);
	cache_free_memory(cache);
	scoped_guard(mutex, &sgipool_registry_lock)
		list_add(&cache->link, &dead_caches);
	return true;
}

/* Returns where to send later frees: a cache that reports them, and that stays. */
struct sgipool_cache *__sgipool_cache_destroy(struct sgipool_cache *cache)
{
	if ((sgipool_mode(cache) & SGIPOOL_MODE_DEAD) || cache_destroy(cache, SGIPOOL_LEAK))
		return cache;
	return sgipool_front;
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

	cache = cache_new(SGIPOOL_FRONT_NAME, 0, &args, KBUILD_MODNAME);
	if (!cache || cache_open(cache, SGIPOOL_FRONT_NAME, NULL))
		return -ENOMEM;
	sgipool_front = cache;
	sgipool_front_always_guarded = sgipool_mode(cache) & SGIPOOL_MODE_GUARD;
	for (unsigned int i = 0; i < __SGIPOOL_CLASSES; i++) {
		unsigned int size = (i + 1) * __SGIPOOL_GRAIN;

		args.align = BIT(__ffs(size));
		snprintf(name, sizeof(name), "class:%u", size);
		cache = cache_new(name, size, &args, KBUILD_MODNAME);
		if (!cache)
			return -ENOMEM;
		cache->parent = sgipool_front;
		if (cache_open(cache, name, NULL))
			return -ENOMEM;
		sgipool_classes[i] = cache;
	}
	return 0;
}
