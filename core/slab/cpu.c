// SPDX-License-Identifier: GPL-2.0
/* How a CPU parts with its magazines: by itself, or because a drain takes them. */
#include "cpu.h"

/* Where a drain keeps each of a CPU's magazines. */
enum { LOADED, SPARE, DEFERRED };

/* Takes the loaded magazine and the spare. The caller must have the gate. */
static void cpu_unload(struct sgipool_drain *drain, struct sgipool_rack_cpu *cpu)
{
	drain->lists[LOADED] = cpu_load(sgipool_rack_from(drain->store), cpu, NULL);
	drain->lists[SPARE] = cpu_set_spare(cpu, NULL);
}

/* Leaves the CPU's objects in the depot, and keeps it from fetching them again at once. */
void sgipool_rack_give_up(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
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
bool sgipool_rack_unpark(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu,
			 unsigned long gate)
{
	if (!rack->capacity || !sgipool_gate_unpark(&rack->store, &cpu->gate, gate))
		return false;
	if (cpu->deferred)
		cpu_submit_deferred(cpu);
	if (cpu->length + cpu->unloaded > REFILL_OBJECTS)
		sgipool_rack_give_up(rack, cpu);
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
