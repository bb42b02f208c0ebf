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
 * Objects that the CPU frees to another node, or asks for from one, gather on a remote
 * list. Each serves one node at a time, and trades whole batches with that node's depot.
 *
 * Whatever this file adds to a CPU's lists or takes from them, it notes in heap->moved. The
 * rest of their length is thus the work of the inline and quick paths, which count no frees.
 */
#include <linux/cpu.h>

#include "remote.h"

/* A single allocation in the middle of a mass free should not slow much of the rest. */
#define EVACUATE_PER_ALLOC	8U

/* A remote list changes node once so many calls in a row were for others. */
#define REMOTE_PATIENCE	32

/* A drain takes the list, the spare and the remote lists. */
static_assert(2 + SGIPOOL_REMOTE_LISTS <= SGIPOOL_CPU_LISTS);

static struct sgipool_node *gate_node(unsigned long gate)
{
	return (struct sgipool_node *)(gate & ~__SGIPOOL_OPEN);
}

/* An interrupt leaves a stranded list parked, since only ageing can then change its owner. */
static noinline bool cpu_unpark(struct sgipool_heap *heap, struct sgipool_cpu *cpu,
				unsigned long gate)
{
	if (sgipool_peek(cpu->stranded) && !in_task())
		return false;
	if (!sgipool_gate_unpark(&heap->store, &cpu->list.gate, gate))
		return false;
	cpu->stranded = false;
	return true;
}

/* Returns this CPU's lists with their gate shut, or NULL if somebody else has them. */
static __always_inline struct sgipool_cpu *cpu_enter(struct sgipool_heap *heap,
						     struct sgipool_node **owner)
{
	struct sgipool_cpu *cpu = get_cpu_ptr(heap->cpus);
	unsigned long gate;

	if (likely(__sgipool_enter(&cpu->list.gate, &gate)) || cpu_unpark(heap, cpu, gate)) {
		*owner = gate_node(gate);
		raw_cpu_add(*heap->moved, cpu->list.room);
		return cpu;
	}
	put_cpu_ptr(heap->cpus);
	return NULL;
}

static __always_inline void cpu_leave(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	sgipool_assert(__sgipool_is_shut(&cpu->list.gate) && cpu->nid == owner->nid);
	sgipool_assert(__sgipool_is_end(cpu->list.head) ||
		       sgipool_node_of(cpu->list.head) == owner);
	sgipool_assert(!cpu->spare || sgipool_node_of(cpu->spare) == owner);
	raw_cpu_sub(*owner->heap->moved, cpu->list.room);
	__sgipool_open(&cpu->list.gate, sgipool_owner_word(&owner->owner));
	preempt_enable();
}

/* Replaces the list, and returns the old one's head. */
static void *cpu_swap_list(struct sgipool_heap *heap, struct sgipool_cpu *cpu, void *head,
			   unsigned int length)
{
	sgipool_assert(length <= heap->batch && __sgipool_is_end(head) == !length);
	swap(cpu->list.head, head);
	cpu->list.room = heap->batch - length;
	return head;
}

/* Takes the list and the spare. The caller must have the gate. */
static void cpu_detach_own(struct sgipool_drain *drain, struct sgipool_cpu *cpu)
{
	struct sgipool_heap *heap = sgipool_heap_from(drain->store);

	drain->lengths[0] = heap->batch - cpu->list.room;
	drain->lists[0] = cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
	drain->lengths[1] = cpu->spare ? heap->batch : 0;
	drain->lists[1] = cpu->spare;
	cpu->spare = NULL;
	cpu->refills = 0;
	cpu->scattered = false;
}

/* The objects on a CPU's lists, without the spare. The caller must have its gate. */
static long cpu_listed(struct sgipool_heap *heap, int id)
{
	return (long)sgipool_cpu_length(heap, id, NUMA_NO_NODE) -
	       (per_cpu_ptr(heap->cpus, id)->spare ? (long)heap->batch : 0);
}

void sgipool_cpu_detach(struct sgipool_drain *drain, int id)
{
	struct sgipool_heap *heap = sgipool_heap_from(drain->store);
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	long before = cpu_listed(heap, id);

	if (drain->nid == NUMA_NO_NODE || drain->nid == cpu->nid)
		cpu_detach_own(drain, cpu);
	for (unsigned int i = 0; i < sgipool_remote_lists(); i++) {
		struct sgipool_remote *remote = per_cpu_ptr(heap->remotes, id) + i;

		if (remote->length && (drain->nid == NUMA_NO_NODE || drain->nid == remote->nid)) {
			drain->lists[2 + i] = remote->head;
			drain->lengths[2 + i] = remote->length;
			*remote = (struct sgipool_remote){};
		}
	}
	/* The gate was seized and not entered, so nobody else notes the change. */
	*per_cpu_ptr(heap->moved, id) += cpu_listed(heap, id) - before;
}

