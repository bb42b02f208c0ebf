// SPDX-License-Identifier: GPL-2.0
/*
 * A magazine whose objects await an RCU grace period. A CPU fills it, one callback serves all
 * its objects, and it then joins the depot like any other.
 *
 * kfree_rcu() may be called under any lock, a run queue's too, so it can neither allocate nor
 * wake a task. When it finds no empty magazine, it leaves the object to the kernel and sets
 * @wants_empty, and the rack's next refill allocates one.
 *
 * Magazines let a flood of such frees run faster than the kernel's own would, and so pile up more.
 * Beyond a bound, the rest are therefore left to the kernel too.
 */
#include "cpu.h"

#define BACKLOG_PER_CPU	SZ_2M

/* Whether any rack has ever had such a free. */
bool sgipool_racks_used_rcu;

/* The bytes in all the magazines that await a grace period, and in all that ever have. */
static atomic_long_t backlog, returned;

unsigned long sgipool_magazines_backlog(void)
{
	return atomic_long_read(&backlog);
}

unsigned long sgipool_magazines_returned(void)
{
	return atomic_long_read(&returned);
}

static bool magazines_are_flooded(void)
{
	return atomic_long_read(&backlog) > (long)num_online_cpus() * BACKLOG_PER_CPU;
}

static void magazine_after_rcu(struct rcu_head *head)
{
	struct sgipool_magazine *magazine = container_of(head, struct sgipool_magazine, rcu);
	struct sgipool_rack *rack = magazine->node->rack;

	atomic_long_add(magazine->length * rack->pitch, &returned);
	atomic_long_sub(magazine->length * rack->pitch, &backlog);
	for (unsigned int i = 1; i <= magazine->length; i++) {
		if (IS_ENABLED(CONFIG_LOCKDEP))
			debug_check_no_locks_freed(magazine->slots[i], rack->size);
		if (rack->wipes)
			memset(magazine->slots[i], 0, rack->size);
	}
	if (!sgipool_rack_depot_put(magazine))
		sgipool_magazine_release(magazine);
	sgipool_age_later(&rack->store);
}

void sgipool_magazine_call_rcu(struct sgipool_magazine *magazine)
{
	atomic_long_add(magazine->length * magazine->node->rack->pitch, &backlog);
	sgipool_call_rcu_soon(&magazine->rcu, magazine_after_rcu);
}

/*
 * For a kfree_rcu() that found no magazine, which may be part of a mass free too. It cannot call
 * the slab allocator, so it sheds by sending a whole magazine through a grace period.
 */
static void depot_shed_by_rcu(struct sgipool_rack_node *node)
{
	struct sgipool_magazine *magazine = sgipool_rack_depot_surplus(node);

	if (magazine)
		sgipool_magazine_call_rcu(magazine);
}

/* Finds the CPU a magazine for deferred objects, if there is one. */
static noinline void cpu_start_deferred(struct sgipool_rack *rack, struct sgipool_rack_cpu *cpu)
{
	struct sgipool_rack_node *node = &rack->nodes[cpu->nid];

	if (!READ_ONCE(rack->used_rcu) || !READ_ONCE(sgipool_racks_used_rcu)) {
		WRITE_ONCE(rack->used_rcu, true);
		WRITE_ONCE(sgipool_racks_used_rcu, true);
	}
	if (magazines_are_flooded())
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
		depot_shed_by_rcu(&rack->nodes[cpu->nid]);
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
