// SPDX-License-Identifier: GPL-2.0
/*
 * The top tier: each CPU's list, which the inline paths pop and push, and a
 * spare batch behind it. With the spare, a CPU must move a whole batch's worth
 * of objects in one direction between two visits to the depot.
 *
 * All of a CPU's objects belong to one node, the owner in its gate. That is the
 * CPU's home node unless a refill had to go further. Only a task may change the
 * owner. An interrupt could land after a task has read the gate and before it has
 * shut it, and the task would then put the old owner back. So when a remote owner
 * makes a CPU miss its fast path, a worker drains that CPU and resets the owner.
 */
#include "heap.h"

/* Returns this CPU's lists with their gate shut, or NULL if we interrupted their user. */
static struct sgipool_cpu *cpu_enter(struct sgipool_heap *heap, struct sgipool_node **owner)
{
	struct sgipool_cpu *cpu = get_cpu_ptr(heap->cpus);

	if (__sgipool_enter(&cpu->list, (unsigned long *)owner))
		return cpu;
	put_cpu_ptr(heap->cpus);
	return NULL;
}

static void cpu_leave(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	sgipool_assert(__sgipool_is_shut(&cpu->list) && owner->heap == cpu->heap);
	sgipool_assert(!cpu->list.head || sgipool_node_of(cpu->list.head) == owner);
	sgipool_assert(!cpu->spare || sgipool_node_of(cpu->spare) == owner);
	__sgipool_open(&cpu->list, (unsigned long)owner);
	preempt_enable();
}

/* Replaces the list, and returns the old one's head. */
static void *cpu_swap_list(struct sgipool_cpu *cpu, void *head, unsigned int length)
{
	sgipool_assert(length <= cpu->heap->batch && !head == !length);
	swap(cpu->list.head, head);
	cpu->list.mark = cpu->list.allocs - (cpu->heap->batch - length);
	return head;
}

/* The node that serves a request for @nid, which may be any number. */
int sgipool_home(int nid)
{
	if (nr_node_ids == 1)
		return 0;
	if ((unsigned int)nid >= nr_node_ids || !node_online(nid))
		nid = numa_node_id();
	return sgipool_nearest_memory(nid);
}

/* Also called before a CPU comes back online, so it keeps the counters. */
void sgipool_cpu_init(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->heap = heap;
	cpu->refill = SGIPOOL_FIRST_REFILL;
	cpu->list.secret = heap->secret;
	cpu->list.link_offset = heap->layout.link_offset;
	cpu_swap_list(cpu, NULL, 0);
	__sgipool_open(&cpu->list, (unsigned long)heap->nodes[sgipool_home(cpu_to_node(id))]);
}

static void cpu_drain_later(struct sgipool_cpu *cpu)
{
	queue_work_on(smp_processor_id(), sgipool_reclaim_wq, &cpu->drain);
}

/* Pops from the list or the spare. If both are empty, may raise *@want to a refill's size. */
static void *cpu_pop(struct sgipool_heap *heap, int home, unsigned int *want)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, &owner);
	void *obj = NULL;

	if (!cpu)
		return NULL;
	if (!cpu->list.head && cpu->spare)
		cpu->spare = cpu_swap_list(cpu, cpu->spare, heap->batch);
	if (cpu->list.head) {
		obj = __sgipool_unlink(&cpu->list, cpu->list.link_offset);
	} else if (owner->nid == home || in_task()) {
		*want = cpu->refill;
		cpu->refill = min(2 * cpu->refill, heap->batch);
	} else {
		cpu_drain_later(cpu);
	}
	cpu_leave(cpu, owner);
	return obj;
}

/*
 * Makes a batch this CPU's list and pops from it. That can fail: since the list
 * was found empty, an interrupt may have filled it, or we may have changed CPU.
 */
static void *cpu_install(struct sgipool_node *node, const struct sgipool_batch *batch)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, &owner);
	void *obj = NULL;

	if (!cpu)
		return NULL;
	if (!cpu->list.head && (node == owner || (!cpu->spare && in_task()))) {
		owner = node;
		cpu_swap_list(cpu, batch->head, batch->length);
		obj = __sgipool_unlink(&cpu->list, cpu->list.link_offset);
	}
	cpu_leave(cpu, owner);
	return obj;
}

void *sgipool_heap_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	int home = sgipool_home(nid);
	bool local = nid == NUMA_NO_NODE || home == sgipool_home(NUMA_NO_NODE);
	struct sgipool_batch batch;
	struct sgipool_node *node;
	unsigned int want = 1;
	void *obj = local ? cpu_pop(heap, home, &want) : NULL;

	if (obj)
		return obj;
	node = sgipool_get_batch(heap, gfp, home, want, &batch);
	if (!node)
		return NULL;
	obj = local ? cpu_install(node, &batch) : NULL;
	if (obj)
		return obj;

	obj = sgipool_batch_pop(heap, &batch);
	if (batch.head)
		sgipool_pages_put(node, batch.head);
	sgipool_count(heap->cpus->allocs, 1);
	return obj;
}

void sgipool_heap_free(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj), *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, &owner);
	void *spilled = NULL;

	if (cpu) {
		if (node == owner) {
			if (__sgipool_is_full(&cpu->list)) {
				spilled = cpu->spare;
				cpu->spare = cpu_swap_list(cpu, NULL, 0);
			}
			__sgipool_relink(&cpu->list, obj, cpu->list.link_offset);
		} else if (node->nid == sgipool_home(NUMA_NO_NODE)) {
			cpu_drain_later(cpu);
		}
		cpu_leave(cpu, owner);
	}

	if (node != owner)
		sgipool_pages_put_one(obj);
	else if (spilled)
		sgipool_depot_put(node, spilled);
}

/* Whether @obj is plainly free already. Needs no lock, since a live object heads no list. */
bool sgipool_heads_a_list(const void *obj)
{
	struct sgipool_cpu *cpu = raw_cpu_ptr(sgipool_heap_of(obj)->cpus);

	return sgipool_peek(cpu->list.head) == obj || sgipool_peek(cpu->spare) == obj ||
	       sgipool_page_list(__sgipool_page(obj)).head == obj;
}

/* Within bounds always, and exact while that CPU leaves the heap alone. */
unsigned int sgipool_cpu_length(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	long room = (unsigned long)sgipool_peek(cpu->list.allocs) - sgipool_peek(cpu->list.mark);

	return heap->batch - clamp_t(long, room, 0, heap->batch) +
	       (sgipool_peek(cpu->spare) ? heap->batch : 0);
}

/*
 * Returns a CPU's objects to their pages. The caller is a task, and @id is
 * SGIPOOL_THIS_CPU or a CPU that cannot be using the heap.
 */
void sgipool_cpu_drain(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu;
	unsigned long owner;
	void *list, *spare;

	preempt_disable();
	if (id == SGIPOOL_THIS_CPU)
		id = smp_processor_id();
	cpu = per_cpu_ptr(heap->cpus, id);
	sgipool_assert(in_task() && !__sgipool_is_shut(&cpu->list));
	__sgipool_enter(&cpu->list, &owner);
	list = cpu_swap_list(cpu, NULL, 0);
	spare = cpu->spare;
	cpu->spare = NULL;
	cpu->refill = SGIPOOL_FIRST_REFILL;
	cpu_leave(cpu, heap->nodes[sgipool_home(cpu_to_node(id))]);

	if (list)
		sgipool_pages_put((struct sgipool_node *)owner, list);
	if (spare)
		sgipool_pages_put((struct sgipool_node *)owner, spare);
}
