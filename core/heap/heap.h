/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heap layer: free objects of one size, and the pages that they lie in.
 *
 *	heap --> for each CPU:	a list, a spare batch, and lists of
 *				other nodes' objects	(cpu.c, refill.c, spill.c)
 *	     --> for each node:	a depot of full batches			(depot.c)
 *				blocks of pages, each with its own list,
 *				and an inbox of objects bound for those	(page.c)
 *
 * Each object that the heap has is on exactly one list, or in its quarantine, and lies in
 * one of its pages. A batch holds objects of one node only. validate.c checks both.
 */
#ifndef _SGIPOOL_HEAP_H
#define _SGIPOOL_HEAP_H

#include "../store/store.h"
#include "identity.h"

/* A batch has the fewer objects of these two, but at least a first refill's. */
#define SGIPOOL_BATCH_OBJECTS	256U
#define SGIPOOL_BATCH_BYTES	SZ_32K

/* A CPU's first refill is small, so that a heap in light use stays small. */
#define SGIPOOL_FIRST_REFILL	16U

/* A depot absorbs bursts of about an L2 cache's size. Its ring of slots takes 4 KiB. */
#define SGIPOOL_DEPOT_SLOTS	64U
#define SGIPOOL_DEPOT_BATCHES	60U
#define SGIPOOL_DEPOT_BYTES	SZ_2M

/* A CPU's lists for other nodes' objects. With more nodes than this, some share one. */
#define SGIPOOL_REMOTE_LISTS	4

/* About as many cache misses as a core can have in flight, and one line of pointers. */
#define SGIPOOL_SEGMENTS	8

/* The largest block. As for the slab allocator, higher orders are too often unavailable. */
#define SGIPOOL_MAX_ORDER	PAGE_ALLOC_COSTLY_ORDER

/* A bound on one call's work. With 32 bits a step costs more: see __SGIPOOL_FAR_BITS. */
#define SGIPOOL_STEPS(n)	(IS_ENABLED(CONFIG_64BIT) ? (n) : (n) * 2 / 5)

/*
 * One call returns this many objects to their blocks at most, at about 34 instructions each.
 * A block that changes lists counts as more objects, and so does one that runs empty.
 */
#define SGIPOOL_SORT_BUDGET	SGIPOOL_STEPS(78)
#define SGIPOOL_COST_OF_REFILING	5
#define SGIPOOL_COST_OF_RELEASING(order)	(8 + (2 << (order)))

/* How long a node counts as full after a refill has had to go to another. */
#define SGIPOOL_FULL_FOR	(HZ / 10)

/* The most pages that one step marks for evacuation, at about 20 instructions each. */
#define SGIPOOL_EVACUATE_PAGES	SGIPOOL_STEPS(128U)

/* How many later frees an object waits for in a quarantine. */
#define SGIPOOL_QUARANTINE	256U

/* Free objects of one node, linked from @head to the end mark. */
struct sgipool_batch {
	void *head;
	void *tail;			/* only while the batch is being built */
	unsigned int length;
};

#define SGIPOOL_NO_BATCH	((struct sgipool_batch){ .head = __SGIPOOL_END })

/* The gate protects it all. One cache line, so that an unused heap stays small. */
struct sgipool_cpu {
	struct __sgipool_list list;
	void *spare;			/* a full batch, or NULL */
	u16 seen_allocs;		/* list.allocs at the last look for fragmentation */
	u16 nid;			/* the owner's, for others to read while the gate is shut */
	u8 refills;			/* each doubles the size of the next */
	bool scattered;			/* it holds what a mass free left behind */
	bool wants_home;		/* its owner is remote, and only interrupts have met it */
} ____cacheline_aligned;

/*
 * The inline and quick paths count no frees. But their pops less their pushes on a CPU's list are
 * @base + list.room, because the heap makes up in @base for each change that it makes itself.
 */
struct sgipool_meter {
	seqcount_t seq;			/* its writer has the CPU's gate */
	long base;
};

/* Up to a batch of objects of a node that is not the list's. The CPU's gate protects them. */
struct sgipool_remote {
	void *head;			/* no object unless there is a @length */
	u16 length;
	u16 misses;			/* calls for other nodes since the last for this one */
	int nid;
};

