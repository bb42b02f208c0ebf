// SPDX-License-Identifier: GPL-2.0
/* How far each kind of caller gets on a machine that has no memory for lesser ones. */
#include <linux/oom.h>
#include <linux/sched/mm.h>

#include "rules.h"

/* How deep the hoard goes. Neither wakes kswapd: that is left to the caller under test. */
#define TO_WATERMARK	__GFP_NOMEMALLOC
#define PAST_ATOMIC	(GFP_ATOMIC & ~__GFP_KSWAPD_RECLAIM)

/* A request that has asked for the OOM killer this often is blocked. */
#define PATIENCE	8

/**
 * struct caller - a kind of caller
 * @name: What the script calls it.
 * @gfp: What it asks with.
 * @depth: All that these flags can get is taken before each of its requests.
 * @once: That is done only before the first, so it keeps what reclaim frees.
 * @reclaimer: It has %PF_MEMALLOC.
 * @victim: The OOM killer has chosen it.
 */
struct caller {
	const char *name;
	gfp_t gfp;
	gfp_t depth;
	bool once;
	bool reclaimer;
	bool victim;
};

static const struct caller callers[] = {
	{ "GFP_NOWAIT", GFP_NOWAIT, TO_WATERMARK },
	{ "GFP_KERNEL", GFP_KERNEL, TO_WATERMARK, .once = true },
	{ "__GFP_HIGH", GFP_NOWAIT | __GFP_HIGH, TO_WATERMARK },
	{ "__GFP_MEMALLOC", GFP_NOIO | __GFP_MEMALLOC, PAST_ATOMIC },
	{ "__GFP_NOFAIL", GFP_NOFS | __GFP_NOFAIL, PAST_ATOMIC },
	{ "PF_MEMALLOC", GFP_NOIO, PAST_ATOMIC, .reclaimer = true },
	{ "victim", GFP_KERNEL, TO_WATERMARK, .victim = true },
};

static struct task_struct *tester;
static unsigned int pleas;

/* Nobody is killed. A blocked request gets the hoard back, so that it returns. */
static int before_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	if (current == tester && ++pleas == PATIENCE)
		hoard_release();
	++*(unsigned long *)freed;
	return NOTIFY_OK;
}

static struct notifier_block killer_notifier = { .notifier_call = before_kill };

static bool request(struct stock *stock, const struct caller *caller)
{
	unsigned int saved = caller->reclaimer ? memalloc_noreclaim_save() : 0;
	bool got;

	pleas = 0;
	got = stock_add(stock, caller->gfp | __GFP_NOWARN);
	if (caller->reclaimer)
		memalloc_noreclaim_restore(saved);
	return got && pleas < PATIENCE;
}

static unsigned long run(struct stock *stock, const struct caller *caller, unsigned long count)
{
	unsigned long got;

	if (caller->victim)
		hoard_until_killed();
	tester = current;
	register_oom_notifier(&killer_notifier);
	hoard(caller->depth, NUMA_NO_NODE);
	hoard_blocks(stock->size, caller->depth);
	for (got = 0; got < count && request(stock, caller); got++)
		if (!caller->once)
			hoard(caller->depth, NUMA_NO_NODE);
	hoard_release();
	unregister_oom_notifier(&killer_notifier);
	return got;
}

/* exhausted CALLER COUNT: answers how many objects it got before it failed or blocked. */
static int exhausted(const char *text)
{
	struct stock *stock = latest_stock();
	unsigned long count;
	char name[16];

	if (!stock || sscanf(text, "%15s %lu", name, &count) != 2)
		return -EINVAL;
	for (int i = 0; i < ARRAY_SIZE(callers); i++) {
		if (!strcmp(callers[i].name, name)) {
			answer(run(stock, &callers[i], count));
			return 0;
		}
	}
	return -EINVAL;
}

VERB(exhausted, exhausted);
