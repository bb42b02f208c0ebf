// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's magazines, beyond the pop and the push of quick.h. With the spare, a CPU must move a
 * whole magazine's worth of objects in one direction between two visits to the depot.
 *
 * The gate is always opened before the slab allocator is called, whose locks sleep on
 * PREEMPT_RT. An interrupt that finds the gate shut passes its call on. A free that finds no
 * room allocates an empty magazine, without reclaim, and is passed on if that fails.
 *
 * At times magazines cannot help: the depot is shedding, or no refill is to be had. An empty CPU
 * then passes its allocations on until @to_pass_on is used up. Each free to a shedding depot
 * adds one, and each allocation takes two. So some allocations do not end a mass free, but as
 * many allocations as frees do.
 */
#include "quick.h"

/* A refill takes the fewer objects of these two. The slab allocator may have to clear them all. */
#define REFILL_OBJECTS	32U
#define REFILL_BYTES	SZ_8K

/* A smaller refill would cost more than single allocations. */
#define MIN_REFILL	8

/* Values of @to_pass_on. */
#define PASS_ON_SOME	64
#define PASS_ON_MOST	4096

/* Where a drain keeps each of a CPU's magazines. */
enum { LOADED, SPARE, DEFERRED };

static void cpu_count_unloaded(struct sgipool_rack_cpu *cpu, int objects)
{
	WRITE_ONCE(cpu->unloaded, cpu->unloaded + objects);
}

/* Starts the grace period for what kfree_rcu() has gathered. */
static void cpu_submit_deferred(struct sgipool_rack_cpu *cpu)
{
	cpu_count_unloaded(cpu, -cpu->deferred->length);
	sgipool_magazine_call_rcu(cpu->deferred);
	cpu->deferred = NULL;
}

/* Loads @magazine, and returns the one that was loaded. Either may be NULL. */
static struct sgipool_magazine *cpu_load(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu,
					 struct sgipool_magazine *magazine)
{
	struct sgipool_magazine *old = cpu->loaded;

	if (old)
		old->length = cpu->length;
	cpu->loaded = magazine;
	cpu->length = 0;
	cpu->fresh = 0;
	cpu->limit = 0;
	if (magazine)
		cpu->length = magazine->length;
	/* Only the slow free wipes. */
	if (magazine && !rack->wipes)
		cpu->limit = rack->capacity;
	return old;
}

/* The same for the spare. */
static struct sgipool_magazine *cpu_set_spare(struct sgipool_rack_cpu *cpu,
					      struct sgipool_magazine *magazine)
{
	struct sgipool_magazine *old = cpu->spare;

	if (old)
		cpu_count_unloaded(cpu, -old->length);
	if (magazine)
		cpu_count_unloaded(cpu, magazine->length);
	cpu->spare = magazine;
	return old;
}

static void cpu_swap_spare(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_magazine *spare = cpu_set_spare(cpu, NULL);
	struct sgipool_magazine *loaded = cpu_load(rack, cpu, spare);

	cpu_set_spare(cpu, loaded);
}

/* Takes the loaded magazine and the spare. The caller must have the gate. */
static void cpu_unload(struct sgipool_drain *drain, struct sgipool_rack_cpu *cpu)
{
	drain->lists[LOADED] = cpu_load(sgipool_rack_from(drain->store), cpu, NULL);
	drain->lists[SPARE] = cpu_set_spare(cpu, NULL);
}

/* Leaves the CPU's objects in the depot, and keeps it from fetching them again at once. */
static void cpu_give_up(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_drain drain = { .store = &rack->store };

	if (!cpu->loaded && !cpu->spare)
		return;
	cpu_unload(&drain, cpu);
	sgipool_rack_leave(&drain);
	WRITE_ONCE(cpu->to_pass_on, max(READ_ONCE(cpu->to_pass_on), PASS_ON_SOME));
}

/*
 * Ageing never drains a CPU that stays busy. So once in each period the CPU sends on its deferred
 * objects, and leaves any surplus in the depot, where it ages unless the CPU comes back for it.
 */
