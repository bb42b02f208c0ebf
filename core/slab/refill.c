// SPDX-License-Identifier: GPL-2.0
/* New objects from the slab allocator, for a CPU whose magazines and depot are empty. */
#include "cpu.h"

/* A smaller refill would cost more than single allocations. */
#define MIN_REFILL	8

/* Puts new objects of node @nid into this CPU's loaded magazine, if that is still empty. */
static bool cpu_install(struct sgipool_rack *rack, int nid, void **objects, unsigned int count)
{
	struct sgipool_rack_cpu *cpu = cpu_enter_for(rack, nid);
	bool fits;

	if (!cpu)
		return false;
	if (!cpu->loaded)
		cpu_load(rack, cpu, sgipool_rack_depot_take_empty(&rack->nodes[nid]));
	fits = cpu->loaded && !cpu->length;
	if (fits) {
		memcpy(cpu->loaded->slots + 1, objects, count * sizeof(*objects));
		cpu->length = count;
		cpu->fresh = count;
	}
	cpu_leave(cpu);
	return fits;
}

/* Moves the objects that a magazine of node @nid may hold to the front. Returns how many. */
static unsigned int refill_sort(void **objects, unsigned int count, int nid)
{
	unsigned long approved = 0;
	unsigned int kept = 0;

	while (kept < count) {
		void *obj = objects[kept];
		struct page *page;

		/* Neighbours mostly share a page, and then share the answer. */
		if (((unsigned long)obj & PAGE_MASK) == approved) {
			kept++;
			continue;
		}
		page = virt_to_head_page(obj);
		if (sgipool_may_keep(page, obj, nid)) {
			approved = (unsigned long)obj & PAGE_MASK;
			kept++;
		} else {
			count--;
			swap(objects[kept], objects[count]);
		}
	}
	return kept;
}

static void cpu_pass_on(struct sgipool_rack *rack, int amount)
{
	WRITE_ONCE(raw_cpu_ptr(rack->cpus)->to_pass_on, amount);
}

/* Sees to it that there is an empty magazine for the refill, and one for kfree_rcu(). */
static void refill_add_empty(struct sgipool_rack *rack, int nid, gfp_t gfp)
{
	struct sgipool_rack_node *node = &rack->nodes[nid];

	if (READ_ONCE(node->wants_empty) ||
	    (!sgipool_peek(raw_cpu_ptr(rack->cpus)->loaded) &&
	     data_race(list_empty(&node->empty)))) { /* only a hint */
		WRITE_ONCE(node->wants_empty, false);
		sgipool_rack_depot_add_empty(node, gfp);
	}
}

/*
 * Takes some objects from the slab allocator for a CPU of node @nid, and returns one of them, or
 * NULL. That is one that must not be kept, if there is any, so that a sample of KFENCE's is put
 * to use. But a caller that has @named the node gets no such object.
 */
void *sgipool_rack_refill(struct sgipool_rack *rack, gfp_t gfp, int nid, bool named)
{
	gfp_t modest = sgipool_gfp_noretry(gfp & __SGIPOOL_GFP_REFILL & ~__SGIPOOL_GFP_URGENT);
	unsigned int count = min(REFILL_BYTES / rack->pitch, REFILL_OBJECTS), kept;
	void *objects[REFILL_OBJECTS], *obj = NULL;

	refill_add_empty(rack, nid, modest);
	/* The slab allocator's bulk needs interrupts on. */
	if (count < MIN_REFILL || irqs_disabled() ||
	    !kmem_cache_alloc_bulk(rack->slab, modest | __GFP_NOMEMALLOC, count, objects)) {
		cpu_pass_on(rack, PASS_ON_SOME);
		return NULL;
	}

	kept = refill_sort(objects, count, nid);
	if (!named || kept == count)
		obj = objects[--count];
	kept = min(kept, count);
	if (kept && !cpu_install(rack, nid, objects, kept))
		kept = 0;
	if (kept < count) {
		kmem_cache_free_bulk(rack->slab, count - kept, objects + kept);
		cpu_pass_on(rack, kept ? PASS_ON_SOME : PASS_ON_MOST);
	}
	/* Not a byte more than the size, since KFENCE's canary follows at once. */
	if (obj && (gfp & __GFP_ZERO) && !rack->clear_size)
		memset(obj, 0, kmem_cache_size(rack->slab));
	return obj;
}
