// SPDX-License-Identifier: GPL-2.0
/*
 * The top tier: each CPU's list, which the inline paths pop and push, and a
 * spare batch behind it. With the spare, a CPU must move a whole batch's worth
 * of objects in one direction between two visits to the depot.
 *
 * All of a CPU's objects belong to one node, the owner in its gate. That is the
 * CPU's home node unless a refill had to go further. An interrupt may not change the
 * owner: it could land after a task has read the gate and before it has shut it, and
 * the task would then put the old owner back.
 *
 * A gate can also be parked. It then holds its owner without __SGIPOOL_OPEN.
 *
 *	       ageing, from any CPU             ageing, a grace period later
 *	open  ----------------------->  parked  ---------------------------->  drained,
 *	      <-----------------------                                         and parked
 *	       the CPU's next slow call
 *
 * That is how an unused list is drained without disturbing its CPU. A call that read the
 * gate just before it was parked goes on, and overwrites it. But such a call has preemption
 * off, so it ends before the grace period does. A gate that is still parked then can be
 * entered only by cmpxchg(), which its CPU and ageing both use.
 */
#include "heap.h"

/* How often to interrupt a CPU that keeps being caught inside a call. */
#define IPI_TRIES	8

/* One call's sorting cannot empty more pages than this, so releasing keeps up. */
#define RELEASE_PER_CALL	(SGIPOOL_SORT_BUDGET / (SGIPOOL_COST_OF_EMPTYING + 1) + 2)

/* A single allocation in the middle of a mass free should not slow much of the rest. */
#define EVACUATE_PER_ALLOC	8U

/* What a drain has taken from a CPU. */
struct drained {
	struct sgipool_heap *heap;
	struct sgipool_node *node;
	void *list;
	void *spare;
};

static struct sgipool_node *gate_node(unsigned long gate)
{
	return (struct sgipool_node *)(gate & ~__SGIPOOL_OPEN);
}

/* Shuts the gate if it still holds @gate. Its barrier pairs with cpu_drain_remote()'s release. */
static bool cpu_seize(struct sgipool_cpu *cpu, unsigned long gate)
{
	unsigned long shut = (unsigned long)&cpu->list;

	return gate != shut && cmpxchg(&cpu->list.gate, gate, shut) == gate;
}

/* An interrupt leaves a stranded list parked, since only ageing can then change its owner. */
static noinline bool cpu_unpark(struct sgipool_heap *heap, struct sgipool_cpu *cpu,
				unsigned long gate)
{
	if ((sgipool_peek(cpu->stranded) && !in_task()) || !cpu_seize(cpu, gate))
		return false;
	cpu->stranded = false;
	sgipool_age_later(heap);
	return true;
}

/* Returns this CPU's lists with their gate shut, or NULL if somebody else has them. */
static __always_inline struct sgipool_cpu *cpu_enter(struct sgipool_heap *heap,
						     struct sgipool_node **owner)
{
	struct sgipool_cpu *cpu = get_cpu_ptr(heap->cpus);
	unsigned long gate;

	if (likely(__sgipool_enter(&cpu->list, &gate)) || cpu_unpark(heap, cpu, gate)) {
		*owner = gate_node(gate);
		return cpu;
	}
	put_cpu_ptr(heap->cpus);
	return NULL;
}

static __always_inline void cpu_leave(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	sgipool_assert(__sgipool_is_shut(&cpu->list) && cpu->nid == owner->nid);
	sgipool_assert(__sgipool_is_end(cpu->list.head) ||
		       sgipool_node_of(cpu->list.head) == owner);
	sgipool_assert(!cpu->spare || sgipool_node_of(cpu->spare) == owner);
	__sgipool_open(&cpu->list, sgipool_owner_word(&owner->owner));
	preempt_enable();
}

/* Replaces the list, and returns the old one's head. */
static void *cpu_swap_list(struct sgipool_heap *heap, struct sgipool_cpu *cpu, void *head,
			   unsigned int length)
{
	sgipool_assert(length <= heap->batch && __sgipool_is_end(head) == !length);
	swap(cpu->list.head, head);
	cpu->list.mark = cpu->list.allocs - (heap->batch - length);
	return head;
}

static struct drained cpu_detach(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	struct sgipool_heap *heap = owner->heap;
	struct drained drained = {
		heap, owner, cpu_swap_list(heap, cpu, heap->end, 0), cpu->spare ?: heap->end
	};

	cpu->spare = NULL;
	cpu->refills = 0;
	cpu->scattered = false;
	return drained;
}

