// SPDX-License-Identifier: GPL-2.0
/* A CPU's lists as a whole: setting them up, taking them away, and counting them. */
#include "cpu.h"

/* A remote list changes node once so many calls in a row were for others. */
#define REMOTE_PATIENCE	32

/* A drain takes the list, the spare and the remote lists. */
static_assert(2 + SGIPOOL_REMOTE_LISTS <= SGIPOOL_CPU_LISTS);

void sgipool_cpu_init(struct sgipool_heap *heap, int id)
{
	struct sgipool_meter *meter = per_cpu_ptr(heap->meters, id);
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->list.encoder = heap->encoder;
	cpu->list.decoder = heap->decoder;
	cpu->list.link_offset = heap->layout.link_offset;
	cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
	seqcount_init(&meter->seq);
	meter->base = -cpu->list.room;
}

/* Only ageing can change the owner of a list that wants to go home, so an interrupt lets it. */
bool sgipool_cpu_unpark(struct sgipool_heap *heap, struct sgipool_cpu *cpu, unsigned long gate)
{
	if (sgipool_peek(cpu->wants_home) && !in_task())
		return false;
	if (!sgipool_gate_unpark(&heap->store, &cpu->list.gate, gate))
		return false;
	cpu->wants_home = false;
	return true;
}

/* Takes the list and the spare. */
static void cpu_detach_own(struct sgipool_drain *drain, struct sgipool_cpu *cpu)
{
	struct sgipool_heap *heap = sgipool_heap_from(drain->store);

	cpu_assert_entered(cpu);
	drain->lengths[0] = heap->batch - cpu->list.room;
	drain->lists[0] = cpu_swap_list(heap, cpu, __SGIPOOL_END, 0);
	if (cpu->spare) {
		drain->lengths[1] = heap->batch;
		drain->lists[1] = cpu->spare;
	}
	cpu->spare = NULL;
	cpu->refills = 0;
	cpu->scattered = false;
}

void sgipool_cpu_detach(struct sgipool_drain *drain, int id)
{
	struct sgipool_heap *heap = sgipool_heap_from(drain->store);
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	meter_pause(per_cpu_ptr(heap->meters, id), cpu);
	if (drain->nid == NUMA_NO_NODE || drain->nid == cpu->nid)
		cpu_detach_own(drain, cpu);
	meter_resume(per_cpu_ptr(heap->meters, id), cpu);
	for (unsigned int i = 0; i < sgipool_remote_lists(); i++) {
		struct sgipool_remote *remote = per_cpu_ptr(heap->remotes, id) + i;

		if (remote->length && (drain->nid == NUMA_NO_NODE || drain->nid == remote->nid)) {
			drain->lists[2 + i] = remote->head;
			drain->lengths[2 + i] = remote->length;
			*remote = (struct sgipool_remote){};
		}
	}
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
void sgipool_cpu_drop_lists(struct sgipool_heap *heap)
{
	struct sgipool_drain drain = { .store = &heap->store };

	cpu_detach_own(&drain, this_cpu_ptr(heap->cpus));
	sgipool_cpu_defer(&drain);
}

unsigned long sgipool_cpu_rehome(struct sgipool_store *store, int id)
{
	struct sgipool_heap *heap = sgipool_heap_from(store);
	struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);

	cpu->wants_home = false;
	cpu->nid = sgipool_home(cpu_to_node(id));
	return (unsigned long)heap->nodes[cpu->nid];
}

/* Counts a call for another node. Returns whether that made the list give up its objects. */
bool sgipool_remote_missed(struct sgipool_heap *heap, struct sgipool_remote *remote)
{
	struct sgipool_remote old = *remote;

	if (++remote->misses < REMOTE_PATIENCE)
		return false;
	*remote = (struct sgipool_remote){};
	sgipool_pages_defer(heap->nodes[old.nid], old.head, old.length);
	return true;
}

/* Whether @obj is plainly free already. Needs no lock, since a live object heads no list. */
bool sgipool_heads_a_list(const void *obj)
{
	struct sgipool_node *node = sgipool_node_of(obj);
	struct sgipool_heap *heap = node->heap;
	struct sgipool_cpu *cpu = raw_cpu_ptr(heap->cpus);

	return sgipool_peek(cpu->list.head) == obj || sgipool_peek(cpu->spare) == obj ||
	       (heap->remotes && sgipool_peek(cpu_remote(heap, node->nid)->head) == obj) ||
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

	if (nid == NUMA_NO_NODE || nid == sgipool_peek(cpu->nid)) {
		length = heap->batch - max(sgipool_peek(cpu->list.room), 0);
		if (sgipool_peek(cpu->spare))
			length += heap->batch;
	}
	for (unsigned int i = 0; i < sgipool_remote_lists(); i++) {
		struct sgipool_remote *remote = per_cpu_ptr(heap->remotes, id) + i;

		if (nid == NUMA_NO_NODE || nid == sgipool_peek(remote->nid))
			length += sgipool_peek(remote->length);
	}
	return length;
}

/*
 * The pops less the pushes that the inline and quick paths have ever made. It is exact while
 * those are idle, whatever the heap itself is doing. An interrupt could wait here for ever.
 */
long sgipool_heap_popped(struct sgipool_heap *heap)
{
	long sum = 0;
	int id;

	sgipool_assert(in_task());
	for_each_possible_cpu(id) {
		struct sgipool_meter *meter = per_cpu_ptr(heap->meters, id);
		struct sgipool_cpu *cpu = per_cpu_ptr(heap->cpus, id);
		unsigned int seq;
		long popped;

		do {
			seq = raw_read_seqcount_begin(&meter->seq);
			popped = sgipool_peek(meter->base) + sgipool_peek(cpu->list.room);
		} while (read_seqcount_retry(&meter->seq, seq));
		sum += popped;
	}
	return sum;
}
