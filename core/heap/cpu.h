/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top tier: each CPU's list, which the inline paths pop and push, and a spare batch behind
 * it. With the spare, a CPU must move a whole batch's worth of objects in one direction between
 * two visits to the depot.
 *
 * All of a CPU's objects belong to one node, the owner in its gate. That is the CPU's home node
 * unless a refill had to go further. An interrupt may not change the owner: it could land after
 * a task has read the gate and before it has shut it, and the task would put the old owner back.
 *
 * Objects that the CPU frees to another node, or takes from one, gather on a remote list. Each
 * serves one node at a time, and trades whole batches with that node's depot.
 */
#ifndef _SGIPOOL_HEAP_CPU_H
#define _SGIPOOL_HEAP_CPU_H

#include "block.h"

bool sgipool_cpu_unpark(struct sgipool_heap *heap, struct sgipool_cpu *cpu, unsigned long gate);
void sgipool_cpu_drop_lists(struct sgipool_heap *heap);
bool sgipool_remote_missed(struct sgipool_heap *heap, struct sgipool_remote *remote);

static __always_inline void cpu_assert_entered(struct sgipool_cpu *cpu)
{
	lockdep_assert_preemption_disabled();
	sgipool_assert(__sgipool_is_shut(&cpu->list.gate));
}

/* These two go around each change that the heap itself makes to a CPU's list. */
static __always_inline void meter_pause(struct sgipool_meter *meter, struct sgipool_cpu *cpu)
{
	cpu_assert_entered(cpu);
	raw_write_seqcount_begin(&meter->seq);
	meter->base += cpu->list.room;
}

static __always_inline void meter_resume(struct sgipool_meter *meter, struct sgipool_cpu *cpu)
{
	meter->base -= cpu->list.room;
	raw_write_seqcount_end(&meter->seq);
}

/*
 * Returns this CPU's lists with their gate shut, or NULL if somebody else has them. To @unpark a
 * gate takes a lock. cpu_leave() must follow.
 */
static __always_inline struct sgipool_cpu *cpu_enter(struct sgipool_heap *heap, bool unpark,
						     struct sgipool_node **owner)
{
	struct sgipool_cpu *cpu = get_cpu_ptr(heap->cpus);
	unsigned long gate;

	if (!__sgipool_enter(&cpu->list.gate, &gate) &&
	    !(unpark && sgipool_cpu_unpark(heap, cpu, gate))) {
		put_cpu_ptr(heap->cpus);
		return NULL;
	}
	*owner = (struct sgipool_node *)(gate & ~__SGIPOOL_OPEN);
	meter_pause(raw_cpu_ptr(heap->meters), cpu);
	return cpu;
}

static __always_inline void cpu_leave(struct sgipool_cpu *cpu, struct sgipool_node *owner)
{
	cpu_assert_entered(cpu);
	sgipool_assert(cpu->nid == owner->nid);
	sgipool_assert(__sgipool_is_end(cpu->list.head) ||
		       sgipool_node_of(cpu->list.head) == owner);
	sgipool_assert(!cpu->spare || sgipool_node_of(cpu->spare) == owner);
	meter_resume(raw_cpu_ptr(owner->heap->meters), cpu);
	__sgipool_open(&cpu->list.gate, sgipool_owner_word(&owner->owner));
	preempt_enable();
}

/* Replaces the list, and returns the old one's head. */
static inline void *cpu_swap_list(struct sgipool_heap *heap, struct sgipool_cpu *cpu, void *head,
				  unsigned int length)
{
	sgipool_assert(length <= heap->batch && __sgipool_is_end(head) == !length);
	swap(cpu->list.head, head);
	cpu->list.room = heap->batch - length;
	return head;
}

/* This CPU's list for another node's objects. Only a holder of the gate may change it. */
static __always_inline struct sgipool_remote *cpu_remote(struct sgipool_heap *heap,
							 unsigned int nid)
{
	sgipool_assert(nid % SGIPOOL_REMOTE_LISTS < sgipool_remote_lists());
	return raw_cpu_ptr(heap->remotes) + nid % SGIPOOL_REMOTE_LISTS;
}

/* Whether the remote list is @nid's, or empty. */
static __always_inline bool cpu_remote_serves(struct sgipool_heap *heap,
					      struct sgipool_remote *remote, int nid)
{
	return likely(remote->nid == nid) || !remote->length || sgipool_remote_missed(heap, remote);
}

#endif /* _SGIPOOL_HEAP_CPU_H */
