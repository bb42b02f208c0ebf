/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The common case of a remote list: a pop or a push that finds it ready. All else, such
 * as a parked gate, an empty or a full list, or one of another node, is left to cpu.c.
 */
#ifndef _SGIPOOL_REMOTE_H
#define _SGIPOOL_REMOTE_H

#include "block.h"

/* This CPU's list for another node's objects. Only a holder of the gate may change it. */
static __always_inline struct sgipool_remote *sgipool_remote(struct sgipool_heap *heap,
							     unsigned int nid)
{
	return raw_cpu_ptr(heap->remotes) + nid % SGIPOOL_REMOTE_LISTS;
}

/* Pops from a list that has objects. Returns NULL if the link is damaged. */
static __always_inline void *sgipool_remote_unlink(struct sgipool_heap *heap,
						   struct __sgipool_list *list,
						   struct sgipool_remote *remote)
{
	void *obj = remote->head, *next = sgipool_next(heap, obj);

	if (unlikely(!next))
		return NULL;
	remote->head = next;
	remote->length--;
	remote->misses = 0;
	__sgipool_link(obj, list->link_offset)->link = 0;
	list->allocs++;
	return obj;
}

/*
 * The next two need preemption off. @list is this CPU's own, or one whose gate never opens.
 * @nid must be a possible node, and not the only one.
 */
static __always_inline void *sgipool_remote_pop(struct sgipool_heap *heap,
						struct __sgipool_list *list, int nid)
{
	struct sgipool_remote *remote = sgipool_remote(heap, nid);
	unsigned long gate;
	void *obj = NULL;

	if (__sgipool_enter(&list->gate, &gate)) {
		if (likely(remote->nid == nid && remote->length))
			obj = sgipool_remote_unlink(heap, list, remote);
		__sgipool_open(&list->gate, gate);
	}
	return obj;
}

/* Declines an object that is plainly free already, and any while the CPU's own list is remote. */
static __always_inline bool sgipool_remote_push(struct sgipool_node *node,
						struct __sgipool_list *list, void *obj)
{
	struct sgipool_heap *heap = node->heap;
	struct sgipool_cpu *cpu = container_of(list, struct sgipool_cpu, list);
	struct sgipool_remote *remote = sgipool_remote(heap, node->nid);
	unsigned long gate;
	bool fits = false;

	if (!block_is_headed_by(&heap->layout, obj) && __sgipool_enter(&cpu->list.gate, &gate)) {
		fits = remote->nid == node->nid && remote->length - 1U < heap->batch - 1 &&
		       cpu->nid == numa_node_id() && remote->head != obj;
		if (likely(fits)) {
			sgipool_set_next(heap, obj, remote->head);
			remote->head = obj;
			remote->length++;
			remote->misses = 0;
		}
		__sgipool_open(&cpu->list.gate, gate);
	}
	return fits;
}

#endif /* _SGIPOOL_REMOTE_H */
