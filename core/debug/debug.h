/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The debug layer: finding a client's mistakes, and naming them.
 *
 *	guard.c		red zones, poison and history for a guarded heap's objects
 *	holders.c	which functions hold those objects
 *	ledger.c	sets of allocations in any memory: arrays, RCU frees, a watched task's
 *	report.c	the log lines
 *
 * It knows heaps, and a cache only by its name. No mistake that it reports may
 * leave a free list damaged.
 */
#ifndef _SGIPOOL_DEBUG_H
#define _SGIPOOL_DEBUG_H

#include <linux/module.h>
#include <linux/rbtree.h>

#include "../heap/heap.h"

/* The front end as a whole, where a name is wanted. Its classes are "class:8" and so on. */
#define SGIPOOL_FRONT_NAME	"class:*"

enum sgipool_mistake {
	SGIPOOL_WRONG_CACHE,
	SGIPOOL_WRONG_COPY,
	SGIPOOL_WRONG_CALL,
	SGIPOOL_DOUBLE_FREE,
	SGIPOOL_LEAK,
	SGIPOOL_LEAK_AT_UNLOAD,
	SGIPOOL_OWNERLESS,
	SGIPOOL_INVALID_POINTER,
	SGIPOOL_WRONG_SIZE,
	SGIPOOL_UNDERFLOW,
	SGIPOOL_OVERFLOW,
	SGIPOOL_USE_AFTER_FREE,
	SGIPOOL_ARRAY_MISMATCH,
	SGIPOOL_STRAY_FREE,
	SGIPOOL_CORRUPT_LIST,
	SGIPOOL_BAD_COPY,
	SGIPOOL_NR_MISTAKES
};

struct sgipool_tally {
	atomic_long_t live;
	atomic_long_t bytes;
};

#define SGIPOOL_CALLER_BITS	2

/* One function's live objects in a guarded heap. */
struct sgipool_holder {
	struct list_head link;
	struct sgipool_tally guarded;
	struct sgipool_tally estimate;	/* of all its objects, from those that are samples */
	unsigned long callers[1 << SGIPOOL_CALLER_BITS];	/* known to be in the function */
	int blank;			/* not 0 until it has a name: see holders.c */
	char function[128];
	char module[MODULE_NAME_LEN];
};

/* What a guarded heap has beyond a plain one. */
struct sgipool_guard {
	const char *name;
	void (*init_once)(void *obj);
	bool keeps_state;		/* a free object's contents count, so it gets no poison */
	struct sgipool_quarantine quarantine;
	raw_spinlock_t lock;		/* to add to @holders, and for the samples' weights */
	void *unweighed;		/* the latest sample's record, while it is live */
	struct list_head holders;	/* only grows, so readers need no lock */
	atomic_t blanks;		/* among them, that nobody has claimed */
	struct sgipool_holder unknown;
};

struct sgipool_ledger {
	raw_spinlock_t lock;		/* protects @entries */
	struct rb_root entries;
};

struct sgipool_ledger_entry {
	struct rb_node node;
	const void *p;
	size_t size;
	unsigned long caller;
};

/* report.c */
extern bool sgipool_ratelimit;
__printf(3, 4) bool sgipool_report(enum sgipool_mistake mistake, const char *name,
				   const char *fmt, ...);

/* holders.c */
#define sgipool_for_each_holder(holder, guard) \
	list_for_each_entry_lockless(holder, &(guard)->holders, link)
struct sgipool_holder *sgipool_holder_for(struct sgipool_guard *guard, unsigned long caller,
					  bool nolock);
void sgipool_holders_add_blanks(struct sgipool_guard *guard, gfp_t gfp);
void sgipool_tally_add(struct sgipool_tally *tally, long objects, size_t size);
void sgipool_holders_forget_callers(struct sgipool_guard *guard);
void sgipool_holders_print(struct sgipool_guard *guard);

/* guard.c */
struct sgipool_guard *sgipool_guard_create(const char *name, unsigned int size, unsigned int align,
					   struct sgipool_layout *layout);
void sgipool_guard_destroy(struct sgipool_guard *guard);
void *sgipool_guard_alloc(void *record, size_t size, unsigned long caller, bool nolock);
void *sgipool_guard_free(void *obj, const size_t *size, unsigned long caller, bool nolock);
void *sgipool_guard_object(const void *record);
bool sgipool_guard_defer(const void *obj, unsigned long caller);
void sgipool_guard_undefer(const void *obj);
bool sgipool_guard_check_live(const void *obj);
size_t sgipool_guard_size(const void *obj);
void sgipool_guard_trim(const void *obj, size_t size);
void sgipool_guard_sample(const void *obj);
bool sgipool_guard_is_sample(const void *record);
void sgipool_guard_unsample(void *record);
void sgipool_guard_weigh(struct sgipool_guard *guard, unsigned long weight);
void sgipool_guard_mark_array(const void *array);
bool sgipool_guard_is_array(const void *p, bool release);
void sgipool_guard_print_history(const void *p);
void sgipool_guard_report_array(const char *name, const void *p, const char *what);

/* Whether any address lies in a page of a guarded heap. */
static inline bool sgipool_is_guarded(const void *p)
{
	return __sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)) &&
	       sgipool_heap_of(p)->guard;
}

/* ledger.c */
extern struct sgipool_ledger sgipool_arrays, sgipool_deferred, sgipool_watched_allocs;
bool sgipool_ledger_add(struct sgipool_ledger *ledger, const void *p, size_t size,
			unsigned long caller, gfp_t gfp);
bool sgipool_ledger_find(struct sgipool_ledger *ledger, const void *p, bool remove);
unsigned long sgipool_ledger_clear(struct sgipool_ledger *ledger, struct sgipool_ledger_entry *one);

#endif /* _SGIPOOL_DEBUG_H */