/* Moves the lists, each of which is of one node, to the inboxes. */
void sgipool_cpu_defer(const struct sgipool_drain *drain)
{
	for (int i = 0; i < ARRAY_SIZE(drain->lists); i++)
		if (drain->lengths[i] && !__sgipool_is_end(drain->lists[i]))
			sgipool_pages_defer(sgipool_node_of(drain->lists[i]), drain->lists[i],
					    drain->lengths[i]);
}

/* Moves this CPU's list and its spare to the inbox. */
static void cpu_drop_lists(struct sgipool_heap *heap)
{
	struct sgipool_drain drain = { .store = &heap->store };

	cpu_detach_own(&drain, this_cpu_ptr(heap->cpus));
	sgipool_cpu_defer(&drain);
}

unsigned long sgipool_cpu_rehome(struct sgipool_store *store, int id)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->stranded = false;
	cpu->nid = sgipool_home(cpu_to_node(id));
	return (unsigned long)heap->nodes[cpu->nid];
}

void sgipool_cpu_init(struct sgipool_heap *heap, int id)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->list.encoder = heap->encoder;
	cpu->list.decoder = heap->decoder;
	cpu->list.link_offset = heap->layout.link_offset;
	cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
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
		if (!__sgipool_unlink(&cpu->list, cpu->list.link_offset, &obj)) {
			sgipool_give_up(heap, cpu->list.head, heap->batch - cpu->list.room);
			cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
		}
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
 * Makes the rest of a batch this CPU's list, and counts the object that came before it. That can
 * fail: since the list was found empty, an interrupt may have filled it, or we may have moved.
 */
static bool cpu_install(struct sgipool_node *node, const struct sgipool_batch *batch)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, &owner);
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

/* Counts a call for another node. Returns whether that made the list give up its objects. */
static noinline bool cpu_remote_missed(struct sgipool_heap *heap, struct sgipool_remote *remote)
{
	struct sgipool_remote old = *remote;

	if (++remote->misses < REMOTE_PATIENCE)
		return false;
	*remote = (struct sgipool_remote){};
	sgipool_pages_defer(heap->nodes[old.nid], old.head, old.length);
	return true;
}

/* Whether the remote list is @nid's, or empty. */
static __always_inline bool cpu_remote_serves(struct sgipool_heap *heap,
					      struct sgipool_remote *remote, int nid)
{
	return likely(remote->nid == nid) || !remote->length || cpu_remote_missed(heap, remote);
}

/* Pops from this CPU's remote list, if that has objects of node @nid. */
static void *cpu_pop_remote(struct sgipool_heap *heap, int nid)
{
	struct sgipool_remote *remote;
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, &owner);
	void *obj = NULL;

	if (!cpu)
		return NULL;
	remote = sgipool_remote(heap, nid);
	raw_cpu_sub(*heap->moved, remote->length);
	if (cpu_remote_serves(heap, remote, nid) && remote->length) {
		obj = sgipool_remote_unlink(heap, &cpu->list, remote);
		if (!obj) {
			sgipool_give_up(heap, remote->head, remote->length);
			*remote = (struct sgipool_remote){};
		}
	}
	raw_cpu_add(*heap->moved, (long)remote->length);
	cpu_leave(cpu, owner);
	return obj;
}

/* Makes a batch this CPU's remote list, if that is empty. */
static bool cpu_install_remote(struct sgipool_node *node, const struct sgipool_batch *batch)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(node->heap, &owner);
	struct sgipool_remote *remote;
	bool empty;

	if (!cpu)
		return false;
	remote = sgipool_remote(node->heap, node->nid);
	empty = !remote->length;
	if (empty) {
		*remote = (struct sgipool_remote){ batch->head, batch->length, .nid = node->nid };
		raw_cpu_add(*node->heap->moved, batch->length);
	}
	cpu_leave(cpu, owner);
	return empty;
}

/* How many objects to fetch for another node's sake. The list may be serving a third one. */
static unsigned int cpu_remote_want(struct sgipool_heap *heap, int nid)
{
	if (sgipool_peek(sgipool_remote(heap, nid)->length))
		return 1;
	return max(heap->batch / 4, SGIPOOL_FIRST_REFILL);
}

