/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top layer: the calls that are thin users of a cache, and the debugfs files.
 * Clients' headers declare the calls, so this one has only what the files share.
 */
#ifndef _SGIPOOL_API_H
#define _SGIPOOL_API_H

#include <linux/seq_file.h>

#include "../cache/quick.h"

static __always_inline void *sgipool_front_alloc(struct sgipool_request *req)
{
	bool popped = false;
	void *obj;

	if (sgipool_may_pop(req->gfp)) {
		preempt_disable();
		popped = __sgipool_pop(raw_cpu_ptr(READ_ONCE(req->cache->quick_pop)), 0, &obj);
		preempt_enable();
	}
	return popped ? sgipool_clear(obj, sgipool_bytes_to_clear(req->cache, req->gfp)) :
			sgipool_alloc_request(req);
}

/* testing.c */
const char *__sgipool_validate(struct sgipool_cache *cache);

/* calls.c, bulk.c and realloc.c: their namesakes, on behalf of a client's @caller. */
void sgipool_free_for(const void *p, unsigned long caller);
void sgipool_free_bulk_for(struct sgipool_cache *cache, size_t n, void **objs,
			   unsigned long caller);
bool sgipool_alloc_bulk_for(struct sgipool_cache *cache, gfp_t gfp, size_t n, void **objs,
			    unsigned long caller);
void *sgipool_realloc_for(const void *p, size_t size, gfp_t gfp, unsigned long caller);
void *sgipool_move(void *to, const void *from, size_t size, unsigned long caller);

/* table.c */
struct sgipool_table;

struct sgipool_table_file {
	const char *name;
	const char *header;
	void (*rows)(struct sgipool_table *table);	/* runs under sgipool_registry_lock */
	unsigned int bytes_per_cache;			/* a guess at its cells' size */
	int (*write)(const char *name, unsigned long value);	/* or NULL */
};

int sgipool_table_open(struct inode *inode, struct file *file);
int sgipool_table_release(struct inode *inode, struct file *file);
void sgipool_table_text(struct sgipool_table *table, const char *text);
void sgipool_table_numbered(struct sgipool_table *table, const char *prefix, u64 value);

static inline void sgipool_table_number(struct sgipool_table *table, u64 value)
{
	sgipool_table_numbered(table, "", value);
}

/* debugfs.c */
void sgipool_debugfs_start(void);
void sgipool_debugfs_stop(void);

#endif /* _SGIPOOL_API_H */