static noinline bool cpu_unpark(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu,
				unsigned long gate)
{
	if (!rack->capacity || !sgipool_gate_unpark(&rack->store, &cpu->gate, gate))
		return false;
	if (cpu->deferred)
		cpu_submit_deferred(cpu);
	if (cpu->length + cpu->unloaded > REFILL_OBJECTS)
		cpu_give_up(rack, cpu);
	return true;
}

/* Returns this CPU's magazines with their gate shut, or NULL if somebody else has them. */
static __always_inline struct sgipool_rack_cpu *cpu_enter(struct sgipool_rack *rack)
{
	struct sgipool_rack_cpu *cpu = get_cpu_ptr(rack->cpus);
	unsigned long gate;

	if (likely(__sgipool_enter(&cpu->gate, &gate)) || cpu_unpark(rack, cpu, gate))
		return cpu;
	put_cpu_ptr(rack->cpus);
	return NULL;
}

static __always_inline void cpu_leave(struct sgipool_rack_cpu *cpu)
{
	sgipool_assert(__sgipool_is_shut(&cpu->gate) && cpu->fresh <= cpu->length);
	__sgipool_open(&cpu->gate, sgipool_rack_gate(cpu->nid));
	preempt_enable();
}

/* The same, but only if the CPU keeps objects of node @nid. */
static __always_inline struct sgipool_rack_cpu *cpu_enter_for(struct sgipool_rack *rack, int nid)
{
	struct sgipool_rack_cpu *cpu = cpu_enter(rack);

	if (cpu && unlikely(cpu->nid != nid)) {
		cpu_leave(cpu);
		return NULL;
	}
	return cpu;
}

/* Counts an allocation as passed on, or returns false if it is time to look for objects. */
static bool cpu_pass_alloc(struct sgipool_rack_cpu *cpu)
{
	int left = READ_ONCE(cpu->to_pass_on);

	if (left <= 0 || sgipool_peek(cpu->length))
		return false;
	WRITE_ONCE(cpu->to_pass_on, left - 2);
	return true;
}

/* Replaces an empty loaded magazine with one that has objects, if the CPU or the depot has one. */
static noinline void cpu_reload(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_magazine *stocked, *emptied, *surplus;

	if (cpu->spare && cpu->spare->length) {
		cpu_swap_spare(rack, cpu);
		return;
	}
	stocked = sgipool_rack_depot_take(&rack->nodes[cpu->nid]);
	if (!stocked)
		return;
	emptied = cpu_load(rack, cpu, stocked);
	surplus = cpu_set_spare(cpu, emptied);
	if (surplus)
		sgipool_rack_depot_leave(surplus);
}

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
static noinline void *cpu_refill(struct sgipool_rack *rack, gfp_t gfp, int nid, bool named)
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

/* KFENCE samples only what reaches the slab allocator, so some allocations go there for it. */
static bool cpu_take_kfence_turn(struct sgipool_rack_cpu *cpu)
{
	if (!IS_ENABLED(CONFIG_KFENCE) || likely(cpu->until_kfence >= 0))
		return false;
	cpu->until_kfence = SGIPOOL_KFENCE_PERIOD - 1;
	return sgipool_peek_kfence_interval();
}

/* Pops an object, or returns NULL. Sets *@home to the CPU's node if a refill might help. */
static void *cpu_pop(struct sgipool_rack *rack, gfp_t gfp, int nid, int *home)
{
	struct sgipool_rack_cpu *cpu = cpu_enter(rack);
	bool fresh;
	void *obj;

	if (!cpu)
		return NULL;
	if ((nid != NUMA_NO_NODE && nid != cpu->nid) || cpu_take_kfence_turn(cpu) ||
	    cpu_pass_alloc(cpu)) {
		cpu_leave(cpu);
		return NULL;
	}
	if (!cpu->length)
		cpu_reload(rack, cpu);
	if (!cpu->length) {
		*home = cpu->nid;
		cpu_leave(cpu);
		return NULL;
	}

	fresh = cpu->length == cpu->fresh;
	if (fresh)
		cpu->fresh--;
	obj = sgipool_rack_unload(cpu);
	cpu_leave(cpu);
	if (fresh)
		return sgipool_rack_clear_fresh(rack, gfp, obj);
	return sgipool_rack_clear(rack, gfp, obj);
}

