/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heap layer: free objects of one size, and the pages that they lie in.
 *
 *	heap --> for each CPU:	a list and a spare batch	(cpu.c)
 *	     --> for each node:	a depot of full batches		(depot.c)
 *				pages, each with its own list	(page.c)
 *
 * Every free object is on exactly one list, and lies in a page of its heap. A
 * batch holds objects of one node only. validate.c checks both.
 *
 * Lock order: cpus_read_lock() or reclaim, heap->drain_lock, then a gate or one raw
 * spinlock. Those are taken with interrupts off. Under one, or with a gate shut,
 * nothing calls a kernel allocator or a client. Nothing waits for memory
 * under drain_lock, so reclaim may wait for it.
 */
#ifndef _SGIPOOL_HEAP_H
#define _SGIPOOL_HEAP_H

#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

#include "../../include/fast.h"

/* A CPU has two batches at most, so it keeps no more than 512 objects or 64 KiB. */
#define SGIPOOL_BATCH_OBJECTS	256U
#define SGIPOOL_BATCH_BYTES	SZ_32K

/* A CPU's first refill is small, so that a heap in light use stays small. */
#define SGIPOOL_FIRST_REFILL	16U

/* A depot absorbs bursts of about an L2 cache's size. With 60 slots, a node fits in 4 KiB. */
#define SGIPOOL_DEPOT_BATCHES	60U
#define SGIPOOL_DEPOT_BYTES	SZ_2M

/* About as many cache misses as a core can have in flight, and one line of pointers. */
#define SGIPOOL_SEGMENTS	8

/* Empty pages that a node keeps until the next ageing, to spare the page allocator. */
#define SGIPOOL_EMPTY_PAGES	(SZ_2M >> PAGE_SHIFT)

/* An unused batch survives two periods at most. */
#define SGIPOOL_AGEING_PERIOD	(3 * HZ)

/* How many later frees an object waits for in a quarantine. */
#define SGIPOOL_QUARANTINE	256U

/* The bias of a page whose heap was destroyed with live objects in it. */
#define SGIPOOL_ORPHAN_BIAS	(__SGIPOOL_PAGE_BIAS / 4)

/* An invariant. Only a build with SGIPOOL_DEBUG=y has code for it. */
#define sgipool_assert(condition) \
	((void)(__is_defined(SGIPOOL_DEBUG) && WARN_ON_ONCE(!(condition))))

#define sgipool_peek(x)	data_race(READ_ONCE(x)) /* for a statistic or a hint */

/* Free objects of one node, linked from @head to NULL. */
struct sgipool_batch {
	void *head;
	void *tail;			/* only while the batch is being built */
	unsigned int length;
};

/* The gate protects the first three members. While a CPU is online, only it changes them. */
struct sgipool_cpu {
	struct __sgipool_list list;
	void *spare;			/* a full batch, or NULL */
	unsigned int refill;		/* objects to ask the pages for next time */
	u64 allocs;			/* those that bypassed @list; see sgipool_count() */
	struct sgipool_heap *heap;
	struct work_struct drain;
} ____cacheline_aligned;

/* A full batch, which begins at starts[0]. The other pointers are optional: see depot.c. */
struct sgipool_slot {
	void *starts[SGIPOOL_SEGMENTS];
};

struct sgipool_depot {
	raw_spinlock_t lock;		/* protects the rest */
	unsigned int length;
	unsigned int unused;		/* batches at the bottom, untouched since the last ageing */
	unsigned int refused;		/* batches since the last refill; a hint, unlocked */
	int sender;			/* the CPU that put the last batch in */
	bool cross_cpu;			/* another CPU took the last batch out */
	struct sgipool_slot stack[SGIPOOL_DEPOT_BATCHES] ____cacheline_aligned_in_smp;
};

/* How full a page is, in the order in which refills use them. Sparse is at least half free. */
enum sgipool_fill { SGIPOOL_DENSE, SGIPOOL_SPARSE, SGIPOOL_EMPTY, SGIPOOL_FULL, SGIPOOL_NR_FILLS };

struct sgipool_pages {
	raw_spinlock_t lock;		/* protects the rest, and each page's free list */
	unsigned long count;
	unsigned long empty;
	unsigned long free;		/* objects on the pages' own lists */
	struct list_head lists[SGIPOOL_NR_FILLS];
};

