// SPDX-License-Identifier: GPL-2.0
/*
 * A cache's mode: one word that sums up all that its calls must do beyond a pop or a
 * push. A path that cannot serve the mode is pointed at a list whose gate never opens,
 * so it needs no test of its own. The slow paths use the real lists.
 */
#include "cache.h"

#define MODES_SEE_FREES	(SGIPOOL_MODE_GUARD | SGIPOOL_MODE_TRACE | SGIPOOL_MODE_WATCH)

int sgipool_bypass __read_mostly = -1;
bool sgipool_guard_all __read_mostly;
unsigned int sgipool_traced_events;
struct task_struct *sgipool_watched __read_mostly;

static DEFINE_PER_CPU(struct __sgipool_list, shut_list);
static DEFINE_PER_CPU(struct sgipool_cache_cpu, dormant_cpus);
static DEFINE_PER_CPU(struct sgipool_fallbacks, dormant_fallbacks);

/*
 * Stands in for the front end and each class while sgipool is not running, and passes all
 * on to the slab allocator. The kernel may call a host's parameter functions at those times.
 */
struct sgipool_cache sgipool_dormant = {
	.entry.identity = __sgipool_identity,
	.quick_pop = &shut_list,
	.mode = SGIPOOL_MODE_SLAB,
	.cpus = &dormant_cpus,
	.fallbacks = &dormant_fallbacks,
	.parent = &sgipool_dormant,
	.rare_gfp = __GFP_THISNODE,
	.args.align = __SGIPOOL_GRAIN,
	.name = SGIPOOL_FRONT_NAME,
};

struct sgipool_cache *sgipool_front __read_mostly = &sgipool_dormant;
struct sgipool_cache *sgipool_classes[__SGIPOOL_CLASSES] __read_mostly = {
	[0 ... __SGIPOOL_CLASSES - 1] = &sgipool_dormant
};

struct __sgipool_list __percpu *__sgipool_class_lists[__SGIPOOL_CLASSES] __read_mostly = {
	[0 ... __SGIPOOL_CLASSES - 1] = &shut_list
};
EXPORT_SYMBOL_GPL(__sgipool_class_lists);

/* No guard, trace or watch must see a free of slab memory that names no cache. */
bool sgipool_frees_are_plain __read_mostly;

const char __sgipool_layout;
EXPORT_SYMBOL_GPL(__sgipool_layout);

/* Serialises updates, so that a stale mode cannot overwrite a newer one. */
static DEFINE_RAW_SPINLOCK(mode_lock);

static unsigned long mode_of(struct sgipool_cache *cache)
{
	bool armed = atomic_long_read(&cache->countdown) ||
		     atomic_long_read(&cache->parent->countdown);

	return (cache->dead ? SGIPOOL_MODE_DEAD : 0) |
	       (cache->heaps[SGIPOOL_PLAIN] ? 0 : SGIPOOL_MODE_SLAB) |
	       (smp_load_acquire(&cache->guard) ? SGIPOOL_MODE_GUARD : 0) | /* after its heap */
	       (armed ? SGIPOOL_MODE_INJECT : 0) |
	       (READ_ONCE(sgipool_watched) ? SGIPOOL_MODE_WATCH : 0) |
	       (READ_ONCE(sgipool_traced_events) ? SGIPOOL_MODE_TRACE : 0) |
	       (atomic_read_acquire(&cache->sampler.countdown) ? SGIPOOL_MODE_SAMPLE : 0) |
	       (READ_ONCE(cache->args.limit) ? SGIPOOL_MODE_LIMIT : 0) |
	       (READ_ONCE(cache->switching) ? SGIPOOL_MODE_LIMIT | SGIPOOL_MODE_SWITCH : 0) |
	       (sgipool_reserve_is_full(&cache->reserve) ? 0 : SGIPOOL_MODE_RESERVE) |
	       (want_init_on_free() && cache->wipe_size ? SGIPOOL_MODE_WIPE : 0) |
	       (cache->args.flags & SGIPOOL_NOLOCK ? SGIPOOL_MODE_NOLOCK : 0) |
	       (cache->clear_size ? SGIPOOL_MODE_CLEAR : 0) |
	       (cache->args.reserve || READ_ONCE(cache->parent->handler) ? SGIPOOL_MODE_RESCUE : 0);
}

