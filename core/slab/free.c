// SPDX-License-Identifier: GPL-2.0
/*
 * A free that the push of quick.h has missed. One that finds no room allocates an empty magazine,
 * without reclaim, and is passed on if that fails.
 */
#include "cpu.h"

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
		sgipool_rack_give_up(rack, cpu);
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
