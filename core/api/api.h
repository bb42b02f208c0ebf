/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top layer: a cache's life, the calls that clients make, and the debugfs files. Clients'
 * headers declare the calls, so this one has only what the files share.
 */
#ifndef _SGIPOOL_API_API_H
#define _SGIPOOL_API_API_H

#include <linux/notifier.h>
#include <linux/seq_file.h>

#include "../path/quick.h"

/* calls.c and realloc.c: their namesakes, on behalf of a client's @caller. */
void *sgipool_front_alloc(struct sgipool_request *req);
void sgipool_free_for(const void *p, unsigned long caller);
bool sgipool_alloc_bulk_for(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs,
			    unsigned long caller);
void *sgipool_realloc_for(const void *p, size_t size, gfp_t gfp, unsigned long caller);
void *sgipool_move(void *to, const void *from, size_t size, unsigned long caller);

/* create.c */
struct sgipool_cache *sgipool_cache_adopt(struct kmem_cache *slab, const char *name,
					  const struct sgipool_cache_args *args,
					  const char *module);
void sgipool_log_failed_create(const char *escaped_name, const char *module, const char *fault);
int sgipool_front_start(void);
void sgipool_caches_stop(void);

/* switch.c */
extern bool sgipool_guard_all, sgipool_front_always_guarded;
bool sgipool_wants_guard(const struct sgipool_cache *cache);
void sgipool_cache_set_guard(struct sgipool_cache *cache, bool on);
int sgipool_guard_follow(struct sgipool_cache *cache);
int sgipool_guard_by_name(const char *name, bool on);
int sgipool_guard_changed(void);
void sgipool_forget_callers(void);

/* stats.c */
struct sgipool_stats {
	unsigned long live;
	unsigned long pool_live;	/* the live objects that the heaps themselves know of */
	unsigned long free;
	unsigned long pages;
	unsigned long peak;		/* the most that @pages has been */
	u64 allocs;
	u64 releasable;			/* these two in bytes */
	s64 saved;
};

struct sgipool_stats sgipool_get_stats(struct sgipool_cache *cache);

/* oom.c */
extern struct notifier_block sgipool_oom_notifier;

/* testing.c */
const char *__sgipool_validate(struct sgipool_cache *cache);

/* table.c */
struct sgipool_table;

struct sgipool_table_file {
	const char *name;
	const char *header;
	void (*rows)(struct sgipool_table *table);	/* runs under sgipool_registry_lock */
	unsigned int bytes_per_cache;			/* a guess at its cells' size */
	int (*write)(const char *name, unsigned long value);	/* or NULL */
	const char *preamble;				/* if set, it is shown in @header's place */
};

int sgipool_table_open(struct inode *inode, struct file *file);
int sgipool_table_release(struct inode *inode, struct file *file);
void sgipool_table_text(struct sgipool_table *table, const char *text);
void sgipool_table_numbered(struct sgipool_table *table, const char *prefix, u64 value);

static inline void sgipool_table_number(struct sgipool_table *table, u64 value)
{
	sgipool_table_numbered(table, "", value);
}

/* slabinfo.c */
void sgipool_slabinfo_rows(struct sgipool_table *table);

/* debugfs.c */
void sgipool_debugfs_start(void);
void sgipool_debugfs_stop(void);

#endif /* _SGIPOOL_API_API_H */