/* A full batch, which begins at starts[0]. The other pointers are optional: see depot.c. */
struct sgipool_slot {
	void *starts[SGIPOOL_SEGMENTS];
};

struct sgipool_depot {
	raw_spinlock_t lock;		/* protects the rest */
	unsigned int oldest;		/* where in @ring the stack begins */
	unsigned int length;
	unsigned int unused;		/* batches at the bottom, untouched since the last ageing */
	unsigned int refused;		/* objects since the last refill; a hint, unlocked */
	int sender;			/* the CPU that put the last batch in */
	bool cross_cpu;			/* another CPU took the last batch out */
	struct sgipool_slot *ring;	/* only while the node has enough pages to need it */
};

/* How full a block is, in the order in which refills use them. */
enum sgipool_fill {
	SGIPOOL_DENSE,
	SGIPOOL_SPARSE,			/* at least half free */
	SGIPOOL_EVACUATING,		/* sparse, and meant to become empty: see page.c */
	SGIPOOL_EMPTY,			/* on its way to the page allocator */
	SGIPOOL_FULL,
	SGIPOOL_NR_FILLS
};

struct sgipool_pages {
	raw_spinlock_t lock;		/* protects the rest, and each block's free list */
	unsigned int evacuating;	/* blocks */
	unsigned long count;		/* these two count pages */
	unsigned long empty;
	unsigned long objects;		/* live or free */
	unsigned long free;		/* objects on the blocks' own lists */
	unsigned long shed_at;		/* in jiffies; a hint, which needs no lock */
	unsigned long inbox_length;
	void *inbox;			/* what a call had no time to return to the pages */
	struct list_head lists[SGIPOOL_NR_FILLS];
};

struct sgipool_owner {
	struct __sgipool_owner base;
	struct sgipool_node *node;
};

/* A heap's share of one NUMA node. */
struct sgipool_node {
	struct sgipool_owner owner;	/* what its pages and its CPUs' gates point to */
	struct sgipool_owner evacuator;	/* what its evacuating pages point to instead */
	struct sgipool_heap *heap;
	int nid;
	int stand_in;			/* these two are hints: see refill_source() */
	unsigned long full_at;
	struct sgipool_pages pages ____cacheline_aligned_in_smp;
	struct sgipool_depot depot;	/* a line of its own would double the allocation */
	atomic64_t allocs;		/* those that bypassed a CPU's list */
};

struct sgipool_quarantine {
	raw_spinlock_t lock;		/* protects the rest */
	unsigned long entered;		/* these three count objects since creation */
	unsigned long left;
	unsigned long aged;		/* @entered at the last drain */
	void *objects[SGIPOOL_QUARANTINE];
};

/*
 * How a heap divides a block. It links entries that lie @stride bytes apart from the
 * block's start. In a plain heap those are the client's objects. In a guarded one they
 * are records that stand for them, and the objects lie further on.
 */
struct sgipool_layout {
	unsigned int objects[SGIPOOL_MAX_ORDER + 1];	/* in a block of each order */
	unsigned int stride;
	unsigned int link_offset;
	unsigned int first;		/* offset of the client's first object */
	unsigned int pitch;		/* distance between the client's objects */
	u8 order;			/* of the blocks that it asks for first */
	u8 min_order;			/* and last */
	bool reclaimable;		/* its pages count as reclaimable slab */
	bool typesafe;			/* they go back only after an RCU grace period */
	void (*ctor)(void *obj);	/* runs on each entry of a new block */
	void (*release)(struct sgipool_heap *heap, void *block);
};

/* The pages of one or more heaps, on all nodes. */
struct sgipool_footprint {
	atomic_long_t pages;
	atomic_long_t peak;		/* the most that @pages has been */
};

/* Constant after creation, except for @damaged, @lost, @tidy and @store. */
struct sgipool_heap {
	struct sgipool_cpu __percpu *cpus;
	struct sgipool_remote __percpu *remotes;	/* sgipool_remote_lists() for each CPU */
	struct sgipool_meter __percpu *meters;
	struct sgipool_layout layout;
	unsigned long encoder;		/* these two as in struct __sgipool_list */
	unsigned long decoder;
	void *damaged;			/* an object that sgipool_report_damage() is to name */
	atomic_long_t lost;		/* objects behind damaged links */
	unsigned int batch;		/* objects in a full batch */
	unsigned int depot_batches;
	struct sgipool_cache *cache;	/* opaque in this layer */
	struct sgipool_footprint *footprint;
	const char *name;		/* for reports */
	struct sgipool_quarantine *quarantine;	/* only if its user checks late frees */
	void (*tidy)(struct sgipool_heap *heap);	/* or NULL: see reclaim_tidy() */

