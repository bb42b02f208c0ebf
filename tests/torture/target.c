// SPDX-License-Identifier: GPL-2.0
/* The front end and one cache of each kind, and their lives. */
#include <linux/delay.h>

#include "torture.h"

#define HANDLER_TRIES	8

struct target targets[] = {
	{ "front end", 0, .has_handler = true },
	{ "torture-plain", 56 },
	{ "torture-tiny", 8 },
	{ "torture-large", 512, .has_handler = true },
	{ "torture-aligned", 37, { .align = 64 } },
	{ "torture-once", 72, { .init_once = mark_once } },
	{ "torture-limit", 48, { .limit = 1000 } },
	{ "torture-evicting", 48, { .limit = 700 }, .has_handler = true },
	{ "torture-reserve", 96, { .reserve = 600 } },
	{ "torture-exact", 200, { .reserve = 900, .limit = 900 }, .within_reserve = true },
	{ "torture-guard", 43, { .flags = SGIPOOL_GUARD } },
	{ "torture-slab", 600, { .flags = SGIPOOL_SLAB } },
	{ "torture-slab-reserve", 600, { .flags = SGIPOOL_SLAB, .reserve = 200 },
	  .within_reserve = true },
	{ "torture-typesafe", 64,
	  { .flags = SGIPOOL_SLAB | SGIPOOL_TYPESAFE_BY_RCU, .init_once = mark_once } },
	{ "torture-block", 456 },
	{ "torture-pooled", 1096, { .limit = 500 } },
	{ "torture-pooled-typesafe", 600,
	  { .flags = SGIPOOL_TYPESAFE_BY_RCU, .init_once = mark_once } },
};

const unsigned int nr_targets = ARRAY_SIZE(targets);

/* The first two, which have the inline paths that most clients use, get half the turns. */
struct target *random_target(struct rnd_state *dice)
{
	return &targets[roll(dice, one_in(dice, 2) ? 2 : nr_targets)];
}

static bool evict(struct sgipool_oom_handler *handler, size_t size, bool may_sleep)
{
	struct target *target = container_of(handler, struct target, handler);
	bool progress = false;
	int i;

	tally(TALLY_OVERLAP, atomic_inc_return(&target->handlers_running) > 1);
	tally(TALLY_HANDLER, 1);
	if (may_sleep && (!in_task() || irqs_disabled()))
		complain(target->name, "the handler was told that it may sleep in atomic context");
	else if (may_sleep)
		cond_resched();

	for (i = 0; i < HANDLER_TRIES && !progress; i++) {
		unsigned int victim = atomic_inc_return(&target->victim);
		struct crate *crate = &target->crates[victim % CRATES];

		if (!crate_try_take(crate))
			continue;
		progress = crate->count;
		crate_empty(target, crate, NULL);
		crate_release(crate);
	}
	atomic_dec(&target->handlers_running);
	return progress;
}

static void set_handler(struct target *target)
{
	if (!target->has_handler)
		return;
	target->handler.call = evict;
	if (target->size)
		sgipool_cache_set_oom_handler(target->cache, &target->handler);
	else if (sgipool_set_oom_handler(&target->handler))
		pr_info_once("another module has the front end's handler\n");
}

static void check_handler_gone(struct target *target)
{
	if (atomic_read(&target->handlers_running))
		complain(target->name, "a handler runs after its removal");
}

static void remove_handler(struct target *target)
{
	if (target->size)
		sgipool_cache_remove_oom_handler(target->cache);
	else
		sgipool_remove_oom_handler();
	check_handler_gone(target);
}

/* The caller holds the first crate, which keeps two of these apart. */
void target_reset_handler(struct target *target)
{
	remove_handler(target);
	set_handler(target);
}

/* Filling a reserve fails rather than start the OOM killer, so outwait our own shortages. */
static struct sgipool_cache *create_cache(struct target *target)
{
	struct sgipool_cache *cache;
	int tries = target->args.reserve ? 100 : 1;

	for (;;) {
		cache = sgipool_cache_create(target->name, target->size, &target->args);
		if (cache || !--tries)
			return cache;
		msleep(100);
	}
}

static void empty_all(struct target *target)
{
	int i;

	for (i = 0; i < CRATES; i++) {
		crate_take(&target->crates[i]);
		crate_empty(target, &target->crates[i], NULL);
	}
}

static void release_all(struct target *target)
{
	int i;

	for (i = 0; i < CRATES; i++)
		crate_release(&target->crates[i]);
}

/* Destroys the cache with its handler set, and perhaps with RCU frees in flight. */
void target_recreate(struct target *target)
{
	int i;

	empty_all(target);
	sgipool_cache_destroy(target->cache);
	target->cache = create_cache(target);
	if (!target->cache) {
		/* The crates stay taken, so that nobody uses the target again. */
		complain(target->name, "the cache could not be created again");
		return;
	}
	target->bulk_failed = false;
	for (i = 0; i < CRATES; i++)
		target->crates[i].allocs = 0;
	set_handler(target);
	release_all(target);
}

/*
 * The first and the last guarded cache make the kernel patch its kfree(), which can crash
 * QEMU while other CPUs run there. This one is both, before and after the traffic.
 */
static struct sgipool_cache *anchor;

int targets_init(void)
{
	struct target *target;

	anchor = sgipool_cache_create("torture-anchor", 8,
				      &(struct sgipool_cache_args){ .flags = SGIPOOL_GUARD });
	for_each_target(target) {
		target->crates = kvcalloc(CRATES, sizeof(*target->crates), GFP_KERNEL);
		if (!target->crates)
			return -ENOMEM;
		if (target->size) {
			target->cache = create_cache(target);
			if (!target->cache)
				return -ENOMEM;
		}
		set_handler(target);
	}
	return 0;
}

void targets_empty(void)
{
	struct target *target;

	for_each_target(target) {
		if (target->size && !target->cache)
			continue;
		empty_all(target);
		release_all(target);
	}
}

void targets_exit(void)
{
	struct target *target;

	sgipool_remove_oom_handler();
	for_each_target(target) {
		sgipool_cache_destroy(target->cache);
		kvfree(target->crates);
	}
	sgipool_cache_destroy(anchor);
}
