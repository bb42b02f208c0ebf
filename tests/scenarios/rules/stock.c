// SPDX-License-Identifier: GPL-2.0
/* The verbs for caches and objects. Those that take no cache act on the latest. */
#include <linux/mm.h>
#include <linux/sched.h>

#include "rules.h"

static LIST_HEAD(stocks);

struct stock *latest_stock(void)
{
	return list_first_entry_or_null(&stocks, struct stock, link);
}

bool stock_add(struct stock *stock, gfp_t gfp)
{
	void **obj = stock->side->alloc(stock, gfp | stock->gfp);

	if (obj) {
		*obj = stock->top;
		stock->top = obj;
	}
	return obj;
}

static void stock_empty(struct stock *stock)
{
	void **obj;

	while ((obj = stock->top)) {
		stock->top = *obj;
		stock->side->free(stock, obj);
		cond_resched();
	}
}

void stocks_destroy(void)
{
	struct stock *stock;

	while ((stock = latest_stock())) {
		stock_empty(stock);
		stock->side->destroy(stock);
		list_del(&stock->link);
		kfree(stock);
	}
}

static const struct side *find_side(const char *name)
{
	static const char *const names[] = { "slub", "cache", "class", "header", "dropin" };
	static const struct side *const sides[] = {
		&slub_side, &cache_side, &class_side, &header_side, &dropin_side
	};
	int i = sysfs_match_string(names, name);

	return i < 0 ? NULL : sides[i];
}

static int set_option(struct stock *stock, const char *option)
{
	if (!strcmp(option, "reclaimable"))
		stock->flags |= SLAB_RECLAIM_ACCOUNT;
	else if (!strcmp(option, "typesafe"))
		stock->flags |= SLAB_TYPESAFE_BY_RCU;
	else if (!strcmp(option, "slab_account"))
		stock->flags |= SLAB_ACCOUNT;
	else if (!strcmp(option, "gfp_account"))
		stock->gfp |= __GFP_ACCOUNT;
	else
		return -EINVAL;
	return 0;
}

static int describe(struct stock *stock, const char *text)
{
	char side[16], options[2][16];
	int words = sscanf(text, "%15s %31s %u %15s %15s", side, stock->name, &stock->size,
			   options[0], options[1]);

	if (words < 3 || stock->size < sizeof(struct list_head))
		return -EINVAL;
	for (int i = 0; i < words - 3; i++)
		if (set_option(stock, options[i]))
			return -EINVAL;
	stock->side = find_side(side);
	return stock->side ? 0 : -EINVAL;
}

/* create SIDE NAME SIZE [OPTION [OPTION]] */
static int create(const char *text)
{
	struct stock *stock = kzalloc(sizeof(*stock), GFP_KERNEL);
	int err;

	if (!stock)
		return -ENOMEM;
	err = describe(stock, text) ?: stock->side->create(stock);
	if (err)
		kfree(stock);
	else
		list_add(&stock->link, &stocks);
	return err;
}

VERB(create, create);

/* alloc COUNT */
static int alloc(const char *text)
{
	struct stock *stock = latest_stock();
	unsigned long count;

	if (!stock || kstrtoul(text, 0, &count))
		return -EINVAL;
	while (count--) {
		hoard_full_nodes();
		if (!stock_add(stock, GFP_KERNEL))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

VERB(alloc, alloc);

/* on_node NODE: answers how many of the objects are there. */
static int count_on_node(const char *text)
{
	struct stock *stock = latest_stock();
	unsigned long count = 0;
	int nid;

	if (!stock || kstrtoint(text, 0, &nid))
		return -EINVAL;
	for (void **obj = stock->top; obj; obj = *obj)
		count += page_to_nid(virt_to_page(obj)) == nid;
	answer(count);
	return 0;
}

VERB(on_node, count_on_node);

/* free: frees the objects, and keeps the cache. */
static int free_all(const char *unused)
{
	if (!latest_stock())
		return -EINVAL;
	stock_empty(latest_stock());
	return 0;
}

VERB(free, free_all);

/* destroy: frees every object, and destroys every cache. */
static int destroy_all(const char *unused)
{
	stocks_destroy();
	return 0;
}

VERB(destroy, destroy_all);
