/* SPDX-License-Identifier: GPL-2.0 */
/* The quick paths of a rack: finding it, and a pop or a push of this CPU's loaded magazine. */
#ifndef _SGIPOOL_SLAB_QUICK_H
#define _SGIPOOL_SLAB_QUICK_H

#include <linux/debug_locks.h>
#include <linux/kfence.h>
#include <linux/tracepoint-defs.h>

#include "../heap/clear.h"
#include "slab.h"

DECLARE_TRACEPOINT(kmalloc);
DECLARE_TRACEPOINT(kfree);
DECLARE_TRACEPOINT(kmem_cache_alloc);
DECLARE_TRACEPOINT(kmem_cache_free);

static __always_inline struct sgipool_rack **sgipool_rack_bucket(const struct kmem_cache *slab)
{
	return &sgipool_racks[hash_32((unsigned long)slab, SGIPOOL_RACK_BITS)];
}

/*
 * Needs preemption off. The rack stays for as long as the caller may use @slab. For a cache
 * without one this gives sgipool_no_rack, which passes everything on.
 */
static __always_inline struct sgipool_rack *sgipool_rack_find(const struct kmem_cache *slab)
{
	struct sgipool_rack *rack = READ_ONCE(*sgipool_rack_bucket(slab));

	lockdep_assert_preemption_disabled();
	/* These loads depend on each other, which pairs with the release in rack_link(). */
	while (unlikely(rack->slab != slab)) {
		if (rack == &sgipool_no_rack)
			break;
		rack = READ_ONCE(rack->next);
	}
	return rack;
}

/* Whether any address lies in a slab. If so, gives that slab's first *@page. */
static __always_inline bool sgipool_in_slab(const void *p, struct page **page)
{
	struct folio *folio;

	if (!__sgipool_may_be_pooled(p))
		return false;
	/* In a pool page this reads a list's link, which may be changing, and is never odd. */
	folio = data_race(page_folio(__sgipool_page(p)));
	*page = &folio->page;
	return likely(folio_test_slab(folio));
}

/* The cache of the slab that begins with @page. While the layout is unknown, it is no cache. */
static __always_inline struct kmem_cache *sgipool_slab_cache(const struct page *page)
{
	/* An offset of 0 gives the page's flags, which others may change. */
	return data_race(*(struct kmem_cache **)((void *)page + sgipool_slab_layout.cache));
}

/*
 * What a CPU's gate must hold for its magazines to take @obj, which lies in the slab that begins
 * with @page. That is the sgipool_rack_gate() of the slab's node, unless the slab allocator must
 * see the free: the object may be charged to a cgroup or to an allocation tag, or it came from
 * the emergency reserves, or KFENCE guards it. One comparison thus asks all of that.
 */
static __always_inline unsigned long sgipool_gate_for(struct page *page, const void *obj)
{
	if (!SGIPOOL_KFENCE_HAS_EXTENSIONS && is_kfence_address(obj))
		return ULONG_MAX;
	return sgipool_slab_node_and_reserve(page) | sgipool_slab_extensions(page) | __SGIPOOL_OPEN;
}

static __always_inline bool sgipool_may_keep(struct page *page, const void *obj, int nid)
{
	return sgipool_gate_for(page, obj) == sgipool_rack_gate(nid);
}

/* Whether a tool must see an allocation: by kmalloc() if it has a @size, and else from a cache. */
static __always_inline bool sgipool_alloc_is_watched(size_t size)
{
	if (sgipool_call_is_tagged() && !sgipool_magazines_are_forced)
		return true;
	if (size)
		return tracepoint_enabled(kmalloc);
	return tracepoint_enabled(kmem_cache_alloc);
}

/* Clears what @gfp and init_on_alloc ask for. On 32 bits an object may end in half a grain. */
static __always_inline void *sgipool_rack_clear(struct sgipool_rack *rack, gfp_t gfp, void *obj)
{
	size_t bytes = rack->clear_size;

	if (gfp & __GFP_ZERO)
		bytes = rack->size;
	if (sizeof(long) < __SGIPOOL_GRAIN && bytes % __SGIPOOL_GRAIN)
		return memset(obj, 0, bytes);
	return sgipool_clear(obj, bytes);
}

/* The slab allocator has cleared a fresh object already, if init_on_alloc asks for that. */
static __always_inline void *sgipool_rack_clear_fresh(struct sgipool_rack *rack, gfp_t gfp,
						      void *obj)
{
	if (rack->clear_size)
		return obj;
	return sgipool_rack_clear(rack, gfp, obj);
}

/* Needs the gate, and an object. */
static __always_inline void *sgipool_rack_unload(struct sgipool_rack_cpu *cpu)
{
	cpu->allocs++;
	return cpu->loaded->slots[cpu->length--];
}

/* Needs preemption off. Declines the object that was pushed last, which is a double free. */
static __always_inline bool sgipool_rack_push(struct sgipool_rack *rack, struct page *page,
					      void *obj)
{
	struct sgipool_rack_cpu *cpu = raw_cpu_ptr(rack->cpus);
	unsigned long gate = sgipool_gate_for(page, obj), length;

	if (IS_ENABLED(CONFIG_LOCKDEP) && rack->capacity)
		debug_check_no_locks_freed(obj, rack->size);
	if (!__sgipool_enter_for(&cpu->gate, gate))
		return false;
	length = cpu->length;
	if (unlikely(cpu->length >= cpu->limit || cpu->loaded->slots[length] == obj)) {
		__sgipool_open(&cpu->gate, gate);
		return false;
	}
	cpu->loaded->slots[length + 1] = obj;
	cpu->length++;
	__sgipool_open(&cpu->gate, gate);
	return true;
}

