// SPDX-License-Identifier: GPL-2.0
/*
 * A cache's mode: one word that sums up all that its calls must do beyond a pop or a
 * push. While it is not 0, the inline paths are pointed at a list whose gate never
 * opens, so they need no test of their own. The slow paths use the real lists.
 */
#include "cache.h"

int sgipool_bypass __read_mostly = -1;
bool sgipool_guard_all __read_mostly;
struct task_struct *sgipool_watched __read_mostly;
struct sgipool_cache *sgipool_front __read_mostly;
struct sgipool_cache *sgipool_classes[__SGIPOOL_CLASSES] __read_mostly;

struct __sgipool_list __percpu *__sgipool_class_lists[__SGIPOOL_CLASSES] __read_mostly;
EXPORT_SYMBOL_GPL(__sgipool_class_lists);

const char __sgipool_layout;
EXPORT_SYMBOL_GPL(__sgipool_layout);

static DEFINE_PER_CPU(struct __sgipool_list, shut_list);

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
	       (cache->args.limit ? SGIPOOL_MODE_LIMIT : 0) |
	       (cache->args.reserve ? SGIPOOL_MODE_RESERVE : 0) |
	       (want_init_on_free() && cache->entry.wipe ? SGIPOOL_MODE_WIPE : 0);
}

static void mode_point_owners(struct sgipool_heap *heap, struct __sgipool_list __percpu *list)
{
	int nid;

	for_each_node(nid) {
		WRITE_ONCE(heap->nodes[nid]->owner.base.list, list);
		WRITE_ONCE(heap->nodes[nid]->evacuator.base.list, list);
	}
}

/* The mode's only writer. Call it after changing anything that mode_of() reads. */
void sgipool_mode_update(struct sgipool_cache *cache)
{
	struct sgipool_heap *plain = cache->heaps[SGIPOOL_PLAIN];
	struct __sgipool_list __percpu *list;
	unsigned long mode;

	scoped_guard(raw_spinlock_irqsave, &mode_lock) {
		mode = mode_of(cache);
		list = mode ? &shut_list : &plain->cpus->list;
		/* Pairs with smp_load_acquire() in sgipool_mode(). */
		smp_store_release(&cache->mode, mode);
		WRITE_ONCE(cache->entry.list, list);
		if (plain)
			mode_point_owners(plain, list);
		if (cache->parent != cache)
			WRITE_ONCE(__sgipool_class_lists[__sgipool_class(cache->entry.size)], list);
	}
}

/* Frees to a new heap are slow until a mode update opens it, which a guarded one never is. */
void sgipool_mode_add_heap(struct sgipool_cache *cache, struct sgipool_heap *heap)
{
	mode_point_owners(heap, &shut_list);
	/* Pairs with READ_ONCE() in sgipool_for_each_heap(). */
	smp_store_release(&cache->heaps[heap->guard ? SGIPOOL_GUARDED : SGIPOOL_PLAIN], heap);
}

void sgipool_mode_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		__sgipool_shut(per_cpu_ptr(&shut_list, cpu));
}