static noinline void *cpu_alloc_slowly(struct kmem_cache *slab, gfp_t gfp, int nid, size_t size,
				       struct sgipool_rack *rack)
{
	int home = NUMA_NO_NODE;
	void *obj = cpu_pop(rack, gfp, nid, &home);

	if (obj)
		return obj;
	__sgipool_count(rack->cpus->passed_on, 1);
	if (home != NUMA_NO_NODE)
		obj = cpu_refill(rack, gfp, home, nid != NUMA_NO_NODE);
	if (obj)
		return obj;
	return sgipool_slab_call(slab, gfp, nid, size);
}

/* The rest of sgipool_rack_pop_pinned(). It reads only hints, so we may move to another CPU. */
void *sgipool_rack_alloc_missed(struct kmem_cache *slab, gfp_t gfp, int nid, size_t size,
				struct sgipool_rack *rack)
{
	if (!cpu_pass_alloc(raw_cpu_ptr(rack->cpus)))
		return cpu_alloc_slowly(slab, gfp, nid, size, rack);
	__sgipool_count(rack->cpus->passed_on, 1);
	return sgipool_slab_call(slab, gfp, nid, size);
}

/* For a bulk: takes up to @n objects from the magazines, and returns how many. */
size_t sgipool_rack_take(struct sgipool_rack *rack, gfp_t gfp, size_t n, void **objs)
{
	struct sgipool_rack_cpu *cpu;
	size_t taken = 0, count = 1;

	/* The gate opens after each magazine. */
	while (count && taken < n && (cpu = cpu_enter(rack))) {
		if (!cpu->length && !cpu_pass_alloc(cpu))
			cpu_reload(rack, cpu);
		count = min_t(size_t, cpu->length, n - taken);
		cpu->length -= count;
		cpu->fresh = min(cpu->fresh, cpu->length);
		cpu->allocs += count;
		if (count)
			memcpy(objs + taken, cpu->loaded->slots + cpu->length + 1,
			       count * sizeof(*objs));
		cpu_leave(cpu);
		taken += count;
	}
	for (size_t i = 0; i < taken; i++)
		sgipool_rack_clear(rack, gfp, objs[i]);
	return taken;
}

/* Makes room for an object, unless there is no empty magazine or the depot is shedding. */
static bool cpu_make_room(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_rack_node *node = &rack->nodes[cpu->nid];
	struct sgipool_magazine *magazine;

	if (cpu->loaded && cpu->length < rack->capacity)
		return true;
	if (READ_ONCE(node->shedding))
		return false;
	if (cpu->spare && cpu->spare->length) {
		magazine = cpu_set_spare(cpu, NULL);
		if (!sgipool_rack_depot_put(magazine)) {
			cpu_set_spare(cpu, magazine);
			return false;
		}
	}
	if (!cpu->spare)
		cpu_set_spare(cpu, sgipool_rack_depot_take_empty(node));
	if (!cpu->spare)
		return false;
	cpu_swap_spare(rack, cpu);
	return true;
}

/* Returns whether a magazine took @obj. In a mass free, the CPU's magazines go to be shed. */
static bool cpu_keep(struct sgipool_rack *rack, void *obj, int nid)
{
	struct sgipool_rack_cpu *cpu = cpu_enter_for(rack, nid);
	bool kept;

	if (!cpu)
		return false;
	if (cpu->loaded && cpu->loaded->slots[cpu->length] == obj) {
		cpu_leave(cpu);
		sgipool_report_double_free(rack->name, obj);
		return true;
	}
	kept = cpu_make_room(rack, cpu);
	if (kept) {
		if (rack->wipes)
			memset(obj, 0, rack->size);
		else
			cpu->limit = rack->capacity;
		cpu->loaded->slots[++cpu->length] = obj;
	} else if (READ_ONCE(rack->nodes[nid].shedding)) {
		cpu_give_up(rack, cpu);
	}
	cpu_leave(cpu);
	return kept;
}