/* The slab allocator's own call. Where it is a tail call, tools see the client as its caller. */
static __always_inline void *sgipool_slab_call(struct kmem_cache *slab, gfp_t gfp, int nid,
					       size_t size)
{
	sgipool_check_preemptible();
	if (size && nid == NUMA_NO_NODE)
		return sgipool_kmalloc_from(slab, gfp, size);
	if (size)
		return sgipool_kmalloc_node_from(slab, gfp, nid, size);
	if (nid == NUMA_NO_NODE)
		return sgipool_noprof(kmem_cache_alloc)(slab, gfp);
	return sgipool_noprof(kmem_cache_alloc_node)(slab, gfp, nid);
}

/* The next function, once it is known that a magazine may serve the call. */
static __always_inline void *sgipool_rack_pop_pinned(struct sgipool_rack *rack,
						     struct kmem_cache *slab, gfp_t gfp, int nid,
						     size_t size)
{
	struct sgipool_rack_cpu *cpu = raw_cpu_ptr(rack->cpus);
	unsigned long gate;
	void *obj;

	if ((nid != NUMA_NO_NODE && nid != cpu->nid) || !__sgipool_enter(&cpu->gate, &gate))
		goto missed;

	if (likely(cpu->length > cpu->fresh)) {
		if (!IS_ENABLED(CONFIG_KFENCE) || likely(--cpu->until_kfence >= 0)) {
			obj = sgipool_rack_unload(cpu);
			__sgipool_open(&cpu->gate, gate);
			preempt_enable();
			return sgipool_rack_clear(rack, gfp, obj);
		}
	} else if (cpu->length) {
		cpu->fresh--;
		obj = sgipool_rack_unload(cpu);
		__sgipool_open(&cpu->gate, gate);
		preempt_enable();
		return sgipool_rack_clear_fresh(rack, gfp, obj);
	}
	__sgipool_open(&cpu->gate, gate);
missed:
	preempt_enable();
	return sgipool_rack_alloc_missed(slab, gfp, nid, size, rack);
}

/*
 * An allocation from @slab, whose rack is @rack: as kmalloc() of @size bytes or, with a @size of
 * 0, as kmem_cache_alloc(). Finds preemption off, and turns it on.
 */
static __always_inline void *sgipool_rack_alloc_pinned(struct sgipool_rack *rack,
						       struct kmem_cache *slab, gfp_t gfp, int nid,
						       size_t size)
{
	if (unlikely(gfp & rack->passed_gfp) || sgipool_alloc_is_watched(size)) {
		__sgipool_count(rack->cpus->passed_on, 1);
		preempt_enable();
		return sgipool_slab_call(slab, gfp, nid, size);
	}
	return sgipool_rack_pop_pinned(rack, slab, gfp, nid, size);
}

/* A kmem_cache_alloc() for a caller that has the rack. */
static __always_inline void *sgipool_rack_alloc(struct sgipool_rack *rack, gfp_t gfp, int nid)
{
	__sgipool_might_alloc(gfp);
	preempt_disable();
	return sgipool_rack_alloc_pinned(rack, rack->slab, gfp, nid, 0);
}

/* The rack that serves a kmalloc() in a @partition, or NULL. */
static __always_inline struct sgipool_rack *sgipool_kmalloc_rack(size_t size, gfp_t gfp,
								 unsigned int partition)
{
	if (unlikely(size - 1 >= SGIPOOL_MAX_KEPT_SIZE || (gfp & ~__SGIPOOL_GFP_POOLED)) ||
	    sgipool_alloc_is_watched(size))
		return NULL;
	return sgipool_kmalloc_racks[partition][sgipool_kmalloc_index[__sgipool_class(size)]];
}

/* The kmalloc() for which that has given @rack. */
static __always_inline void *sgipool_rack_kmalloc(struct sgipool_rack *rack, size_t size, gfp_t gfp,
						  int nid)
{
	__sgipool_might_alloc(gfp);
	preempt_disable();
	return sgipool_rack_pop_pinned(rack, rack->slab, gfp, nid, size);
}

static __always_inline void sgipool_kfree(const void *p)
{
	sgipool_check_preemptible();
	kfree(p);
}

/*
 * Frees an object of the slab that begins with @page, whose cache has @rack. Finds
 * preemption off, and turns it on. With @as_kfree, the kernel's kfree event may need to see it.
 */
static __always_inline void sgipool_rack_free_pinned(struct sgipool_rack *rack, struct page *page,
						     void *obj, bool as_kfree)
{
	if (!(as_kfree && tracepoint_enabled(kfree)) && sgipool_rack_push(rack, page, obj)) {
		preempt_enable();
		return;
	}
	preempt_enable();
	sgipool_rack_free_missed(rack, obj, page);
}

/*
 * Returns whether @rack will free @obj, of the slab that begins with @page, after an RCU grace
 * period. Finds preemption off, and turns it on.
 */
static __always_inline bool sgipool_rack_defer_pinned(struct sgipool_rack *rack, struct page *page,
						      void *obj)
{
	struct sgipool_rack_cpu *cpu = raw_cpu_ptr(rack->cpus);
	unsigned long gate = sgipool_gate_for(page, obj);

	if (__sgipool_enter_for(&cpu->gate, gate)) {
		struct sgipool_magazine *magazine = cpu->deferred;

		if (likely(magazine && magazine->length + 1 < rack->capacity &&
			   magazine->slots[magazine->length] != obj)) {
			magazine->slots[++magazine->length] = obj;
			cpu->unloaded++;
			__sgipool_open(&cpu->gate, gate);
			preempt_enable();
			return true;
		}
		__sgipool_open(&cpu->gate, gate);
	}
	preempt_enable();
	return sgipool_rack_defer_missed(rack, obj, page);
}

#endif /* _SGIPOOL_SLAB_QUICK_H */
