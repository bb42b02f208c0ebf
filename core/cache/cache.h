/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache layer: what a client asked for, on top of heaps and the slab allocator.
 *
 *	inline path --> alloc.c, free.c --> plain heap, guarded heap, reserve or slab.c
 *	     ^			^
 *	     '----- mode.c -----'
 *
 * The inline path is open exactly while the cache's mode is 0. A free finds an object's
 * heap from its page, not from the mode, so guard may change while objects are live.
 *
 * sgipool_registry_lock comes before the heap layer's locks. The raw spinlocks here
 * are taken with interrupts off, and have no other of sgipool's under them.
 */
#ifndef _SGIPOOL_CACHE_H
#define _SGIPOOL_CACHE_H

#include <linux/llist.h>

#include "../../sgipool.h"
#include "../debug/debug.h"

/* Bytes of a name that are kept. Escapes and a suffix can make it longer. */
#define SGIPOOL_NAME_BYTES	63
#define SGIPOOL_NAME_MAX	(SGIPOOL_NAME_BYTES * 4 + sizeof("#4294967295"))

/* The bits of a cache's mode. Each is a reason why a pop or a push is not enough. */
#define SGIPOOL_MODE_SLAB	BIT(0)	/* it has no heap */
#define SGIPOOL_MODE_GUARD	BIT(1)
#define SGIPOOL_MODE_INJECT	BIT(2)	/* a failure is armed */
#define SGIPOOL_MODE_WATCH	BIT(3)	/* sgipool_watch() is running */
#define SGIPOOL_MODE_LIMIT	BIT(4)
#define SGIPOOL_MODE_RESERVE	BIT(5)
#define SGIPOOL_MODE_WIPE	BIT(6)	/* init_on_free */

/* With only these, the slow paths mostly come down to a pop or a push too. */
#define SGIPOOL_MODES_LIGHT	(SGIPOOL_MODE_LIMIT | SGIPOOL_MODE_RESERVE | SGIPOOL_MODE_WIPE)

/* Why a request goes to the slab allocator. */
enum sgipool_reason {
	SGIPOOL_FOR_SIZE,
	SGIPOOL_FOR_BYPASS,
	SGIPOOL_FOR_BACKING,
	SGIPOOL_FOR_ACCOUNT,
	SGIPOOL_FOR_DMA,
	SGIPOOL_FOR_THISNODE,
	SGIPOOL_FOR_FLAGS,
	SGIPOOL_FOR_NO_PAGE,
	SGIPOOL_NR_REASONS,
	SGIPOOL_NO_REASON = SGIPOOL_NR_REASONS
};

enum { SGIPOOL_PLAIN, SGIPOOL_GUARDED, SGIPOOL_NR_HEAPS };

/* For each CPU, what no heap counts. Changed with sgipool_count(). */
struct sgipool_counters {
	u64 allocs;
	long slab_live;
};

struct sgipool_rcu_queue {
	raw_spinlock_t lock;		/* to add to @pending and queue @work in one step */
	struct llist_head pending;
	struct work_struct work;
	void (*dtor)(void *obj);
};

/* Members without a remark on their protection are constant after creation. */
struct sgipool_cache {
	struct __sgipool_entry entry;	/* .list: sgipool_mode_update() */
	unsigned long mode;		/* sgipool_mode_update() */
	struct sgipool_heap *heaps[SGIPOOL_NR_HEAPS];	/* each is set once, or never */
	struct sgipool_counters __percpu *counters;
	struct sgipool_cache *parent;	/* sgipool_front for a class, and else the cache itself */
	struct sgipool_cache_args args;	/* with the defaults filled in */
	bool guard;			/* sgipool_cache_set_guard() */
	bool used_kmalloc;		/* set once, by whoever falls back to it first */
	bool unseen_frees;		/* its slab memory may go back by kfree() */
	struct kmem_cache *slab;
	struct kmem_cache *dma_slab;
	struct sgipool_oom_handler *handler;	/* these two: handler.c's lock */
	struct module *handler_module;
	atomic_long_t countdown;	/* to an injected failure */

	atomic_long_t charged ____cacheline_aligned_in_smp;	/* against the limit */
	atomic_long_t failures;
	atomic_t users;			/* allocations that a destroy must wait for */
	struct sgipool_reserve reserve;
	struct sgipool_rcu_queue rcu;

	struct list_head link;		/* sgipool_registry_lock */
	char name[SGIPOOL_NAME_MAX];	/* escaped and unique */
	char module[MODULE_NAME_LEN];
};

/* An allocation that has left the inline path. */
struct sgipool_request {
	struct sgipool_cache *cache;
	size_t size;
	size_t align;			/* if not the cache's */
	gfp_t gfp;
	int nid;
	unsigned long caller;
	const void *old;		/* slab memory to resize */
	bool counted;			/* in cache->users, until sgipool_request_end() */
};

#define SGIPOOL_REQUEST(cache_, size_, gfp_)						\
	((struct sgipool_request){ .cache = (cache_), .size = (size_), .gfp = (gfp_),	\
				   .nid = NUMA_NO_NODE, .caller = _RET_IP_ })