void *sgipool_heap_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid)
{
	int home = sgipool_home(nid);
	bool local = nid == NUMA_NO_NODE || home == sgipool_home(NUMA_NO_NODE);
	unsigned int want = local ? 1 : cpu_remote_want(heap, home);
	void *obj = local ? cpu_pop(heap, home, &want) : cpu_pop_remote(heap, home);
	struct sgipool_batch batch;
	struct sgipool_node *node;

	if (obj)
		return obj;
	if (nid == NUMA_NO_NODE && sgipool_task_has_policy(home))
		home = NUMA_NO_NODE;
	do {
		node = sgipool_get_batch(heap, gfp, home, want, &batch);
		if (!node)
			return NULL;
		obj = sgipool_batch_pop(heap, &batch);
	} while (!obj);
	if (local && cpu_install(node, &batch))
		return obj;

	if (batch.length && (local || node->nid != home || !cpu_install_remote(node, &batch)))
		sgipool_pages_defer(node, batch.head, batch.length);
	atomic64_inc(&node->allocs);
	return obj;
}

/*
 * Shortens a full list for which the depot has no room. Sorting a whole batch into its
 * blocks would take too long for one call, so only the first objects go. Returns how many.
 */
static unsigned int cpu_shed(struct sgipool_node *node, void **list)
{
	struct sgipool_batch full = { .head = *list, .length = node->heap->batch };
	int budget = SGIPOOL_SORT_BUDGET;
	unsigned int sorted;

	/* sgipool_heads_a_list() must not find here what others can already allocate. */
	WRITE_ONCE(*list, __SGIPOOL_END);
	/* The inbox and a depot that is being emptied share the budget. */
	if (READ_ONCE(node->pages.inbox_length) ||
	    (READ_ONCE(node->depot.length) && sgipool_depot_refused(node, 0)))
		budget /= 4;
	sorted = sgipool_pages_sort(node, &full, budget);
	WRITE_ONCE(*list, full.head);

	if (budget != SGIPOOL_SORT_BUDGET) {
		if (READ_ONCE(node->pages.inbox_length))
			sgipool_pages_sort(node, NULL, SGIPOOL_SORT_BUDGET - budget);
		else
			sgipool_depot_evict(node, false);
	}
	sgipool_depot_refused(node, sorted);
	return node->heap->batch - full.length;
}

/* Offers the depot the full batch at *@list, and leaves NULL there if it goes. */
static bool cpu_offer(struct sgipool_node *node, void **list)
{
	void *head = *list;

	/* As in cpu_shed(). */
	WRITE_ONCE(*list, NULL);
	if (sgipool_depot_push(node, head))
		return true;
	WRITE_ONCE(*list, head);
	return false;
}

/* Pushes to the list. Returns whether making room there took objects to their blocks. */
static bool cpu_push(struct sgipool_cpu *cpu, struct sgipool_node *node, void *obj)
{
	bool shed = !cpu->list.room && cpu->spare && !cpu_offer(node, &cpu->spare);

	if (shed) {
		cpu->list.room += cpu_shed(node, &cpu->list.head);
		WRITE_ONCE(node->pages.shed_at, jiffies);
		cpu->scattered = true;
		cpu->seen_allocs = cpu->list.allocs;
	} else if (!cpu->list.room) {
		cpu->spare = cpu_swap_list(node->heap, cpu, __SGIPOOL_END, 0);
	}
	cpu->list.room--;
	__sgipool_relink(&cpu->list, obj, cpu->list.link_offset);
	return shed;
}

/* The same for a remote list that is empty, or @node's already. */
static bool cpu_push_remote(struct sgipool_remote *remote, struct sgipool_node *node, void *obj)
{
	bool full = remote->length == node->heap->batch;
	bool shed = full && !cpu_offer(node, &remote->head);

	if (full)
		remote->length -= shed ? cpu_shed(node, &remote->head) : remote->length;
	sgipool_set_next(node->heap, obj, remote->length ? remote->head : __SGIPOOL_END);
	*remote = (struct sgipool_remote){ obj, remote->length + 1, .nid = node->nid };
	return shed;
}

/* @node's object has met another owner. If @node is home, it becomes the owner where it can. */
static noinline struct sgipool_node *cpu_go_home(struct sgipool_cpu *cpu,
						 struct sgipool_node *owner,
						 struct sgipool_node *node)
{
	if (node->nid != sgipool_home(NUMA_NO_NODE))
		return owner;
	if (!in_task())
		cpu->stranded = true;
	if (!in_task() || sgipool_task_has_policy(node->nid))
		return owner;
	cpu_drop_lists(node->heap);
	cpu->nid = node->nid;
	return node;
}

/*
 * After a free to an evacuating block, returns how many more blocks to evacuate: some for each
 * allocation since the last look. The first two that show allocations instead drop what a mass
 * free left on the lists, since each of those objects would keep a block of its own.
 */
static unsigned int cpu_compact(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	u16 allocs = cpu->list.allocs - cpu->seen_allocs;

	cpu->seen_allocs += allocs;
	if (!allocs || !cpu->scattered)
		return min(allocs * EVACUATE_PER_ALLOC, SGIPOOL_EVACUATE_PAGES);
	if (cpu->spare)
		sgipool_pages_defer(owner, xchg(&cpu->spare, NULL), owner->heap->batch);
	else
		cpu_drop_lists(owner->heap);
	return 0;
}

