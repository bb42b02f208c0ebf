/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A path is a kind of cache or call that real modules use, measured on one side of sgipool
 * and on the slab allocator. path_calls.h has the loops. They are compiled once for each
 * way of calling, and that may be through the drop-in header, so this leaves out sgipool.h.
 */
#ifndef _BENCH_PATH_H
#define _BENCH_PATH_H

#include <linux/slab.h>

/* What a cache is created with. A side that lacks a limit or a reserve goes without. */
struct recipe {
	bool on_slab;			/* SGIPOOL_SLAB */
	bool typesafe;
	void (*init_once)(void *obj);
	unsigned long reserve;
	unsigned long limit;
};

/* One random replacement, drawn ahead so that drawing is not measured. */
struct pick {
	u16 slot;
	u16 size;
};

/* Those that allocate return false if they failed. A fill leaves NULL where it did. */
struct calls {
	void *(*create)(const char *name, unsigned int size, const struct recipe *recipe);
	void (*destroy)(void *cache);
	bool (*pairs)(void *cache, size_t size, size_t n);
	bool (*pairs_counted)(void *cache, size_t size, size_t n);
	bool (*pairs_charged)(void *cache, size_t size, size_t n);
	bool (*pairs_rcu)(void *cache, size_t size, size_t n);
	bool (*pairs_above_128)(void *cache, size_t size, size_t n);
	bool (*pairs_above_4096)(void *cache, size_t size, size_t n);
	bool (*fill)(void *cache, size_t size, void **objs, size_t n);
	bool (*fill_node)(void *cache, size_t size, void **objs, size_t n, int nid);
	void (*drain)(void *cache, void **objs, size_t n);
	bool (*bulk)(void *cache, size_t size, void **objs, size_t n);
	void (*replace)(void *cache, size_t size, void **objs, const struct pick *picks, size_t n);
	void (*replace_mixed)(void **objs, const struct pick *picks, size_t n);
};

#define ABOVE_128	256
#define ABOVE_4096	8192

extern const struct calls slub_calls, header_calls, dropin_calls, inline_calls, out_of_line_calls;

#endif /* _BENCH_PATH_H */
