// SPDX-License-Identifier: GPL-2.0
/*
 * A memory shortage: hoard every page that can be had, for a moment. The hoard
 * goes back as soon as the OOM killer is called, so that nobody dies of the test.
 */
#include <linux/delay.h>
#include <linux/oom.h>

#include "torture.h"

#define LARGEST_ORDER	8
#define SHORTAGE_MS	100

static DEFINE_SPINLOCK(hoard_lock);
static LIST_HEAD(hoard);
static unsigned long last_hoarded;

static void release_hoard(void)
{
	struct page *page, *next;
	LIST_HEAD(pages);

	spin_lock(&hoard_lock);
	list_splice_init(&hoard, &pages);
	spin_unlock(&hoard_lock);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		put_page(page);
		cond_resched();
	}
}

/* The hoard may be on its way back already, and that is progress too. */
static int out_of_memory_called(struct notifier_block *block, unsigned long unused, void *freed)
{
	release_hoard();
	if (time_before(jiffies, READ_ONCE(last_hoarded) + 5 * HZ))
		++*(unsigned long *)freed;
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = out_of_memory_called };

/* Single pages come last, and by direct reclaim, which runs sgipool's shrinker. */
static bool hoard_more(unsigned int order)
{
	gfp_t gfp = order ? GFP_NOWAIT | __GFP_COMP : GFP_KERNEL | __GFP_NORETRY;
	struct page *page = alloc_pages(gfp | __GFP_NOWARN | __GFP_NOMEMALLOC, order);

	WRITE_ONCE(last_hoarded, jiffies);
	if (!page)
		return false;
	spin_lock(&hoard_lock);
	list_add(&page->lru, &hoard);
	spin_unlock(&hoard_lock);
	return true;
}

void pressure_apply(struct rnd_state *dice)
{
	unsigned long budget = totalram_pages();
	int order;

	if (!torture_pressure)
		return;
	/* The budget ends this even if the hoard is released again and again. */
	for (order = LARGEST_ORDER; order >= 0; order--) {
		while (budget >> order && hoard_more(order)) {
			budget -= 1UL << order;
			cond_resched();
		}
	}
	msleep(roll(dice, SHORTAGE_MS));
	release_hoard();
	tally(TALLY_SHORTAGE, 1);
}

void pressure_init(void)
{
	last_hoarded = jiffies;
	if (torture_pressure)
		register_oom_notifier(&oom_notifier);
}

void pressure_exit(void)
{
	if (torture_pressure)
		unregister_oom_notifier(&oom_notifier);
}