static void cpu_count_shed(struct sgipool_rack_cpu *cpu, int frees)
{
	WRITE_ONCE(cpu->to_pass_on, min(READ_ONCE(cpu->to_pass_on) + frees, PASS_ON_MOST));
}

/* Whether a mass free is under way, and has left nothing to shed. These are all hints. */
static bool cpu_has_shed(struct sgipool_rack_cpu *cpu, struct sgipool_rack_node *node)
{
	return READ_ONCE(node->shedding) && !READ_ONCE(node->length) &&
	       sgipool_peek(cpu->length) < SGIPOOL_SHED_BATCH && !sgipool_peek(cpu->spare);
}

/*
 * For the rest of a mass free, the loaded magazine takes only a small batch. Returns whether @obj
 * has gone back with such a batch.
 */
static bool cpu_free_batch(struct sgipool_rack *rack, void *obj, int nid)
{
	struct sgipool_rack_cpu *cpu = cpu_enter_for(rack, nid);
	void *objects[SGIPOOL_SHED_BATCH];
	unsigned int count;

	if (!cpu)
		return false;
	if (!cpu->loaded)
		cpu_load(rack, cpu, sgipool_rack_depot_take_empty(&rack->nodes[nid]));
	if (!cpu->loaded || cpu->length >= SGIPOOL_SHED_BATCH ||
	    cpu->loaded->slots[cpu->length] == obj) {
		cpu_leave(cpu);
		return false;
	}
	count = cpu->length;
	memcpy(objects, cpu->loaded->slots + 1, count * sizeof(*objects));
	objects[count++] = obj;
	cpu->length = 0;
	cpu->fresh = 0;
	cpu->limit = min(cpu->limit, SGIPOOL_SHED_BATCH - 1U);
	cpu_count_shed(cpu, count);
	cpu_leave(cpu);

	sgipool_free_batch(rack->slab, objects, count);
	return true;
}

/*
 * Returns whether a free has got the depot an empty magazine. Without one, the depot could never
 * overflow, and a full CPU would keep the first objects of a mass free. So it starts to shed.
 */
static bool cpu_add_empty(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu,
			  struct sgipool_rack_node *node)
{
	/* Without __GFP_KSWAPD_RECLAIM, so that a free wakes no task. */
	if (sgipool_free_may_allocate() && sgipool_rack_depot_add_empty(node, 0))
		return true;
	if (sgipool_peek(cpu->length) == rack->capacity)
		WRITE_ONCE(node->shedding, true);
	return false;
}

static noinline void cpu_free_slowly(struct sgipool_rack *rack, void *obj, int nid)
{
	struct sgipool_rack_cpu *cpu = raw_cpu_ptr(rack->cpus);
	struct sgipool_rack_node *node = &rack->nodes[nid];

	if (cpu_has_shed(cpu, node) && cpu_free_batch(rack, obj, nid))
		return;
	if (cpu_keep(rack, obj, nid))
		return;
	if (READ_ONCE(node->shedding) && READ_ONCE(node->length)) {
		cpu_count_shed(cpu, 1);
		sgipool_rack_depot_shed(node, obj);
		return;
	}
	/* The list is only a hint. */
	if (data_race(list_empty(&node->empty)) && cpu_add_empty(rack, cpu, node) &&
	    cpu_keep(rack, obj, nid))
		return;
	sgipool_kfree(obj);
}

static noinline void cpu_free_traced(struct sgipool_rack *rack, void *obj, int nid)
{
	if (sgipool_kfree_is_traced())
		sgipool_kfree(obj);
	else
		cpu_free_slowly(rack, obj, nid);
}