/* The plain heap comes first. Dependency ordering pairs with sgipool_mode_add_heap()'s release. */
#define sgipool_for_each_heap(heap, cache) \
	for (int _i = 0; _i < SGIPOOL_NR_HEAPS && ((heap) = READ_ONCE((cache)->heaps[_i])); _i++)

/* mode.c */
extern int sgipool_bypass;
extern bool sgipool_guard_all;
extern struct task_struct *sgipool_watched;
extern struct sgipool_cache *sgipool_front, *sgipool_classes[__SGIPOOL_CLASSES];
void sgipool_mode_start(void);
void sgipool_mode_update(struct sgipool_cache *cache);
void sgipool_mode_add_heap(struct sgipool_cache *cache, struct sgipool_heap *heap);

static inline unsigned long sgipool_mode(const struct sgipool_cache *cache)
{
	/* Pairs with smp_store_release() in sgipool_mode_update(): the mode's heap exists. */
	return smp_load_acquire(&cache->mode);
}

/* The heap that new objects come from in @mode, or NULL. */
static inline struct sgipool_heap *sgipool_heap_for(struct sgipool_cache *cache, unsigned long mode)
{
	return cache->heaps[mode & SGIPOOL_MODE_GUARD ? SGIPOOL_GUARDED : SGIPOOL_PLAIN];
}

/* Whether @cache is a class, or sgipool_front, which serves the sizes above them. */
static inline bool sgipool_is_front(const struct sgipool_cache *cache)
{
	return cache->parent == sgipool_front;
}

static inline struct sgipool_cache *sgipool_cache_for(size_t size)
{
	return __sgipool_has_class(size) ? sgipool_classes[__sgipool_class(size)] : sgipool_front;
}

/* registry.c */
extern struct mutex sgipool_registry_lock;
extern struct list_head sgipool_registry;
void sgipool_escape(char *to, const char *name);
void sgipool_register(struct sgipool_cache *cache);
struct sgipool_cache *sgipool_lookup(const char *name);
void sgipool_mode_update_all(void);

/* slab.c */
DECLARE_PER_CPU(u64 [SGIPOOL_NR_REASONS], sgipool_fallbacks);
const char *sgipool_slab_backing(const struct sgipool_cache *cache);
int sgipool_slab_init(struct sgipool_cache *cache);
bool sgipool_slab_shrink(struct sgipool_cache *cache);
void sgipool_slab_exit(struct sgipool_cache *cache);
enum sgipool_reason sgipool_slab_reason(const struct sgipool_request *req);
void *sgipool_slab_alloc(const struct sgipool_request *req, gfp_t gfp, enum sgipool_reason reason);
void sgipool_slab_free(struct sgipool_cache *cache, const void *p);

static inline void *sgipool_fell_back(void *p, enum sgipool_reason reason)
{
	if (p)
		sgipool_count(sgipool_fallbacks[reason], 1);
	return p;
}

/* handler.c */
bool sgipool_handler_call(const struct sgipool_request *req);
void sgipool_request_end(struct sgipool_request *req);
void sgipool_handler_exit(struct sgipool_cache *cache);
void sgipool_handler_forget(struct module *module);

/* inject.c */
extern struct sgipool_watch *sgipool_current_watch;
extern bool sgipool_watch_incomplete;
bool sgipool_should_fail(const struct sgipool_request *req);
void sgipool_watch_alloc(const struct sgipool_request *req, const void *p);

/* alloc.c */
void *sgipool_alloc_request(struct sgipool_request *req);
void *sgipool_slow_alloc(struct sgipool_cache *cache, size_t size, gfp_t gfp, int nid,
			 unsigned long caller);

/* free.c */
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p);

/* The limit. Each object is charged before it is handed out, and uncharged once it is free. */
static inline bool sgipool_charge(struct sgipool_cache *cache, unsigned long mode)
{
	return !(mode & SGIPOOL_MODE_LIMIT) ||
	       atomic_long_add_unless(&cache->charged, 1, cache->args.limit);
}

static inline void sgipool_uncharge(struct sgipool_cache *cache, unsigned long mode)
{
	/* Pairs with sgipool_charge()'s barrier: whoever gets the room sees the reserve too. */
	if (mode & SGIPOOL_MODE_LIMIT)
		atomic_long_dec_return_release(&cache->charged);
}

/* rcu.c */
int sgipool_rcu_start(void);
void sgipool_rcu_stop(void);
void sgipool_rcu_init(struct sgipool_rcu_queue *queue);
void sgipool_rcu_flush(struct sgipool_cache *cache);
void sgipool_rcu_forget(struct module *module);

/* stats.c */
struct sgipool_stats {
	unsigned long live;
	unsigned long slab_live;	/* the part of @live that is slab memory */
	unsigned long free;
	unsigned long pages;
	u64 allocs;
	u64 releasable;			/* these two in bytes */
	s64 saved;
};

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache);

/* create.c */
int sgipool_front_start(void);
void sgipool_caches_stop(void);
int sgipool_cache_set_guard(struct sgipool_cache *cache, bool on);

#endif /* _SGIPOOL_CACHE_H */
