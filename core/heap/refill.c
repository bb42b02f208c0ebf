// SPDX-License-Identifier: GPL-2.0
/* Allocating from a heap: from this CPU's lists, which are refilled when they run empty. */
#include "cpu.h"

/* Pops up to @most objects from this CPU's list, and refills nothing. For any context. */
size_t sgipool_heap_take(struct sgipool_heap *heap, void **objs, size_t most)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, false, &owner);
	struct __sgipool_list list;
	void **to = objs, *next;

	if (!cpu)
		return 0;
	/* The compiler can keep a copy in registers. */
	list = cpu->list;
	while (to != objs + most && __sgipool_second(&list, list.link_offset, &next))
		*to++ = __sgipool_unlink(&list, list.link_offset, next);
	cpu->list.head = list.head;
	cpu->list.allocs += to - objs;
	cpu->list.room += to - objs;
	cpu_leave(cpu, owner);
	return to - objs;
}

/* Pops from the list or the spare. If both are empty, may raise *@want to a refill's size. */
static void *refill_pop(struct sgipool_heap *heap, int home, unsigned int *want)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, true, &owner);
	void *obj = NULL, *next;

	if (!cpu)
		return NULL;
	if (__sgipool_is_end(cpu->list.head) && cpu->spare) {
		cpu_swap_list(heap, cpu, cpu->spare, heap->batch);
		cpu->spare = NULL;
	}
	if (__sgipool_second(&cpu->list, cpu->list.link_offset, &next)) {
		obj = __sgipool_unlink(&cpu->list, cpu->list.link_offset, next);
	} else if (!__sgipool_is_end(cpu->list.head)) {
		sgipool_give_up(heap, cpu->list.head, heap->batch - cpu->list.room);
		sgipool_report_damage(heap);
		cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
	} else {
		*want = min(SGIPOOL_FIRST_REFILL << cpu->refills, heap->batch);
		cpu->refills += *want < heap->batch;
		if (owner->nid != home && !in_task() && !sgipool_node_is_full(heap->nodes[home]))
			cpu->wants_home = true;
	}
	cpu_leave(cpu, owner);
	return obj;
}

/*
 * Makes the rest of a batch this CPU's list, and counts the object that came before it. That can
 * fail: since the list was found empty, an interrupt may have filled it, or we may have moved.
 */
static bool refill_install(struct sgipool_node *node, const struct sgipool_batch *batch)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, true, &owner);
	bool fits;

	if (!cpu)
		return false;
	fits = __sgipool_is_end(cpu->list.head) && (node == owner || (!cpu->spare && in_task()));
	if (fits) {
		owner = node;
		cpu->nid = node->nid;
		cpu_swap_list(node->heap, cpu, batch->head, batch->length);
		cpu->list.allocs++;
	}
	cpu_leave(cpu, owner);
	return fits;
}

/* Pops from a @remote list that has objects. Returns NULL if it is damaged. */
static __always_inline void *remote_pop(struct sgipool_heap *heap, struct sgipool_cpu *cpu,
					struct sgipool_remote *remote)
{
	void *obj = remote->head, *next = sgipool_next(heap, obj);

	cpu_assert_entered(cpu);
	if (unlikely(!next || __sgipool_is_end(next) != (remote->length == 1)))
		return NULL;
	__sgipool_link(obj, heap->layout.link_offset)->link = 0;
	*remote = (struct sgipool_remote){ next, remote->length - 1, .nid = remote->nid };
	cpu->list.allocs++;
	return obj;
}

/* Whether this CPU's remote list has objects of @nid. Only a hint. */
static bool refill_has_remote(struct sgipool_heap *heap, int nid)
{
	struct sgipool_remote *remote = cpu_remote(heap, nid);

	return sgipool_peek(remote->nid) == nid && sgipool_peek(remote->length);
}

/*
 * The node to take objects from for @nid. If that has neither free objects nor pages, it is the one
 * that the page allocator has just offered in its place. So calls do not each ask for a page.
 */
static int refill_source(struct sgipool_heap *heap, int nid)
{
	for (int i = 1; i < nr_online_nodes; i++) {
		struct sgipool_node *node = heap->nodes[nid];
		int stand_in = READ_ONCE(node->stand_in);

		if (!sgipool_node_is_full(node) || !sgipool_task_may_use(stand_in))
			break;
		if (READ_ONCE(node->depot.length) || READ_ONCE(node->pages.inbox_length) ||
		    READ_ONCE(node->pages.free) || refill_has_remote(heap, nid))
			break;
		nid = stand_in;
	}
	return nid;
}

/*
 * The quick path's pop for a node whose objects are not on this CPU's own list: another node, or
 * one that is full. The caller counts the object as live.
 */