	struct sgipool_store store;
	struct sgipool_node *nodes[];
};

static inline unsigned int sgipool_remote_lists(void)
{
	if (nr_node_ids == 1)
		return 0;
	return min_t(unsigned int, nr_node_ids, SGIPOOL_REMOTE_LISTS);
}

static inline unsigned int sgipool_per_block(const struct sgipool_layout *layout)
{
	return layout->objects[layout->order];
}

static inline struct sgipool_node *sgipool_node_of(const void *obj)
{
	return ((struct sgipool_owner *)__sgipool_owner(__sgipool_owner_of(obj)))->node;
}

/* What a page or an open gate holds to point to @owner. */
static inline unsigned long sgipool_owner_word(const struct sgipool_owner *owner)
{
	return (unsigned long)owner | __SGIPOOL_OPEN;
}

/* Whether any address that has a page is in one of @node's. It follows no pointer. */
static inline bool sgipool_node_owns(const struct sgipool_node *node, const void *p)
{
	unsigned long owner = __sgipool_owner_of(p);

	return owner == sgipool_owner_word(&node->owner) ||
	       owner == sgipool_owner_word(&node->evacuator);
}

static inline bool sgipool_node_is_full(const struct sgipool_node *node)
{
	return READ_ONCE(node->stand_in) != node->nid &&
	       jiffies - READ_ONCE(node->full_at) <= SGIPOOL_FULL_FOR;
}

static inline struct sgipool_heap *sgipool_heap_from(struct sgipool_store *store)
{
	return container_of(store, struct sgipool_heap, store);
}

static inline struct sgipool_heap *sgipool_heap_of(const void *obj)
{
	return sgipool_node_of(obj)->heap;
}

/* The heap of a @place in this copy's pool pages. For a stale address, only in an inspection. */
static inline struct sgipool_heap *sgipool_heap_at(struct sgipool_place place)
{
	return container_of(place.owner, struct sgipool_owner, base)->node->heap;
}

/* Where @obj's link leads, which may be anywhere. */
static inline void *sgipool_read_link(const struct sgipool_heap *heap, void *obj)
{
	return __sgipool_decode(obj, __sgipool_link(obj, heap->layout.link_offset)->link,
				heap->decoder);
}

/* What follows @obj in its list, or NULL if its link is damaged. */
static inline void *sgipool_next(const struct sgipool_heap *heap, void *obj)
{
	void *next = sgipool_read_link(heap, obj);

	if (!__sgipool_may_follow(obj, next))
		return NULL;
	return next;
}

static inline void sgipool_set_next(const struct sgipool_heap *heap, void *obj, void *next)
{
	__sgipool_link(obj, heap->layout.link_offset)->link =
		__sgipool_encode(obj, next, heap->encoder);
}

/* link.c */
void sgipool_cover_linear_map(const void *end);
void sgipool_links_start(void);
void sgipool_links_choose_secret(struct sgipool_heap *heap);
struct sgipool_batch sgipool_link_all(const struct sgipool_heap *heap, void *first,
				      unsigned int count);
void sgipool_give_up(struct sgipool_heap *heap, void *obj, unsigned long length);
void __sgipool_report_damage(struct sgipool_heap *heap);
bool sgipool_batch_split(struct sgipool_heap *heap, struct sgipool_batch *list, unsigned int n,
			 struct sgipool_batch *front);
void *sgipool_batch_pop(struct sgipool_heap *heap, struct sgipool_batch *batch);

/* Follows whatever may have given up a list, once no lock is held that a free takes. */
static inline void sgipool_report_damage(struct sgipool_heap *heap)
{
	if (unlikely(READ_ONCE(heap->damaged)))
		__sgipool_report_damage(heap);
}

/* block.c */
extern int sgipool_slab_max_order, sgipool_slab_min_objects;
void sgipool_layout_choose_order(struct sgipool_layout *layout);
void *sgipool_object_start(const struct sgipool_heap *heap, const void *p);

