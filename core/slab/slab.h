/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The slab layer: the way to the slab allocator and back, with magazines in front of it.
 *
 *	kmem_cache --> rack --> for each CPU:	a loaded magazine, a spare one, and one
 *						for objects that await RCU	(cpu.h, rcu.c)
 *			    --> for each node:	a depot of magazines		(depot.c)
 *
 * A magazine is an array of objects that the slab allocator believes to be allocated. Nothing
 * is written to them, so a constructor's work survives, and so does a type-safe object's
 * state. They are ordinary slab objects: any code may free what a magazine handed out, and a
 * magazine takes what any code allocated. Whatever a rack cannot serve, it passes on.
 *
 * A rack keeps an object only if the slab allocator would do nothing special for it: see
 * sgipool_gate_for() in quick.h, and watchers.c. All of a magazine's objects are of one node.
 */
#ifndef _SGIPOOL_SLAB_H
#define _SGIPOOL_SLAB_H

#include <linux/hash.h>

#include "../heap/heap.h"

/* The largest object that a magazine holds. Above it, clearing is nearly all of the cost. */
#define SGIPOOL_MAX_KEPT_SIZE		4096U

/* A magazine holds the fewer objects of these two. With its header it then takes 1 KiB. */
#define SGIPOOL_MAGAZINE_OBJECTS	120U
#define SGIPOOL_MAGAZINE_BYTES		SZ_16K

/* A depot holds SGIPOOL_DEPOT_BYTES, but no more objects than this: each may keep a slab. */
#define SGIPOOL_RACK_DEPOT_OBJECTS	32768U

/* So many objects of a mass free go back in one call. Each can cost 600 instructions. */
#define SGIPOOL_SHED_BATCH		8

/* A CPU's allocations between two that go to KFENCE. A prime keeps step with no client's loop. */
#define SGIPOOL_KFENCE_PERIOD		61

struct sgipool_magazine {
	union {
		struct list_head link;		/* in a depot */
		struct rcu_head rcu;		/* while its objects await a grace period */
	};
	struct sgipool_rack_node *node;
	unsigned int length;			/* not kept up to date while a CPU has loaded it */
	void *slots[];				/* NULL, and then the objects, newest last */
};

/* The gate protects all but the last two. Open, it holds sgipool_rack_gate() of @nid. */
struct sgipool_rack_cpu {
	unsigned long gate;
	struct sgipool_magazine *loaded;	/* or NULL */
	unsigned int length;			/* of @loaded */
	unsigned int fresh;			/* so many at its bottom have never been used */
	unsigned int limit;			/* a push that finds this @length is slow */
	int until_kfence;			/* allocations; below 0 at its turn */
	u64 allocs;
	struct sgipool_magazine *spare;		/* full, empty or NULL */
	struct sgipool_magazine *deferred;	/* or NULL */
	unsigned int unloaded;			/* the objects in those two */
	int nid;				/* changes only while the CPU has no magazine */
	int to_pass_on;				/* a hint: see cpu.h */
	u64 passed_on;				/* changes by __sgipool_count() */
};

/* A rack's depot for one node. */
struct sgipool_rack_node {
	raw_spinlock_t lock;			/* protects the next five */
	struct list_head stocked;		/* magazines with objects, newest first */
	struct list_head empty;
	unsigned int length;			/* of @stocked */
	unsigned int unused;			/* of those, untouched since the last ageing */
	unsigned int objects;
	u8 demand;				/* these three are hints: see depot.c and rcu.c */
	bool shedding;
	bool wants_empty;
	int nid;
	struct sgipool_rack *rack;
} ____cacheline_aligned_in_smp;

/* What stands in front of one kmem_cache. Constant, but for @next, @store and @nodes. */
struct sgipool_rack {
	struct sgipool_rack *next;		/* in its bucket: see rack.c */
	struct kmem_cache *slab;
	struct sgipool_rack_cpu __percpu *cpus;
	gfp_t passed_gfp;			/* a request with one of these flags is passed on */
	unsigned int size;			/* of an object, rounded up to whole words */
	unsigned int clear_size;		/* the same under init_on_alloc, and else 0 */
	bool counted;				/* @cache must hear of each free */
	bool takes_any;				/* it has magazines, and is not @counted */
	bool wipes;				/* init_on_free */
	bool used_rcu;				/* set once, by the first such free */
	struct sgipool_cache *cache;		/* opaque in this layer; NULL for kmalloc() */
	struct sgipool_cache *pool;		/* the same, if it has pool pages too */
	const char *name;
	unsigned int pitch;			/* what an object takes of its slab */
	unsigned int capacity;			/* of a magazine; 0 if the rack keeps nothing */
	unsigned int depot_objects;
	struct sgipool_store store;		/* these and @nodes: only with a @capacity */
	struct rcu_head rcu;
	struct sgipool_rack_node nodes[];
};

/* What a rack's creator knows. */
struct sgipool_rack_args {
	struct sgipool_cache *cache;
	const char *name;			/* must outlive the rack */
	bool counted;
	bool has_ctor;
	bool pooled;				/* then no magazine is needed */
};

static inline struct sgipool_rack *sgipool_rack_from(struct sgipool_store *store)
{
	return container_of(store, struct sgipool_rack, store);
}

/* The value of a gate that is open for a node's objects. */
static __always_inline unsigned long sgipool_rack_gate(int nid)
{
	return sgipool_node_bits(nid) | __SGIPOOL_OPEN;
}