void *sgipool_heap_take_remote(struct sgipool_heap *heap, int nid)
{
	struct sgipool_cpu *cpu = raw_cpu_ptr(heap->cpus);
	struct sgipool_remote *remote;
	unsigned long gate;
	void *obj = NULL;

	if (unlikely(sgipool_node_is_full(heap->nodes[nid]))) {
		nid = refill_source(heap, nid);
		if (nid == sgipool_peek(cpu->nid) && sgipool_heap_take(heap, &obj, 1))
			return obj;
	} else if (nid == numa_node_id()) {
		return NULL;
	}
	if (!__sgipool_enter(&cpu->list.gate, &gate))
		return NULL;
	remote = cpu_remote(heap, nid);
	if (remote->nid == nid && remote->length)
		obj = remote_pop(heap, cpu, remote);
	__sgipool_open(&cpu->list.gate, gate);
	return obj;
}

/* The same for the spine, which also unparks the gate. An empty list may raise *@want. */
static void *refill_pop_remote(struct sgipool_heap *heap, int nid, unsigned int *want)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, true, &owner);
	struct sgipool_remote *remote;
	void *obj = NULL;

	if (!cpu)
		return NULL;
	remote = cpu_remote(heap, nid);
	if (cpu_remote_serves(heap, remote, nid) && remote->length) {
		obj = remote_pop(heap, cpu, remote);
		if (!obj) {
			sgipool_give_up(heap, remote->head, remote->length);
			sgipool_report_damage(heap);
			*remote = (struct sgipool_remote){};
		}
	} else if (!remote->length) {
		*want = max(heap->batch / 4, SGIPOOL_FIRST_REFILL);
	}
	cpu_leave(cpu, owner);
	return obj;
}

/* As refill_install(), for this CPU's remote list. */
static bool refill_install_remote(struct sgipool_node *node, const struct sgipool_batch *batch)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, true, &owner);
	struct sgipool_remote *remote;
	bool fits;

	if (!cpu)
		return false;
	remote = cpu_remote(node->heap, node->nid);
	/* Nobody would look there for the objects of a list that is at home. */
	fits = !remote->length && (node != owner || node->nid != sgipool_home(NUMA_NO_NODE));
	if (fits) {
		*remote = (struct sgipool_remote){ batch->head, batch->length, .nid = node->nid };
		cpu->list.allocs++;
	}
	cpu_leave(cpu, owner);
	return fits;
}

/* Gets a batch near @nid, keeps its first object, and offers the rest to one of the CPU's lists. */
static void *refill(struct sgipool_heap *heap, gfp_t gfp, int nid, unsigned int want, bool remote)
{
	struct sgipool_batch batch;
	struct sgipool_node *node;
	bool installed;
	void *obj;

	do {
		node = sgipool_get_batch(heap, gfp, nid, want, &batch);
		if (!node)
			return NULL;
		obj = sgipool_batch_pop(heap, &batch);
	} while (!obj);

	if (nid != NUMA_NO_NODE && node->nid != nid && sgipool_task_may_use(nid)) {
		WRITE_ONCE(heap->nodes[nid]->stand_in, node->nid);
		WRITE_ONCE(heap->nodes[nid]->full_at, jiffies);
	}
	installed = !remote && refill_install(node, &batch);
	if (!installed && heap->remotes)
		installed = refill_install_remote(node, &batch);
	if (!installed) {
		sgipool_pages_defer(node, batch.head, batch.length);
		atomic64_inc(&node->allocs);
	}
	return obj;
}

static void *refill_alloc_remote(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	unsigned int want = 1;
	void *obj = refill_pop_remote(heap, nid, &want);

	if (obj)
		return obj;
	return refill(heap, gfp, nid, want, true);
}

/* Whether an empty CPU list is to stay so, since it is not @nid's. Only a task can change that. */
static bool refill_takes_remote(struct sgipool_heap *heap, int nid)
{
	if (sgipool_peek(raw_cpu_ptr(heap->cpus)->nid) == nid)
		return false;
	return !in_task() || refill_has_remote(heap, nid);
}

void *sgipool_heap_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	int home = sgipool_home(NUMA_NO_NODE), source;
	unsigned int want = 1;
	void *obj;

	if (nid != NUMA_NO_NODE && sgipool_home(nid) != home) {
		source = refill_source(heap, sgipool_home(nid));
		if (source != home)
			return refill_alloc_remote(heap, gfp, source);
	}
	obj = refill_pop(heap, home, &want);
	if (obj)
		return obj;
	if (nid == NUMA_NO_NODE && sgipool_task_has_policy(home))
		return refill(heap, gfp, NUMA_NO_NODE, want, false);
	source = refill_source(heap, home);
	if (refill_takes_remote(heap, source))
		return refill_alloc_remote(heap, gfp, source);
	return refill(heap, gfp, source, want, false);
}
