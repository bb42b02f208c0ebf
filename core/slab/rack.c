// SPDX-License-Identifier: GPL-2.0
/* A rack's life, and the table that leads to it from its kmem_cache. */
#include "quick.h"

#define ALL_GFP		((__force gfp_t)~0U)

static DEFINE_PER_CPU(struct sgipool_rack_cpu, no_rack_cpus);

/* Ends every chain, and stands for each cache that has no rack. So no look-up gives NULL. */
struct sgipool_rack sgipool_no_rack = { .cpus = &no_rack_cpus, .passed_gfp = ALL_GFP };

/* A look-up needs only preemption off. There are so many buckets that few racks share one. */
struct sgipool_rack *sgipool_racks[1 << SGIPOOL_RACK_BITS] __read_mostly = {
	[0 ... (1 << SGIPOOL_RACK_BITS) - 1] = &sgipool_no_rack
};

static DEFINE_SPINLOCK(table_lock);

static void rack_link(struct sgipool_rack *rack)
{
	struct sgipool_rack **bucket = sgipool_rack_bucket(rack->slab);

	spin_lock(&table_lock);
	rack->next = *bucket;
	/* Pairs with the dependent loads in sgipool_rack_find(). */
	smp_store_release(bucket, rack);
	spin_unlock(&table_lock);
}

static void rack_unlink(struct sgipool_rack *rack)
{
	struct sgipool_rack **link = sgipool_rack_bucket(rack->slab);

	spin_lock(&table_lock);
	while (*link != rack)
		link = &(*link)->next;
	WRITE_ONCE(*link, rack->next);
	spin_unlock(&table_lock);
}

static int rack_init_magazines(struct sgipool_rack *rack, bool has_ctor)
{
	/* The slab allocator clears and wipes only an object whose state need not survive. */
	bool plain = !has_ctor && !(sgipool_slab_flags(rack->slab) & SLAB_TYPESAFE_BY_RCU);
	int nid, cpu;

	rack->passed_gfp = ~__SGIPOOL_GFP_POOLED;
	if (has_ctor)
		rack->passed_gfp |= __GFP_ZERO;
	if (plain && want_init_on_alloc(0))
		rack->clear_size = rack->size;
	rack->takes_any = !rack->counted;
	rack->wipes = plain && want_init_on_free();
	rack->pitch = sgipool_slab_pitch(rack->slab);
	rack->capacity = min(SGIPOOL_MAGAZINE_OBJECTS, SGIPOOL_MAGAZINE_BYTES / rack->pitch);
	rack->depot_objects = min(SGIPOOL_RACK_DEPOT_OBJECTS, SGIPOOL_DEPOT_BYTES / rack->pitch);
	for_each_node(nid) {
		struct sgipool_rack_node *node = &rack->nodes[nid];

		raw_spin_lock_init(&node->lock);
		INIT_LIST_HEAD(&node->stocked);
		INIT_LIST_HEAD(&node->empty);
		node->nid = nid;
		node->rack = rack;
	}
	for_each_possible_cpu(cpu)
		per_cpu_ptr(rack->cpus, cpu)->until_kfence = SGIPOOL_KFENCE_PERIOD;
	return sgipool_store_init(&rack->store, &sgipool_rack_ops, &rack->cpus->gate);
}

/* A constructor's link, or the alignment, can make an object take twice its size. */
static bool rack_can_keep(struct kmem_cache *slab)
{
	unsigned int size = kmem_cache_size(slab);

	return sgipool_slab_may_be_kept(slab) && size && size <= SGIPOOL_MAX_KEPT_SIZE &&
	       sgipool_slab_pitch(slab) <= 2 * SGIPOOL_MAX_KEPT_SIZE;
}

/* @slab must outlive the rack, and never grow by a merge. Returns NULL if there is no memory. */
struct sgipool_rack *sgipool_rack_create(struct kmem_cache *slab,
					 const struct sgipool_rack_args *args)
{
	bool keeps = !args->pooled && rack_can_keep(slab);
	struct sgipool_rack *rack;

	rack = kzalloc(struct_size(rack, nodes, keeps ? nr_node_ids : 0), GFP_KERNEL);
	if (!rack)
		return NULL;
	rack->cpus = alloc_percpu(struct sgipool_rack_cpu);
	if (!rack->cpus) {
		kfree(rack);
		return NULL;
	}
	rack->slab = slab;
	rack->size = ALIGN(kmem_cache_size(slab), sizeof(long));
	rack->cache = args->cache;
	if (args->pooled)
		rack->pool = args->cache;
	rack->name = args->name;
	rack->counted = args->counted;
	/* Without magazines, the gates stay parked for ever. */
	rack->passed_gfp = ALL_GFP;
	if (keeps && rack_init_magazines(rack, args->has_ctor)) {
		free_percpu(rack->cpus);
		kfree(rack);
		return NULL;
	}
	rack_link(rack);
	return rack;
}

static void rack_empty(struct sgipool_rack *rack)
{
	int cpu;

	sgipool_store_close(&rack->store);
	sgipool_for_each_cpu(cpu, &rack->store)
		sgipool_drain_unused(&rack->store, cpu);
	if (READ_ONCE(rack->used_rcu))
		rcu_barrier();
	rack->store.ops->shrink(&rack->store);
	sgipool_store_exit(&rack->store);
}

static void rack_free(struct rcu_head *head)
{
	kfree(container_of(head, struct sgipool_rack, rcu));
}

/* Gives all that an unused rack holds back to its kmem_cache, which stays. */
void sgipool_rack_destroy(struct sgipool_rack *rack)
{
	rack_unlink(rack);
	if (rack->capacity)
		rack_empty(rack);
	free_percpu(rack->cpus);
	/*
	 * Look-ups of other racks may be passing through this one. With kfree_rcu(), the
	 * kmem_cache_destroy() that follows would wait for the grace period.
	 */
	call_rcu(&rack->rcu, rack_free);
}

/* The allocations that were asked of a rack, whoever served them. */
u64 sgipool_rack_allocs(struct sgipool_rack *rack)
{
	u64 allocs = 0;
	int id;

	for_each_possible_cpu(id) {
		struct sgipool_rack_cpu *cpu = per_cpu_ptr(rack->cpus, id);

		allocs += sgipool_peek(cpu->allocs) + sgipool_peek(cpu->passed_on);
	}
	return allocs;
}

/* The rack of live memory from the slab allocator. */
struct sgipool_rack *sgipool_rack_of(const void *p)
{
	struct page *page = virt_to_head_page(p);

	if (!PageSlab(page))
		return &sgipool_no_rack;
	guard(preempt)();
	return sgipool_rack_find(sgipool_slab_cache(page));
}