static void cpu_defer(struct drained drained)
{
	sgipool_pages_defer(drained.node, drained.list);
	sgipool_pages_defer(drained.node, drained.spare);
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

/* The gate starts parked, so that the CPU's first call tells ageing about it. */
void sgipool_cpu_init(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->list.secret = heap->secret;
	cpu->list.link_offset = heap->layout.link_offset;
	cpu_swap_list(heap, cpu, heap->end, 0);
	cpu->nid = sgipool_home(cpu_to_node(id));
	cpu->list.gate = (unsigned long)heap->nodes[cpu->nid];
}

/* Pops from the list or the spare. If both are empty, may raise *@want to a refill's size. */
static void *cpu_pop(struct sgipool_heap *heap, int home, unsigned int *want)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, &owner);
	void *obj = NULL;

	if (!cpu)
		return NULL;
	if (__sgipool_is_end(cpu->list.head) && cpu->spare) {
		cpu_swap_list(heap, cpu, cpu->spare, heap->batch);
		cpu->spare = NULL;
	}
	if (!__sgipool_is_end(cpu->list.head)) {
		obj = __sgipool_unlink(&cpu->list, cpu->list.link_offset);
	} else if (owner->nid == home || in_task()) {
		*want = min(SGIPOOL_FIRST_REFILL << cpu->refills, heap->batch);
		cpu->refills += *want < heap->batch;
	} else {
		cpu->stranded = true;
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
	if (__sgipool_is_end(cpu->list.head) && (node == owner || (!cpu->spare && in_task()))) {
		owner = node;
		cpu->nid = node->nid;
		cpu_swap_list(node->heap, cpu, batch->head, batch->length);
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
	if (nid == NUMA_NO_NODE && sgipool_task_has_policy(home))
		home = NUMA_NO_NODE;
	node = sgipool_get_batch(heap, gfp, home, want, &batch);
	if (!node)
		return NULL;
	obj = local ? cpu_install(node, &batch) : NULL;
	if (obj)
		return obj;

	obj = sgipool_batch_pop(heap, &batch);
	sgipool_pages_defer(node, batch.head);
	atomic64_inc(&node->allocs);
	return obj;
}

/*
 * Makes room on a full list. Sorting a whole batch into its pages would take too long
 * for one call, so if the depot has no room, only the list's first objects go.
 * Returns how many did.
 */
static unsigned int cpu_spill(struct sgipool_cpu *cpu, struct sgipool_node *node)
{
	void *spare = cpu->spare, *head = cpu->list.head;
	int budget = SGIPOOL_SORT_BUDGET;
	unsigned int sorted;

	/* sgipool_heads_a_list() must not find here what others can already allocate. */
	WRITE_ONCE(cpu->spare, NULL);
	if (!spare || sgipool_depot_push(node, spare)) {
		cpu->spare = cpu_swap_list(node->heap, cpu, node->heap->end, 0);
		return 0;
	}
	WRITE_ONCE(cpu->spare, spare);
	WRITE_ONCE(cpu->list.head, node->heap->end);

	/* The inbox and a depot that is being emptied share the budget. */
	if (READ_ONCE(node->pages.inbox_length) ||
	    (READ_ONCE(node->depot.length) && sgipool_depot_refused(node, 0)))
		budget /= 4;
	sorted = sgipool_pages_sort(node, &head, budget);
	cpu->list.head = head;
	cpu->list.mark -= sorted;
	cpu->scattered = true;

	if (budget != SGIPOOL_SORT_BUDGET) {
		if (READ_ONCE(node->pages.inbox_length))
			sgipool_pages_sort(node, NULL, SGIPOOL_SORT_BUDGET - budget);
		else
			sgipool_depot_evict(node, false);
	}
	sgipool_depot_refused(node, sorted);
	return sorted;
}

/* A home object has met a remote owner. Returns the owner from now on. */
static noinline struct sgipool_node *cpu_go_home(struct sgipool_cpu *cpu,
						 struct sgipool_node *owner,
						 struct sgipool_node *home)
{
	if (!in_task())
		cpu->stranded = true;
	if (!in_task() || sgipool_task_has_policy(home->nid))
		return owner;
	cpu_defer(cpu_detach(cpu, owner));
	cpu->nid = home->nid;
	return home;
}

/*
 * After a free to an evacuating page, returns how many more pages to evacuate: some for each
 * allocation since the last look. The first that shows allocations also drops what a mass
 * free left on the lists, since each of those objects would keep a page of its own.
 */
static unsigned int cpu_compact(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	u16 allocs = cpu->list.allocs - cpu->seen_allocs;

	cpu->seen_allocs += allocs;
	if (!allocs || !cpu->scattered)
		return min(allocs * EVACUATE_PER_ALLOC, SGIPOOL_EVACUATE_PAGES);
	cpu_defer(cpu_detach(cpu, owner));
	return 0;
}

void sgipool_heap_free(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj), *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, &owner);
	bool listed = false, sorted = true;
	unsigned int evacuate = 0;
	long excess;

	if (cpu) {
		if (unlikely(node != owner) && node->nid == sgipool_home(NUMA_NO_NODE))
			owner = cpu_go_home(cpu, owner, node);
		listed = __sgipool_owner_of(obj) == sgipool_owner_word(&owner->owner);
		if (listed) {
			sorted = __sgipool_is_full(&cpu->list) && cpu_spill(cpu, node);
			__sgipool_relink(&cpu->list, obj, cpu->list.link_offset);
			if (sorted)
				cpu->seen_allocs = cpu->list.allocs;
		} else if (node == owner && !__sgipool_is_end(cpu->list.head)) {
			evacuate = cpu_compact(cpu, owner);
		}
		cpu_leave(cpu, owner);
	}
	if (!listed)
		sgipool_pages_put_one(obj);
	if (!sorted)
		return;

	excess = READ_ONCE(node->pages.empty) - SGIPOOL_EMPTY_PAGES;
	if (excess > 0)
		sgipool_pages_release(node, min_t(long, excess, listed ? RELEASE_PER_CALL : 2));
	sgipool_pages_evacuate(node, evacuate);
}

