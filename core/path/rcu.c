// SPDX-License-Identifier: GPL-2.0
/* Queueing a free for a round, and the destructor that the round will run. */
#include "../cache/slab.h"
#include "../debug/debug.h"
#include "handler.h"
#include "rcu.h"

/*
 * A CPU reports its bytes in steps of this size, so that most frees touch no shared word. The list
 * that completes a step has all of it, which on average gives each cache its own part.
 */
#define REPORT_BYTES	SZ_32K

static DEFINE_PER_CPU(unsigned long, unreported);

static noinline void rcu_begin_list(struct sgipool_cache *cache, struct sgipool_rcu_cpu *cpu)
{
	sgipool_cache_get(cache);
	atomic_long_inc(&sgipool_rcu_lists);
	sgipool_rounds_add(cpu);
}

/* Returns false, and changes nothing, if @link heads this CPU's list already. */
static __always_inline bool rcu_enqueue(struct sgipool_cache *cache, struct sgipool_rcu_link *link,
					unsigned long flags, unsigned long word)
{
	struct sgipool_rcu_cpu __percpu *cpus = cache->rcu->cpus;
	struct sgipool_rcu_cpu *cpu = raw_cpu_ptr(cpus);
	struct sgipool_rcu_link *first = READ_ONCE(cpu->list);
	unsigned long bytes = READ_ONCE(*raw_cpu_ptr(&unreported));

	/* As an RCU reader, we outlast neither the object nor its cache. */
	lockdep_assert_preemption_disabled();
	if (unlikely(first == link))
		return false;
	__sgipool_count(cpus->queued, 1);
	/* An interrupt's bytes may get lost here, which only makes the backlog seem smaller. */
	bytes += READ_ONCE(cache->rcu->object_size);
	WRITE_ONCE(*raw_cpu_ptr(&unreported), bytes);
	if (unlikely(bytes >= REPORT_BYTES)) {
		WRITE_ONCE(*raw_cpu_ptr(&unreported), 0);
		sgipool_rounds_report(cpu, bytes);
	}
	if (!(flags & SGIPOOL_RCU_ONE_WORD))
		link->obj = word;
	do {
		link->next = (unsigned long)first | flags;
	} while (!try_cmpxchg(&cpu->list, &first, link));
	if (!first)
		rcu_begin_list(cache, cpu);
	return true;
}

/* The cache whose list a pool object waits on, or NULL after a report. */
static struct sgipool_cache *rcu_check_pool(struct sgipool_cache *named, const void *obj,
					    unsigned long *flags, unsigned long caller)
{
	struct sgipool_heap *heap = sgipool_heap_of(obj);

	if (heap->quarantine) {
		if (!sgipool_guard_defer(obj, caller))
			return NULL;
		*flags |= SGIPOOL_RCU_GUARDED;
	}
	/* Its own cache's destroy must wait for it, and no other. */
	if (named == sgipool_front || (sgipool_mode(named) & SGIPOOL_MODE_DEAD))
		return heap->cache;
	return named;
}

/* The same for slab memory. */
static struct sgipool_cache *rcu_check_slab(struct sgipool_cache *named, const void *obj,
					    unsigned long *flags, unsigned long caller)
{
	struct sgipool_cache *cache = named;

	if (!sgipool_is_running()) {
		pr_err("sgipool: cannot free by RCU before the module's init or after its exit; leaked\n");
		return NULL;
	}
	if (named == sgipool_front)
		cache = sgipool_slab_owner(obj);
	if (!cache) {
		cache = sgipool_front;
		WRITE_ONCE(cache->rcu->object_size, max_t(size_t, ksize(obj), 1));
	}
	/* The slab allocator's checks cannot see this free until it is over. */
	if ((sgipool_mode(cache) & SGIPOOL_MODE_GUARD) && sgipool_free_may_allocate() &&
	    sgipool_ledger_add(&sgipool_deferred, obj, 0, caller, SGIPOOL_GFP_IN_FREE))
		*flags |= SGIPOOL_RCU_GUARDED;
	return cache;
}