/* Counts a bulk of @n frees as passed on, or returns false if the magazines should see them. */
bool sgipool_rack_pass_bulk(struct sgipool_rack *rack, size_t n)
{
	struct sgipool_rack_cpu *cpu = raw_cpu_ptr(rack->cpus);

	if (!rack->capacity)
		return true;
	if (!cpu_has_shed(cpu, &rack->nodes[sgipool_peek(cpu->nid)]))
		return false;
	cpu_count_shed(cpu, min_t(size_t, n, PASS_ON_MOST));
	return true;
}

/* The rest of sgipool_rack_free_pinned(). */
void sgipool_rack_free_missed(struct sgipool_rack *rack, void *obj, struct page *page)
{
	int nid = sgipool_peek(raw_cpu_ptr(rack->cpus)->nid);

	if (!rack->capacity || !sgipool_may_keep(page, obj, nid))
		sgipool_kfree(obj);
	else if (tracepoint_enabled(kfree))
		cpu_free_traced(rack, obj, nid);
	else
		cpu_free_slowly(rack, obj, nid);
}

/* Finds the CPU a magazine for deferred objects, if there is one. rcu.c has the reasons. */
static noinline void cpu_start_deferred(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_rack_node *node = &rack->nodes[cpu->nid];

	if (!READ_ONCE(rack->used_rcu) || !READ_ONCE(sgipool_racks_used_rcu)) {
		WRITE_ONCE(rack->used_rcu, true);
		WRITE_ONCE(sgipool_racks_used_rcu, true);
	}
	if (sgipool_magazines_are_flooded())
		return;
	if (!READ_ONCE(node->shedding))
		cpu->deferred = sgipool_rack_depot_take_empty(node);
	if (cpu->deferred)
		sgipool_age_later(&rack->store);
	if (data_race(list_empty(&node->empty)) && !READ_ONCE(node->wants_empty)) /* a hint */
		WRITE_ONCE(node->wants_empty, true);
}

/* The rest of sgipool_rack_defer_pinned(). */
bool sgipool_rack_defer_missed(struct sgipool_rack *rack, void *obj, struct page *page)
{
	struct sgipool_rack_cpu *cpu = cpu_enter(rack);
	struct sgipool_magazine *magazine;

	if (!cpu)
		return false;
	if (!sgipool_may_keep(page, obj, cpu->nid)) {
		cpu_leave(cpu);
		return false;
	}
	if (!cpu->deferred)
		cpu_start_deferred(rack, cpu);
	magazine = cpu->deferred;
	if (!magazine) {
		sgipool_rack_shed_by_rcu(&rack->nodes[cpu->nid]);
		cpu_leave(cpu);
		return false;
	}
	if (unlikely(magazine->slots[magazine->length] == obj)) {
		cpu_leave(cpu);
		sgipool_report_double_free(rack->name, obj);
		return true;
	}
	magazine->slots[++magazine->length] = obj;
	cpu_count_unloaded(cpu, 1);
	if (magazine->length == rack->capacity)
		cpu_submit_deferred(cpu);
	cpu_leave(cpu);
	return true;
}

void sgipool_rack_detach(struct sgipool_drain *drain, int id)
{
	struct sgipool_rack_cpu *cpu = per_cpu_ptr(sgipool_rack_from(drain->store)->cpus, id);

	if (drain->nid != NUMA_NO_NODE && drain->nid != cpu->nid)
		return;
	cpu_unload(drain, cpu);
	drain->lists[DEFERRED] = cpu->deferred;
	cpu->deferred = NULL;
	WRITE_ONCE(cpu->unloaded, 0);
}

/* Sends the magazines of a drain on their way back. */
void sgipool_rack_leave(const struct sgipool_drain *drain)
{
	if (drain->lists[DEFERRED])
		sgipool_magazine_call_rcu(drain->lists[DEFERRED]);
	for (int i = LOADED; i <= SPARE; i++) {
		if (drain->lists[i]) {
			sgipool_rack_depot_leave(drain->lists[i]);
			sgipool_age_later(drain->store);
		}
	}
}