/* Whether @obj is plainly free already. Needs no lock, since a live object heads no list. */
bool sgipool_heads_a_list(const void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);
	struct sgipool_cpu *cpu = raw_cpu_ptr(node->heap->cpus);

	return sgipool_peek(cpu->list.head) == obj || sgipool_peek(cpu->spare) == obj ||
	       sgipool_page_is_headed_by(obj);
}

/* Within bounds always, and exact while that CPU leaves the heap alone. */
unsigned int sgipool_cpu_length(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	long room = (unsigned long)sgipool_peek(cpu->list.allocs) - sgipool_peek(cpu->list.mark);

	return heap->batch - clamp_t(long, room, 0, heap->batch) +
	       (sgipool_peek(cpu->spare) ? heap->batch : 0);
}

/* Drains a list into the inbox and parks it at home, if its gate still holds @gate. */
static bool cpu_drain_remote(struct sgipool_heap *heap, int id, unsigned long gate)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	struct drained drained;

	scoped_guard(raw_spinlock, &heap->drain_lock) {
		if (!cpu_seize(cpu, gate))
			return false;
		drained = cpu_detach(cpu, gate_node(gate));
		cpu->stranded = false;
		cpu->nid = sgipool_home(cpu_to_node(id));
		/* Pairs with cmpxchg() in cpu_seize(), which must see the empty lists. */
		smp_store_release(&cpu->list.gate, (unsigned long)heap->nodes[cpu->nid]);
		cpu_defer(drained);
	}
	return true;
}

/*
 * Parks an open gate, and drains one that has stayed parked. A grace period must pass
 * between two calls. Returns whether the CPU needs another.
 */
bool sgipool_cpu_age(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	unsigned long gate = READ_ONCE(cpu->list.gate);

	if (gate & __SGIPOOL_OPEN) {
		cmpxchg(&cpu->list.gate, gate, gate & ~__SGIPOOL_OPEN);
		return true;
	}
	return !cpu_drain_remote(heap, id, gate);
}

/* For a CPU that is offline, or a heap that nobody uses any more. */
void sgipool_cpu_drain_unused(struct sgipool_heap *heap, int id)
{
	/* Only ageing can change the gate meanwhile. */
	while (!cpu_drain_remote(heap, id, READ_ONCE(per_cpu_ptr(heap->cpus, id)->list.gate)))
		cpu_relax();
}

static void cpu_drain_ipi(void *data)
{
	struct drained *drained = data;
	struct sgipool_cpu *cpu = this_cpu_ptr(drained->heap->cpus);
	unsigned long gate = READ_ONCE(cpu->list.gate);

	if (!cpu_seize(cpu, gate))
		return;
	*drained = cpu_detach(cpu, gate_node(gate));
	/* Open or parked, the gate goes back as it was. Pairs with cmpxchg() in cpu_seize(). */
	smp_store_release(&cpu->list.gate, gate);
}

/* Drains a CPU's lists into the inbox at once. It needs no help from that CPU's scheduler. */
void sgipool_cpu_drain_by_ipi(struct sgipool_heap *heap, int id)
{
	struct drained drained = { heap };

	for (int i = 0; i < IPI_TRIES && !drained.node && sgipool_cpu_length(heap, id); i++) {
		scoped_guard(raw_spinlock, &heap->drain_lock) {
			smp_call_function_single(id, cpu_drain_ipi, &drained, true);
			if (drained.node)
				cpu_defer(drained);
		}
	}
}