/* page.c */
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch);
void sgipool_pages_grow(struct sgipool_node *node, struct page *block, gfp_t gfp, unsigned int want,
			struct sgipool_batch *batch);
unsigned int sgipool_pages_sort(struct sgipool_node *node, struct sgipool_batch *list, int most);
void sgipool_pages_put_one(void *obj);
void sgipool_pages_defer(struct sgipool_node *node, void *head, unsigned int length);
bool sgipool_pages_are_fragmented(struct sgipool_node *node);
bool sgipool_pages_evacuate(struct sgipool_node *node, int pages, long objects);
void sgipool_pages_compact(struct sgipool_node *node, unsigned int allocs);
unsigned long sgipool_pages_release(struct sgipool_node *node, unsigned long count);
unsigned int sgipool_pages_empty(struct sgipool_node *node, struct page *block);
unsigned int sgipool_pages_drop(struct sgipool_node *node, struct page *block);
void sgipool_pages_abandon(struct sgipool_node *node);

/* depot.c */
bool sgipool_depot_push(struct sgipool_node *node, void *head);
bool sgipool_depot_evict(struct sgipool_node *node, bool only_unused);
bool sgipool_depot_refused(struct sgipool_node *node, unsigned int objects);
void sgipool_depot_trim(struct sgipool_node *node);
struct sgipool_node *sgipool_get_batch(struct sgipool_heap *heap, gfp_t gfp, int nid,
				       unsigned int want, struct sgipool_batch *batch);

/* cpu.c */
void sgipool_cpu_init(struct sgipool_heap *heap, int cpu);
bool sgipool_heads_a_list(const void *obj);
unsigned int sgipool_cpu_length(struct sgipool_heap *heap, int cpu, int nid);
void sgipool_cpu_detach(struct sgipool_drain *drain, int cpu);
void sgipool_cpu_defer(const struct sgipool_drain *drain);
unsigned long sgipool_cpu_rehome(struct sgipool_store *store, int cpu);
long sgipool_heap_popped(struct sgipool_heap *heap);

/* refill.c */
size_t sgipool_heap_take(struct sgipool_heap *heap, void **objs, size_t most);
void *sgipool_heap_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid);
void *sgipool_heap_take_remote(struct sgipool_heap *heap, int nid);

/* spill.c */
size_t sgipool_heap_give(struct sgipool_heap *heap, void **objs, size_t most);
void sgipool_heap_free(void *obj);
bool sgipool_heap_give_remote(struct sgipool_heap *heap, void *obj);

/* quarantine.c */
void *sgipool_quarantine_swap(struct sgipool_heap *heap, void *obj);
unsigned int sgipool_quarantine_length(struct sgipool_heap *heap);
void sgipool_quarantine_drain(struct sgipool_heap *heap, bool only_aged);

/* reclaim.c */
extern const struct sgipool_store_ops sgipool_heap_ops;
unsigned long sgipool_heap_release(struct sgipool_heap *heap);
void sgipool_heap_gather(struct sgipool_heap *heap);

/* sweep.c */
typedef void (*sgipool_visitor_t)(struct sgipool_heap *heap, void *entry, void *data);
void sgipool_sweep_live(struct sgipool_heap *heap, sgipool_visitor_t visit, void *data);
unsigned long sgipool_sweep_free(struct sgipool_heap *heap, long keep);

/* heap.c */
struct sgipool_heap_stats {
	unsigned long pages;
	unsigned long empty;		/* pages */
	unsigned long objects;		/* live or free, and not lost */
	unsigned long free;		/* objects on the heap's lists */
};

struct sgipool_heap *sgipool_heap_create(const struct sgipool_layout *layout, const char *name,
					 struct sgipool_quarantine *quarantine);
void sgipool_heap_destroy(struct sgipool_heap *heap);
struct sgipool_heap_stats sgipool_heap_count(struct sgipool_heap *heap);
u64 sgipool_heap_allocs(struct sgipool_heap *heap);

/* validate.c, in a debug build only */
const char *sgipool_heap_validate(struct sgipool_heap *heap, void **held, size_t n);

#endif /* _SGIPOOL_HEAP_H */
