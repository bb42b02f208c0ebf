/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SGIPOOL_SCENARIO_RULES_H
#define _SGIPOOL_SCENARIO_RULES_H

#include <linux/list.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

struct list_lru;
struct stock;

/**
 * struct side - one way to get objects, so that each can be given the same load
 * @create: Sets the stock's cache. Returns 0 or an errno.
 * @destroy: Undoes @create.
 * @alloc: Returns an object or %NULL.
 * @alloc_lru: The same for a list_lru, if the side has such a call.
 * @free: Takes an object back.
 */
struct side {
	int (*create)(struct stock *stock);
	void (*destroy)(struct stock *stock);
	void *(*alloc)(struct stock *stock, gfp_t gfp);
	void *(*alloc_lru)(struct stock *stock, struct list_lru *lru, gfp_t gfp);
	void (*free)(struct stock *stock, void *obj);
};

/**
 * struct stock - a cache, and the objects that are held from it
 * @link: In the list of stocks.
 * @side: Whose cache it is.
 * @name: The cache's name.
 * @size: The size of an object.
 * @flags: What to create the cache with, in the slab allocator's terms.
 * @gfp: Added to each request.
 * @cache: The side's handle.
 * @top: The latest object. Each points to the one before, so holding takes no memory.
 */
struct stock {
	struct list_head link;
	const struct side *side;
	char name[32];
	unsigned int size;
	slab_flags_t flags;
	gfp_t gfp;
	void *cache;
	void **top;
};

/* A verb is a parameter that runs @fn on what is written to it. */
#define VERB(name, fn) module_param_call(name, run_verb, NULL, fn, 0200)

/* verbs.c */
int run_verb(const char *text, const struct kernel_param *param);
void answer(unsigned long value);

/* native.c, slub.c, header.c, dropin.c */
extern const struct side cache_side, class_side, slub_side, header_side, dropin_side;

/* stock.c */
struct stock *latest_stock(void);
bool stock_add(struct stock *stock, gfp_t gfp);
void stocks_destroy(void);

/* hoard.c */
void hoard(gfp_t gfp, int nid);
void hoard_blocks(size_t size, gfp_t gfp);
void hoard_until_killed(void);
void hoard_full_nodes(void);
void hoard_release(void);

#endif /* _SGIPOOL_SCENARIO_RULES_H */