/* A heap's share of one NUMA node. It is the owner that the pages there point to. */
struct sgipool_node {
	struct __sgipool_owner owner;
	struct sgipool_heap *heap;
	int nid;
	struct sgipool_pages pages ____cacheline_aligned_in_smp;
	struct sgipool_depot depot ____cacheline_aligned_in_smp;
};

struct sgipool_quarantine {
	raw_spinlock_t lock;		/* protects the rest */
	unsigned long entered;		/* these three count objects since creation */
	unsigned long left;
	unsigned long aged;		/* @entered at the last drain; drain_lock */
	void *objects[SGIPOOL_QUARANTINE];
};

struct sgipool_reserve {
	unsigned long size;		/* constant */
	raw_spinlock_t lock;		/* protects the rest */
	bool used;
	unsigned long length;
	void **objects;
};

/*
 * How a heap divides a page. It links @per_page entries, @stride bytes apart from the
 * page's start. In a plain heap those are the client's objects. In a guarded one they
 * are records that stand for them, and the objects lie further on.
 */
struct sgipool_layout {
	unsigned int per_page;
	unsigned int stride;
	unsigned int link_offset;
	unsigned int first;		/* offset of the client's first object */
	unsigned int pitch;		/* distance between the client's objects */
	void (*ctor)(void *obj);	/* runs on each entry of a new page */
	void (*release)(struct sgipool_heap *heap, void *page);
};

/* Constant after creation, except for @drain_lock, @ageing and @hotplug. */
struct sgipool_heap {
	struct sgipool_cpu __percpu *cpus;
	struct sgipool_layout layout;
	unsigned long secret;
	unsigned int batch;		/* objects in a full batch */
	unsigned int depot_batches;
	struct sgipool_cache *cache;	/* opaque in this layer */
	struct sgipool_guard *guard;	/* opaque too; NULL in a plain heap */
	struct sgipool_quarantine *quarantine;	/* or NULL */
	struct sgipool_reserve *reserve;	/* may be shared with other heaps */

	struct mutex drain_lock;	/* to move objects in the background, or to count them */
	struct delayed_work ageing;
	struct shrinker *shrinker;
	struct hlist_node hotplug;
	struct sgipool_node *nodes[];
};

enum sgipool_memory { SGIPOOL_POOL, SGIPOOL_SLAB, SGIPOOL_ORPHAN, SGIPOOL_INVALID };

static inline struct sgipool_node *sgipool_node_of(const void *obj)
{
	return (struct sgipool_node *)page_private(__sgipool_page(obj));
}

static inline struct sgipool_heap *sgipool_heap_of(const void *obj)
{
	return sgipool_node_of(obj)->heap;
}

static inline void *sgipool_next(const struct sgipool_heap *heap, void *obj)
{
	return (void *)(__sgipool_link(obj, heap->layout.link_offset)->link ^ heap->secret);
}

static inline void sgipool_set_next(const struct sgipool_heap *heap, void *obj, void *next)
{
	__sgipool_link(obj, heap->layout.link_offset)->link = (unsigned long)next ^ heap->secret;
}

/* Takes a batch's first object, leaving no link in it. */
static inline void *sgipool_batch_pop(const struct sgipool_heap *heap, struct sgipool_batch *batch)
{
	void *obj = batch->head;

	batch->head = sgipool_next(heap, obj);
	batch->length--;
	__sgipool_link(obj, heap->layout.link_offset)->link = 0;
	return obj;
}

/* Both kernel allocators take sleeping locks on PREEMPT_RT, where only a debug kernel checks. */
static inline void sgipool_check_preemptible(void)
{
	WARN_ONCE(IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible(),
		  "sgipool: entered a kernel allocator while not preemptible\n");
}

/* The same request, but it fails quietly instead of starting the OOM killer. */
static inline gfp_t sgipool_gfp_noretry(gfp_t gfp)
{
	return (gfp & ~(__GFP_NOFAIL | __GFP_RETRY_MAYFAIL)) | __GFP_NORETRY | __GFP_NOWARN;
}

