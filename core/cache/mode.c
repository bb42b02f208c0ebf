// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a mode. The inline paths never read it. Where they cannot serve it, they are pointed
 * at a list whose gate never opens, so that they need no test for any feature.
 */
#include "live.h"
#include "slab.h"

int sgipool_bypass __read_mostly = -1;
bool sgipool_frees_are_plain __read_mostly;

static DEFINE_PER_CPU(struct __sgipool_list, shut_list);
static DEFINE_PER_CPU(struct sgipool_counts, stopped_counts);
static DEFINE_PER_CPU(struct sgipool_fallbacks, stopped_fallbacks);

/* It passes all on to the slab allocator. The kernel may call a host's parameter functions. */
struct sgipool_cache sgipool_stopped = {
	.entry.identity = __sgipool_identity,
	.entry.pop_from = &shut_list,
	.mode = SGIPOOL_MODE_SLAB,
	.counts = &stopped_counts,
	.parent = &sgipool_stopped,
	.args.align = __SGIPOOL_GRAIN,
	.backing.fallbacks = &stopped_fallbacks,
	.name = SGIPOOL_FRONT_NAME,
};

struct sgipool_cache *sgipool_front __read_mostly = &sgipool_stopped;
struct sgipool_cache *sgipool_classes[__SGIPOOL_CLASSES] __read_mostly = {
	[0 ... __SGIPOOL_CLASSES - 1] = &sgipool_stopped
};

struct __sgipool_list __percpu *__sgipool_class_lists[__SGIPOOL_CLASSES] __read_mostly = {
	[0 ... __SGIPOOL_CLASSES - 1] = &shut_list
};
EXPORT_SYMBOL_GPL(__sgipool_class_lists);

const char __sgipool_layout;
EXPORT_SYMBOL_GPL(__sgipool_layout);

/* Protects each cache's mode, and the lists that its inline paths are pointed at. */
static DEFINE_RAW_SPINLOCK(mode_lock);

static void mode_point_owners(struct sgipool_heap *heap, struct __sgipool_list __percpu *list)
{
	int nid;

	for_each_node(nid) {
		WRITE_ONCE(heap->nodes[nid]->owner.base.list, list);
		WRITE_ONCE(heap->nodes[nid]->evacuator.base.list, list);
	}
}

/* For a new heap. A change of mode opens a plain one, and nothing opens a guarded one. */
void sgipool_mode_close_heap(struct sgipool_heap *heap)
{
	mode_point_owners(heap, &shut_list);
}

static void mode_store(struct sgipool_cache *cache, unsigned long bits, bool on)
{
	struct __sgipool_list __percpu *pop_from = &shut_list, *push_to = &shut_list;
	unsigned long mode = cache->mode & ~bits;

	lockdep_assert_held(&mode_lock);
	if (on)
		mode |= bits;
	/* Inline code neither charges nor wipes. */
	if (sgipool_mode_may_pop(mode) && !(mode & SGIPOOL_MODE_LIMIT))
		pop_from = cache->lists;
	if (sgipool_mode_may_push(mode) && !(mode & SGIPOOL_MODE_LIMIT) && !cache->wipe_size)
		push_to = cache->lists;

	smp_store_release(&cache->mode, mode); /* pairs with sgipool_mode() */
	WRITE_ONCE(cache->entry.pop_from, pop_from);
	WRITE_ONCE(cache->entry.push_to, push_to);
	/* A typed pool whose cache is gone deletes to the front end. */
	WRITE_ONCE(cache->entry.check_deletes,
		   !cache->entry.size || (mode & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_DEAD)));
	if (cache->heaps[SGIPOOL_PLAIN])
		mode_point_owners(cache->heaps[SGIPOOL_PLAIN], push_to);
	if (cache->parent != cache)
		WRITE_ONCE(__sgipool_class_lists[__sgipool_class(cache->entry.size)], pop_from);
	if (!cache->entry.size)
		WRITE_ONCE(sgipool_frees_are_plain, !(mode & (SGIPOOL_MODE_GUARD |
							      SGIPOOL_MODE_TRACE |
							      SGIPOOL_MODE_WATCH)));
}

/* For @bits whose feature serialises its own changes. */
void sgipool_mode_set(struct sgipool_cache *cache, unsigned long bits, bool on)
{
	scoped_guard(raw_spinlock_irqsave, &mode_lock)
		mode_store(cache, bits, on);
}

/*
 * Makes @bit say whether a condition @holds, which is asked under the lock so that a stale answer
 * cannot overwrite a newer one. With the front end, each of its classes is asked too.
 */
void sgipool_mode_follow(struct sgipool_cache *cache, unsigned long bit,
			 bool (*holds)(struct sgipool_cache *cache))
{
	scoped_guard(raw_spinlock_irqsave, &mode_lock)
		mode_store(cache, bit, holds(cache));
	if (cache != sgipool_front)
		return;
	for (int i = 0; i < __SGIPOOL_CLASSES && sgipool_classes[i]; i++)
		scoped_guard(raw_spinlock_irqsave, &mode_lock)
			mode_store(sgipool_classes[i], bit, holds(sgipool_classes[i]));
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
	mode_point_front(&sgipool_stopped);
}
