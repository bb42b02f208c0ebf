// SPDX-License-Identifier: GPL-2.0
/* While nothing allocates or frees, sgipool's counts must equal those of the crates. */
#include <linux/delay.h>
#include <linux/memory_hotplug.h>

#include "torture.h"
#include "tests/debug.h"

/* Ageing and reclaim move free objects at any time, so two readings may disagree. */
#define READINGS	10
#define READING_GAP_MS	50

struct census {
	long live;
	long pooled;	/* of those, on pool pages */
	long allocs;
};

static struct census take_census(struct target *target)
{
	struct census census = {};
	struct crate *crate;
	unsigned int i;

	for (crate = target->crates; crate < target->crates + CRATES; crate++) {
		census.live += crate->count;
		census.allocs += crate->allocs;
		for (i = 0; i < crate->count; i++)
			census.pooled += sgipool_owns(crate->objs[i]);
	}
	return census;
}

static void expect(struct target *target, const char *what, long actual, long expected)
{
	if (actual != expected)
		complain(target->name, "%s is %ld, not %ld", what, actual, expected);
}

static void audit_cache(struct target *target, const char *caches)
{
	struct census census = take_census(target);
	long pages;

	expect(target, "sgipool_cache_live()", sgipool_cache_live(target->cache), census.live);
	if (!caches)
		return;
	expect(target, "live", table_sum(caches, target->name, "live"), census.live);
	if (!target->bulk_failed)
		expect(target, "allocs", table_sum(caches, target->name, "allocs"), census.allocs);
	pages = table_sum(caches, target->name, "pages");
	if (census.pooled > pages * PAGE_SIZE / target->size)
		complain(target->name, "%ld objects cannot fit in %ld pages", census.pooled, pages);
}

/* Returns the name of a cache whose free objects are not those of its lists, or %NULL. */
static const char *lists_differ(void)
{
	char *caches = table_read("caches"), *lists = table_read("lists");
	const char *culprit = NULL;
	struct target *target;

	for_each_target(target)
		if (caches && lists && target->cache &&
		    table_sum(caches, target->name, "free") !=
		    table_sum(lists, target->name, "length"))
			culprit = target->name;
	kvfree(caches);
	kvfree(lists);
	return culprit;
}

/* Asks about every page of the machine, and so relies on none of sgipool's counters. */
static long count_pool_pages(void)
{
	unsigned long pfn;
	long count = 0;
	int nid;

	for_each_online_node(nid) {
		for (pfn = node_start_pfn(nid); pfn < node_end_pfn(nid); pfn++) {
			struct page *page = pfn_to_online_page(pfn);

			if (page && page_to_nid(page) == nid)
				count += sgipool_owns(page_address(page));
			if (!(pfn % SZ_4K))
				cond_resched();
		}
	}
	return count;
}

static const char *pages_differ(void)
{
	char *caches = table_read("caches"), *classes = table_read("classes");
	bool differ = caches && classes &&
		      table_sum(caches, NULL, "pages") + table_sum(classes, NULL, "pages") !=
		      count_pool_pages();

	kvfree(caches);
	kvfree(classes);
	return differ ? "all caches and classes" : NULL;
}

static void expect_agreement(const char *(*differ)(void), const char *problem)
{
	const char *culprit;
	int readings = 1;

	while ((culprit = differ()) && readings++ < READINGS)
		msleep(READING_GAP_MS);
	if (culprit)
		complain(culprit, "%s", problem);
}

static void audit_totals(void)
{
	char *classes = table_read("classes");

	if (classes)
		expect(targets, "live", table_sum(classes, NULL, "live"),
		       take_census(targets).pooled);
	kvfree(classes);
	expect_agreement(pages_differ, "the pages counted are not the pages held");
}

static void validate(struct target *target)
{
	const char *fault = __sgipool_validate(target->cache);

	if (fault)
		complain(target->name, "%s", fault);
	tally(TALLY_VALIDATE, 1);
}

void audit(void)
{
	struct target *target;
	char *caches;

	sgipool_rcu_barrier();
	caches = table_read("caches");
	for_each_target(target)
		if (target->cache)
			audit_cache(target, caches);
	kvfree(caches);
	for_each_target(target)
		if (is_debug_build() && (target->cache || torture_alone))
			validate(target);
	expect_agreement(lists_differ, "free is not the sum of the lists");
	if (torture_alone)
		audit_totals();
	tally(TALLY_AUDIT, 1);
}

/* With every crate empty, a shrink leaves no page but those of a reserve. */
void audit_empty(void)
{
	struct target *target;
	char *caches;

	audit();
	for_each_target(target)
		if (target->cache)
			sgipool_cache_shrink(target->cache);
	caches = table_read("caches");
	for_each_target(target)
		if (caches && target->cache && !target->args.reserve)
			expect(target, "pages after a shrink",
			       table_sum(caches, target->name, "pages"), 0);
	kvfree(caches);
}
