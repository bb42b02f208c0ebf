// SPDX-License-Identifier: GPL-2.0
/* An allocation that the pop of quick.h has missed: from the spare, the depot or a refill. */
#include "cpu.h"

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
		obj = sgipool_rack_refill(rack, gfp, home, nid != NUMA_NO_NODE);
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
