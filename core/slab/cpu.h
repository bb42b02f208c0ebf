/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's magazines, beyond the pop and the push of quick.h. With the spare, a CPU must move a
 * whole magazine's worth of objects in one direction between two visits to the depot.
 *
 * The gate is always opened before the slab allocator is called, whose locks sleep on
 * PREEMPT_RT. An interrupt that finds the gate shut passes its call on.
 *
 * At times magazines cannot help: the depot is shedding, or no refill is to be had. An empty CPU
 * then passes its allocations on until @to_pass_on is used up. Each free to a shedding depot
 * adds one, and each allocation takes two. So some allocations do not end a mass free, but as
 * many allocations as frees do.
 */
#ifndef _SGIPOOL_SLAB_CPU_H
#define _SGIPOOL_SLAB_CPU_H

#include "quick.h"

/* A refill takes the fewer objects of these two. The slab allocator may have to clear them all. */
#define REFILL_OBJECTS	32U
#define REFILL_BYTES	SZ_8K

/* Values of @to_pass_on. */
#define PASS_ON_SOME	64
#define PASS_ON_MOST	4096

/* cpu.c */
void sgipool_rack_give_up(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu);
bool sgipool_rack_unpark(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu,
			 unsigned long gate);

/* refill.c */
void *sgipool_rack_refill(struct sgipool_rack *rack, gfp_t gfp, int nid, bool named);

static inline void cpu_count_unloaded(struct sgipool_rack_cpu *cpu, int objects)
{
	WRITE_ONCE(cpu->unloaded, cpu->unloaded + objects);
}

/* Starts the grace period for what kfree_rcu() has gathered. */
static inline void cpu_submit_deferred(struct sgipool_rack_cpu *cpu)
{
	cpu_count_unloaded(cpu, -cpu->deferred->length);
	sgipool_magazine_call_rcu(cpu->deferred);
	cpu->deferred = NULL;
}

/* Loads @magazine, and returns the one that was loaded. Either may be NULL. */
static inline struct sgipool_magazine *cpu_load(struct sgipool_rack *rack,
						struct sgipool_rack_cpu *cpu,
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
static inline struct sgipool_magazine *cpu_set_spare(struct sgipool_rack_cpu *cpu,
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

static inline void cpu_swap_spare(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_magazine *spare = cpu_set_spare(cpu, NULL);
	struct sgipool_magazine *loaded = cpu_load(rack, cpu, spare);

	cpu_set_spare(cpu, loaded);
}

/* Returns this CPU's magazines with their gate shut, or NULL if somebody else has them. */
static __always_inline struct sgipool_rack_cpu *cpu_enter(struct sgipool_rack *rack)
{
	struct sgipool_rack_cpu *cpu = get_cpu_ptr(rack->cpus);
	unsigned long gate;

	if (likely(__sgipool_enter(&cpu->gate, &gate)) || sgipool_rack_unpark(rack, cpu, gate))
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

#endif /* _SGIPOOL_SLAB_CPU_H */