/* The same again, with no reclaim and no claim to the kernel's atomic reserves. */
static inline gfp_t sgipool_gfp_nowait(gfp_t gfp)
{
	return sgipool_gfp_noretry(gfp) & ~(__GFP_DIRECT_RECLAIM | __SGIPOOL_GFP_URGENT);
}

/* page.c */
extern struct workqueue_struct *sgipool_reclaim_wq;
enum sgipool_memory sgipool_identify(const void *p);
void *sgipool_object_start(const void *p);
bool sgipool_pages_take(struct sgipool_node *node, unsigned int want, struct sgipool_batch *batch);
struct sgipool_node *sgipool_pages_grow(struct sgipool_heap *heap, gfp_t gfp, int nid,
					unsigned int want, struct sgipool_batch *batch);
void sgipool_pages_put(struct sgipool_node *node, void *head);
void sgipool_pages_put_one(void *obj);
struct sgipool_batch sgipool_page_list(struct page *page);
unsigned long sgipool_pages_release(struct sgipool_node *node, unsigned long count);
void sgipool_pages_abandon(struct sgipool_node *node);

/* Call after leaving memory in a depot, an empty page or the quarantine. */
static inline void sgipool_age_later(struct sgipool_heap *heap)
{
	if (!delayed_work_pending(&heap->ageing))
		queue_delayed_work(sgipool_reclaim_wq, &heap->ageing, SGIPOOL_AGEING_PERIOD);
}

/* depot.c */
void sgipool_depot_put(struct sgipool_node *node, void *head);
struct sgipool_node *sgipool_get_batch(struct sgipool_heap *heap, gfp_t gfp, int nid,
				       unsigned int want, struct sgipool_batch *batch);
bool sgipool_depot_evict(struct sgipool_node *node, bool only_unused);

/* cpu.c */
#define SGIPOOL_THIS_CPU	(-1)
int sgipool_home(int nid);
void sgipool_cpu_init(struct sgipool_heap *heap, int cpu);
void *sgipool_heap_alloc(struct sgipool_heap *heap, gfp_t gfp, int nid);
void sgipool_heap_free(void *obj);
bool sgipool_heads_a_list(const void *obj);
unsigned int sgipool_cpu_length(struct sgipool_heap *heap, int cpu);
void sgipool_cpu_drain(struct sgipool_heap *heap, int cpu);

/* quarantine.c */
void *sgipool_quarantine_swap(struct sgipool_heap *heap, void *obj);
unsigned int sgipool_quarantine_length(struct sgipool_heap *heap);
void sgipool_quarantine_drain(struct sgipool_heap *heap, bool only_aged);

/* reserve.c */
void *sgipool_reserve_take(struct sgipool_reserve *reserve);
bool sgipool_reserve_put(struct sgipool_reserve *reserve, void *obj);
bool sgipool_reserve_is_headed_by(struct sgipool_reserve *reserve, const void *obj);
void sgipool_reserve_repack(struct sgipool_heap *heap);

/* Needs no lock: an object is taken before it is freed, so its free sees the shorter length. */
static inline bool sgipool_reserve_is_full(struct sgipool_reserve *reserve)
{
	return READ_ONCE(reserve->length) == reserve->size;
}

/* reclaim.c */
int sgipool_reclaim_start(void);
void sgipool_reclaim_stop(void);
int sgipool_reclaim_add(struct sgipool_heap *heap);
void sgipool_reclaim_remove(struct sgipool_heap *heap);
void sgipool_heap_shrink(struct sgipool_heap *heap);

/* heap.c */
struct sgipool_heap_stats {
	unsigned long pages;
	unsigned long empty;		/* pages */
	unsigned long free;		/* objects on the heap's lists */
	u64 allocs;
};

struct sgipool_heap *sgipool_heap_create(const struct sgipool_layout *layout,
					 struct sgipool_reserve *reserve,
					 struct sgipool_quarantine *quarantine);
void sgipool_heap_destroy(struct sgipool_heap *heap);
struct sgipool_heap_stats sgipool_heap_count(struct sgipool_heap *heap);

/* validate.c, in a debug build only */
const char *sgipool_heap_validate(struct sgipool_heap *heap);

#endif /* _SGIPOOL_HEAP_H */
