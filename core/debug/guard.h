/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guard: finding a client's mistakes. No mistake that it reports may leave a free list damaged.
 *
 *	guard.c		red zones, poison and history for a guarded heap's objects
 *	holders.c	which functions hold those objects
 *	check.c		what a free asks of a pointer, in any memory
 */
#ifndef _SGIPOOL_DEBUG_GUARD_H
#define _SGIPOOL_DEBUG_GUARD_H

#include "../cache/request.h"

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
	void (*init_once)(void *obj);
	bool keeps_state;		/* a free object's contents count, so it gets no poison */
	struct sgipool_quarantine quarantine;
	raw_spinlock_t lock;		/* to add to @holders, and for the samples' weights */
	void *unweighed;		/* the latest sample's record, while it is live */
	struct list_head holders;	/* only grows, so readers need no lock */
	atomic_t blanks;		/* among them, that nobody has claimed */
	struct sgipool_holder unknown;
};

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
int sgipool_add_guarded_heap(struct sgipool_cache *cache);
int sgipool_need_guarded_heap(struct sgipool_cache *cache);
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

/* A heap's guard, or NULL for a plain heap. */
static inline struct sgipool_guard *sgipool_guard_of(const struct sgipool_heap *heap)
{
	if (!heap->quarantine)
		return NULL;
	return container_of(heap->quarantine, struct sgipool_guard, quarantine);
}

/* Whether any address lies in a page of a guarded heap. */
static inline bool sgipool_is_guarded(const void *p)
{
	return __sgipool_may_be_pooled(p) && sgipool_is_pool_page(__sgipool_page(p)) &&
	       sgipool_heap_of(p)->quarantine;
}

/* check.c */
bool sgipool_check_single(const struct sgipool_cache *cache, const void *p);
enum sgipool_memory sgipool_identify_for(const struct sgipool_cache *cache, const void *p);

#endif /* _SGIPOOL_DEBUG_GUARD_H */