/* One call's sorting cannot empty more pages than this, so releasing keeps up. */
static unsigned int cpu_release_limit(unsigned int order)
{
	unsigned int cost = 1 + SGIPOOL_COST_OF_REFILING + (SGIPOOL_COST_OF_RELEASING << order);

	return (SGIPOOL_SORT_BUDGET / cost + 2) << order;
}

void sgipool_heap_free(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj), *owner;
	struct sgipool_heap *heap = node->heap;
	struct sgipool_cpu *cpu = cpu_enter(heap, &owner);
	bool listed = false, shed = false;
	struct sgipool_remote *remote;
	unsigned int evacuate = 0;
	long excess;

	if (cpu) {
		if (unlikely(node != owner) && owner->nid != numa_node_id())
			owner = cpu_go_home(cpu, owner, node);
		listed = __sgipool_owner_of(obj) == sgipool_owner_word(&node->owner);
		if (node != owner) {
			remote = sgipool_remote(heap, node->nid);
			raw_cpu_sub(*heap->moved, remote->length);
			listed = listed && cpu_remote_serves(heap, remote, node->nid);
			shed = listed && cpu_push_remote(remote, node, obj);
			raw_cpu_add(*heap->moved, (long)remote->length);
		} else if (listed) {
			shed = cpu_push(cpu, node, obj);
		} else if (!__sgipool_is_end(cpu->list.head)) {
			evacuate = cpu_compact(cpu, owner);
		}
		cpu_leave(cpu, owner);
	}
	if (listed && !shed)
		return;
	if (!listed)
		sgipool_pages_put_one(obj);

	excess = READ_ONCE(node->pages.empty) - SGIPOOL_EMPTY_PAGES;
	if (excess > 0)
		sgipool_pages_release(node, min_t(long, excess, shed ?
						  cpu_release_limit(heap->layout.order) : 2));
	sgipool_pages_evacuate(node, evacuate);
}

/* Whether @obj is plainly free already. Needs no lock, since a live object heads no list. */
bool sgipool_heads_a_list(const void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);
	struct sgipool_heap *heap = node->heap;
	struct sgipool_cpu *cpu = raw_cpu_ptr(heap->cpus);

	return sgipool_peek(cpu->list.head) == obj || sgipool_peek(cpu->spare) == obj ||
	       (heap->remotes && sgipool_peek(sgipool_remote(heap, node->nid)->head) == obj) ||
	       block_is_headed_by(&heap->layout, obj);
}

/*
 * How many objects of node @nid, or with NUMA_NO_NODE of any, a CPU has. Within bounds
 * always, and exact while that CPU leaves the heap alone.
 */
unsigned int sgipool_cpu_length(struct sgipool_heap *heap, int id, int nid)
{
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
	unsigned int length = 0;

	if (nid == NUMA_NO_NODE || nid == sgipool_peek(cpu->nid))
		length = heap->batch - max(sgipool_peek(cpu->list.room), 0) +
			 (sgipool_peek(cpu->spare) ? heap->batch : 0);
	for (unsigned int i = 0; i < sgipool_remote_lists(); i++) {
		struct sgipool_remote *remote = per_cpu_ptr(heap->remotes, id) + i;

		if (nid == NUMA_NO_NODE || nid == sgipool_peek(remote->nid))
			length += sgipool_peek(remote->length);
	}
	return length;
}

struct census {
	struct sgipool_heap *heap;
	int id;
	long popped;
};

/* Goes on to the next CPU, unless this one was caught inside a call. */
static void cpu_count_popped(void *data)
{
	struct census *census = data;
	struct sgipool_heap *heap = census->heap;

	if (__sgipool_is_shut(&per_cpu_ptr(heap->cpus, census->id)->list.gate))
		return;
	census->popped += *per_cpu_ptr(heap->moved, census->id) - cpu_listed(heap, census->id);
	census->id = cpumask_next(census->id, cpu_possible_mask);
}

/*
 * The pops less the pushes that the inline and quick paths have ever made. Those paths must
 * be closed. Calls of this file may go on, and do not change the result. It interrupts each CPU.
 */
long sgipool_heap_popped(struct sgipool_heap *heap)
{
	struct census census = { heap, cpumask_first(cpu_possible_mask) };

	cpus_read_lock();
	while (census.id < nr_cpu_ids) {
		scoped_guard(raw_spinlock, &heap->store.drain_lock) {
			if (cpu_online(census.id))
				smp_call_function_single(census.id, cpu_count_popped, &census,
							 true);
			else
				cpu_count_popped(&census);
		}
		cond_resched();
	}
	cpus_read_unlock();
	return census.popped;
}
