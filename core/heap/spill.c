// SPDX-License-Identifier: GPL-2.0
/* Freeing to a heap: to this CPU's lists, which spill into the lower tiers when they are full. */
#include "cpu.h"

/* Whether @obj may be pushed after @last: it differs, and is in its page or one of @owner's. */
static bool spill_may_follow(const void *obj, const void *last, unsigned long owner)
{
	unsigned long differing = (unsigned long)obj ^ (unsigned long)last;

	if (likely(differing - 1 < PAGE_SIZE - 1))
		return true;
	return differing && __sgipool_may_be_pooled(obj) && __sgipool_owner_of(obj) == owner;
}

/*
 * Pushes up to @most of any pointers to this CPU's list, and spills nothing. It stops at one that
 * does not belong there, or is plainly free already. For any context.
 */
size_t sgipool_heap_give(struct sgipool_heap *heap, void **objs, size_t most)
{
	struct sgipool_node *owner;
	struct sgipool_cpu *cpu = cpu_enter(heap, false, &owner);
	void **from = objs, **end, *last;
	struct __sgipool_list list;

	if (!cpu)
		return 0;
	/* The compiler can keep a copy in registers. */
	list = cpu->list;
	end = objs + min_t(size_t, most, list.room);
	last = list.head;
	/* For an empty list, any address will do whose page holds no object. */
	if (__sgipool_is_end(last))
		last = cpu;
	while (from < end && spill_may_follow(*from, last, sgipool_owner_word(&owner->owner))) {
		last = *from++;
		__sgipool_relink(&list, last, list.link_offset);
	}
	cpu->list.head = list.head;
	cpu->list.room -= from - objs;
	cpu_leave(cpu, owner);
	return from - objs;
}

/*
 * Shortens a full list for which the depot has no room. Sorting a whole batch into its
 * blocks would take too long for one call, so only the first objects go. Returns how many.
 */
static unsigned int spill_shed(struct sgipool_node *node, void **list)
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
static bool spill_offer(struct sgipool_node *node, void **list)
{
	void *head = *list;

	/* As in spill_shed(). */
	WRITE_ONCE(*list, NULL);
	if (sgipool_depot_push(node, head))
		return true;
	WRITE_ONCE(*list, head);
	return false;
}

/* Pushes to the list. Returns whether making room there took objects to their blocks. */
static bool spill_push(struct sgipool_cpu *cpu, struct sgipool_node *node, void *obj)
{
	bool shed = !cpu->list.room && cpu->spare && !spill_offer(node, &cpu->spare);

	if (shed) {
		cpu->list.room += spill_shed(node, &cpu->list.head);
		WRITE_ONCE(node->pages.shed_at, jiffies);
		cpu->scattered = true;
		cpu->seen_allocs = cpu->list.allocs;
	} else if (!cpu->list.room) {
		cpu->spare = cpu_swap_list(node->heap, cpu, __SGIPOOL_END, 0);
		sgipool_age_later(&node->heap->store);
	}
	cpu->list.room--;
	__sgipool_relink(&cpu->list, obj, cpu->list.link_offset);
	return shed;
}

static __always_inline void remote_push(struct sgipool_remote *remote, struct sgipool_node *node,
					void *obj)
{
	sgipool_set_next(node->heap, obj, remote->head);
	*remote = (struct sgipool_remote){ obj, remote->length + 1, .nid = node->nid };
}

/* As spill_push(), for a remote list that is empty, or @node's already. */
static bool spill_push_remote(struct sgipool_remote *remote, struct sgipool_node *node, void *obj)
{
	bool shed = false;

	if (remote->length == node->heap->batch) {
		shed = !spill_offer(node, &remote->head);
		if (shed)
			remote->length -= spill_shed(node, &remote->head);
		else
			remote->length = 0;
		sgipool_age_later(&node->heap->store);
	}
	if (!remote->length)
		remote->head = __SGIPOOL_END;
	remote_push(remote, node, obj);
	return shed;
}

/* The quick path's push for another node. It declines what may be a double free. */
bool sgipool_heap_give_remote(struct sgipool_heap *heap, void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);
	struct sgipool_remote *remote = cpu_remote(heap, node->nid);
	struct sgipool_cpu *cpu = raw_cpu_ptr(heap->cpus);
	unsigned long gate;
	bool fits;

	if (node->heap != heap || __sgipool_owner_of(obj) != sgipool_owner_word(&node->owner) ||
	    !__sgipool_enter(&cpu->list.gate, &gate))
		return false;
	/* Only the spine brings a CPU's own list back to its home node. */
	fits = cpu->nid == numa_node_id() && cpu->nid != node->nid && remote->nid == node->nid &&
	       remote->length && remote->length < heap->batch && remote->head != obj;
	if (fits)
		remote_push(remote, node, obj);
	__sgipool_open(&cpu->list.gate, gate);
	return fits;
}

/* @node's object has met another owner. If @node is home, it becomes the owner where it can. */
static noinline struct sgipool_node *spill_go_home(struct sgipool_cpu *cpu,
						   struct sgipool_node *owner,
						   struct sgipool_node *node)
{
	if (node->nid != sgipool_home(NUMA_NO_NODE) || sgipool_node_is_full(node))
		return owner;
	if (!in_task())
		cpu->wants_home = true;
	if (!in_task() || sgipool_task_has_policy(node->nid))
		return owner;
	sgipool_cpu_drop_lists(node->heap);
	cpu->nid = node->nid;
	return node;
}

/*
 * After a free to an evacuating block, returns the allocations since the last look. The first two
 * that show any also drop what a mass free left on the lists, since each of those objects would
 * keep a block of its own.
 */
static unsigned int spill_compact(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	u16 allocs = cpu->list.allocs - cpu->seen_allocs;

	cpu->seen_allocs += allocs;
	if (!allocs || !cpu->scattered)
		return allocs;
	if (cpu->spare)
		sgipool_pages_defer(owner, xchg(&cpu->spare, NULL), owner->heap->batch);
	else
		sgipool_cpu_drop_lists(owner->heap);
	return allocs;
}

/* One call's sorting cannot empty more pages than this, so releasing keeps up. */
static unsigned int spill_release_limit(unsigned int order)
{
	unsigned int cost = 1 + SGIPOOL_COST_OF_REFILING + SGIPOOL_COST_OF_RELEASING(order);

	return (SGIPOOL_SORT_BUDGET / cost + 2) << order;
}

void sgipool_heap_free(void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj), *owner;
	struct sgipool_heap *heap = node->heap;
	struct sgipool_cpu *cpu = cpu_enter(heap, true, &owner);
	bool listed = false, shed = false;
	struct sgipool_remote *remote;
	unsigned int allocs = 0;

	if (cpu) {
		if (unlikely(node != owner) && owner->nid != numa_node_id())
			owner = spill_go_home(cpu, owner, node);
		listed = __sgipool_owner_of(obj) == sgipool_owner_word(&node->owner);
		if (node != owner) {
			remote = cpu_remote(heap, node->nid);
			listed = listed && cpu_remote_serves(heap, remote, node->nid);
			shed = listed && spill_push_remote(remote, node, obj);
		} else if (listed) {
			shed = spill_push(cpu, node, obj);
		} else if (!__sgipool_is_end(cpu->list.head)) {
			allocs = spill_compact(cpu, owner);
		}
		cpu_leave(cpu, owner);
	}
	if (listed && !shed)
		return;
	if (!listed)
		sgipool_pages_put_one(obj);

	sgipool_pages_compact(node, allocs);
	if (READ_ONCE(node->pages.empty))
		sgipool_pages_release(node, spill_release_limit(heap->layout.order));
}