/* layout.c */
struct sgipool_slab_layout {
	bool known;
	bool all_tracked;			/* slab_debug=U covers the probes */
	unsigned int cache;			/* in struct slab */
	unsigned int flags;			/* these three in struct kmem_cache */
	unsigned int pitch;
	unsigned int refcount;
};

extern struct sgipool_slab_layout sgipool_slab_layout;
int sgipool_layout_probe(void);
slab_flags_t sgipool_slab_flags(const struct kmem_cache *slab);
unsigned int sgipool_slab_pitch(const struct kmem_cache *slab);
int sgipool_slab_references(const struct kmem_cache *slab);
void sgipool_slab_set_references(struct kmem_cache *slab, int count);

/* name.c */
slab_flags_t sgipool_slab_no_merge(void);
bool sgipool_slab_is_unmerged(const struct kmem_cache *slab);

struct sgipool_slab_name {
	struct list_head link;
	char text[];
};

struct sgipool_slab_name *sgipool_slab_name_get(const char *wanted);
void sgipool_slab_name_put(struct sgipool_slab_name *name);
DEFINE_FREE(sgipool_slab_name, struct sgipool_slab_name *, sgipool_slab_name_put(_T))

/* options.c */
bool sgipool_slab_debug_covers(const char *name, const char *alias);
bool sgipool_slab_debug_covers_others(void);
int sgipool_slab_options_start(void);
void sgipool_slab_options_stop(void);

/* watchers.c */
extern int sgipool_magazines;
extern bool sgipool_magazines_are_forced;
extern void *sgipool_own_listener;
void sgipool_watchers_start(bool bypass);
bool sgipool_slab_is_debugged(const struct kmem_cache *slab);
bool sgipool_slab_may_be_kept(const struct kmem_cache *slab);
bool sgipool_kfree_is_traced(void);

/* depot.c */
bool sgipool_rack_depot_put(struct sgipool_magazine *magazine);
void sgipool_rack_depot_leave(struct sgipool_magazine *magazine);
struct sgipool_magazine *sgipool_rack_depot_take(struct sgipool_rack_node *node);
struct sgipool_magazine *sgipool_rack_depot_take_empty(struct sgipool_rack_node *node);
bool sgipool_rack_depot_add_empty(struct sgipool_rack_node *node, gfp_t gfp);
void sgipool_free_batch(struct kmem_cache *slab, void **objects, unsigned int count);
void sgipool_rack_depot_shed(struct sgipool_rack_node *node, void *obj);
struct sgipool_magazine *sgipool_rack_depot_surplus(struct sgipool_rack_node *node);
unsigned long sgipool_rack_depot_evict(struct sgipool_rack_node *node, bool only_unused);
void sgipool_rack_depot_free_empty(struct sgipool_rack_node *node);
void sgipool_magazine_release(struct sgipool_magazine *magazine);
int sgipool_rack_depots_start(void);
void sgipool_rack_depots_stop(void);

/* rcu.c */
extern bool sgipool_racks_used_rcu;
unsigned long sgipool_magazines_backlog(void);
unsigned long sgipool_magazines_returned(void);
bool sgipool_magazines_are_flooded(void);
void sgipool_magazine_call_rcu(struct sgipool_magazine *magazine);
void sgipool_rack_shed_by_rcu(struct sgipool_rack_node *node);

/* defer.c */
bool sgipool_rack_defer_missed(struct sgipool_rack *rack, void *obj, struct page *page);

/* alloc.c */
void *sgipool_rack_alloc_missed(struct kmem_cache *slab, gfp_t gfp, int nid, size_t size,
				struct sgipool_rack *rack);
size_t sgipool_rack_take(struct sgipool_rack *rack, gfp_t gfp, size_t n, void **objs);

/* free.c */
bool sgipool_rack_pass_bulk(struct sgipool_rack *rack, size_t n);
void sgipool_rack_free_missed(struct sgipool_rack *rack, void *obj, struct page *page);

/* cpu.c */
void sgipool_rack_detach(struct sgipool_drain *drain, int cpu);
void sgipool_rack_leave(const struct sgipool_drain *drain);

/* reclaim.c */
extern const struct sgipool_store_ops sgipool_rack_ops;
unsigned int sgipool_rack_cpu_length(struct sgipool_rack *rack, int cpu);
unsigned int sgipool_rack_depot_length(struct sgipool_rack *rack, int nid);
unsigned long sgipool_rack_length(struct sgipool_rack *rack);
void sgipool_rack_shrink(struct sgipool_rack *rack);
void sgipool_racks_barrier(void);

/* rack.c */
#define SGIPOOL_RACK_BITS	10

extern struct sgipool_rack sgipool_no_rack;
extern struct sgipool_rack *sgipool_racks[1 << SGIPOOL_RACK_BITS];
struct sgipool_rack *sgipool_rack_create(struct kmem_cache *slab,
					 const struct sgipool_rack_args *args);
void sgipool_rack_destroy(struct sgipool_rack *rack);
u64 sgipool_rack_allocs(struct sgipool_rack *rack);
struct sgipool_rack *sgipool_rack_of(const void *p);

/* kmalloc.c */
extern u8 sgipool_kmalloc_index[SGIPOOL_MAX_KEPT_SIZE / __SGIPOOL_GRAIN];
extern struct sgipool_rack *sgipool_kmalloc_racks[SGIPOOL_PARTITIONS][KMALLOC_SHIFT_HIGH + 1];
int sgipool_slab_start(bool bypass);
void sgipool_slab_stop(void);

#endif /* _SGIPOOL_SLAB_H */