/* The checks come first, since linking @head writes to the object. */
static noinline void rcu_defer_checked(struct sgipool_cache *named, unsigned long word, void *head,
				       unsigned long flags, unsigned long caller)
{
	const void *obj = (void *)(word & ~SGIPOOL_RCU_DESTRUCT);
	unsigned long mode = sgipool_mode(named);
	struct sgipool_cache *cache = NULL;
	enum sgipool_memory memory;

	/* A guarded page that is leaving its heap stays as it is meanwhile. */
	guard(rcu)();
	if (mode & SGIPOOL_MODE_TRACE)
		sgipool_trace_free(named, obj, caller, true);
	if ((mode & SGIPOOL_MODE_GUARD) && !sgipool_check_single(named, obj))
		return;
	memory = sgipool_identify_for(named, obj);
	if (memory == SGIPOOL_IN_POOL)
		cache = rcu_check_pool(named, obj, &flags, caller);
	else if (memory == SGIPOOL_IN_SLAB)
		cache = rcu_check_slab(named, obj, &flags, caller);
	if (!cache)
		return;
	sgipool_handler_note_rcu();
	guard(preempt)();
	if (!rcu_enqueue(cache, head, flags, word))
		sgipool_report_double_free(cache->name, obj);
}

/* An unguarded pool object needs no checks, unless a handler is running. */
static __always_inline bool rcu_defer_quickly(struct sgipool_cache *named, const void *obj,
					      unsigned long word, void *head, unsigned long flags)
{
	struct sgipool_heap *heap;

	guard(preempt)();
	if (!__sgipool_may_be_pooled(obj) || !sgipool_is_pool_page(__sgipool_page(obj)))
		return false;
	heap = sgipool_heap_of(obj);
	return (heap->cache == named || named == sgipool_front) && !heap->quarantine &&
	       !(READ_ONCE(named->mode) & (SGIPOOL_MODE_GUARD | SGIPOOL_MODE_TRACE)) &&
	       !sgipool_handlers_are_running() && rcu_enqueue(heap->cache, head, flags, word);
}

void __sgipool_free_rcu(struct sgipool_cache *cache, const void *obj, struct rcu_head *head,
			bool destruct)
{
	unsigned long word = (unsigned long)obj;

	if (!cache)
		cache = sgipool_front;
	if (destruct)
		word |= SGIPOOL_RCU_DESTRUCT;
	if (__sgipool_accept(cache) && unlikely(!rcu_defer_quickly(cache, obj, word, head, 0)))
		rcu_defer_checked(cache, word, head, 0, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__sgipool_free_rcu);

void sgipool_free_rcu_for(const void *p, struct rcu_head *head, unsigned long caller)
{
	rcu_defer_checked(sgipool_front, (unsigned long)p, head, 0, caller);
}

/* For a pool object that can spare only the one @word. */
void sgipool_free_rcu_word(const void *obj, void *word, unsigned long caller)
{
	if (unlikely(!rcu_defer_quickly(sgipool_front, obj, 0, word, SGIPOOL_RCU_ONE_WORD)))
		rcu_defer_checked(sgipool_front, (unsigned long)obj, word, SGIPOOL_RCU_ONE_WORD,
				  caller);
}

void __sgipool_set_dtor(struct sgipool_cache *cache, void (*dtor)(void *obj))
{
	WRITE_ONCE(cache->rcu->dtor, dtor);
}
EXPORT_SYMBOL_GPL(__sgipool_set_dtor);

/* Returns whether any cache has its destructor in @module. */
static bool rcu_find_dtors(struct module *module, bool forget)
{
	struct sgipool_cache *cache;
	bool found = false;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		if (!within_module((unsigned long)READ_ONCE(cache->rcu->dtor), module))
			continue;
		found = true;
		if (forget)
			__sgipool_set_dtor(cache, NULL);
	}
	return found;
}

/* A module that leaves its cache behind must not leave calls to its destructor too. */
void sgipool_rcu_forget(struct module *module)
{
	if (!rcu_find_dtors(module, false))
		return;
	sgipool_rcu_barrier();
	/* Those destructors may have queued more, and some of that may be running. */
	rcu_find_dtors(module, true);
	sgipool_rcu_barrier();
}

/* If this fails, sgipool_rcu_exit() must follow all the same. */
int sgipool_rcu_init(struct sgipool_cache *cache)
{
	struct sgipool_rcu *rcu = kzalloc(sizeof(*rcu), GFP_KERNEL);
	int cpu;

	if (!rcu)
		return -ENOMEM;
	cache->rcu = rcu;
	rcu->object_size = max(cache->entry.size, 1U);
	INIT_LIST_HEAD(&rcu->running);
	rcu->cpus = alloc_percpu(struct sgipool_rcu_cpu);
	if (!rcu->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(rcu->cpus, cpu)->job.cache = cache;
	return 0;
}

void sgipool_rcu_exit(struct sgipool_cache *cache)
{
	if (cache->rcu)
		free_percpu(cache->rcu->cpus);
	kfree(cache->rcu);
}
