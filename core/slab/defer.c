// SPDX-License-Identifier: GPL-2.0
/* An RCU free that quick.h has missed: it starts or ends a CPU's magazine of deferred objects. */
#include "cpu.h"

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