/* The list for a path that can serve the bits in @served. */
static struct __sgipool_list __percpu *mode_list(struct sgipool_cache *cache, unsigned long served)
{
	return cache->mode & ~served ? &shut_list : &cache->heaps[SGIPOOL_PLAIN]->cpus->list;
}

static void mode_point_owners(struct sgipool_heap *heap, struct __sgipool_list __percpu *list)
{
	int nid;

	for_each_node(nid) {
		WRITE_ONCE(heap->nodes[nid]->owner.base.list, list);
		WRITE_ONCE(heap->nodes[nid]->evacuator.base.list, list);
	}
}

static void mode_set(struct sgipool_cache *cache)
{
	/* Pairs with smp_load_acquire() in sgipool_mode(). */
	smp_store_release(&cache->mode, mode_of(cache));
	WRITE_ONCE(cache->entry.push_to, mode_list(cache, SGIPOOL_MODES_INLINE_PUSH));
	WRITE_ONCE(cache->entry.pop_from, mode_list(cache, SGIPOOL_MODES_INLINE_POP));
	/* A pool whose cache is gone deletes to the front end. */
	WRITE_ONCE(cache->entry.check_deletes,
		   !cache->entry.size || (cache->mode & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_DEAD)));
	WRITE_ONCE(cache->quick_pop, mode_list(cache, SGIPOOL_MODES_QUICK_POP));
	WRITE_ONCE(cache->quick_push, cache->mode & SGIPOOL_MODE_LIMIT ?
				      mode_list(cache, SGIPOOL_MODES_QUICK_PUSH) : &shut_list);
	if (sgipool_is_direct(cache))
		/* Pairs with READ_ONCE() in sgipool_free_direct(). */
		smp_store_release(&cache->direct, READ_ONCE(cache->rack));
	else
		WRITE_ONCE(cache->direct, NULL);
	if (cache->heaps[SGIPOOL_PLAIN])
		mode_point_owners(cache->heaps[SGIPOOL_PLAIN], cache->entry.push_to);
	if (cache->parent != cache)
		WRITE_ONCE(__sgipool_class_lists[__sgipool_class(cache->entry.size)],
			   cache->entry.pop_from);
	if (!cache->entry.size)
		WRITE_ONCE(sgipool_frees_are_plain, !(cache->mode & MODES_SEE_FREES));
}

/*
 * The mode's only writer. Call it after changing anything that mode_of() reads.
 * The classes share the front end's handler and its countdown, so they follow it.
 */
void sgipool_mode_update(struct sgipool_cache *cache)
{
	scoped_guard(raw_spinlock_irqsave, &mode_lock)
		mode_set(cache);
	for (int i = 0; cache == sgipool_front && i < __SGIPOOL_CLASSES && sgipool_classes[i]; i++)
		scoped_guard(raw_spinlock_irqsave, &mode_lock)
			mode_set(sgipool_classes[i]);
}

/* Frees to a new heap are slow until a mode update opens it, which a guarded one never is. */
void sgipool_mode_add_heap(struct sgipool_cache *cache, struct sgipool_heap *heap)
{
	mode_point_owners(heap, &shut_list);
	/* Pairs with READ_ONCE() in sgipool_for_each_heap(). */
	smp_store_release(&cache->heaps[heap->guard ? SGIPOOL_GUARDED : SGIPOOL_PLAIN], heap);
}

static void mode_point_front(struct sgipool_cache *cache)
{
	sgipool_front = cache;
	for (int i = 0; i < __SGIPOOL_CLASSES; i++) {
		sgipool_classes[i] = cache;
		__sgipool_class_lists[i] = &shut_list;
	}
}

/* No client may call from here until the front end has started. */
void sgipool_mode_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		__sgipool_shut(&per_cpu_ptr(&shut_list, cpu)->gate);
	mode_point_front(NULL);
}

void sgipool_mode_stop(void)
{
	mode_point_front(&sgipool_dormant);
}
