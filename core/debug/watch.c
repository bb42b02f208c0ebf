// SPDX-License-Identifier: GPL-2.0
/* Accounting for each allocation of one task, and failing one of them. */
#include "debug.h"

static struct task_struct *watched __read_mostly;

/* Only the watched task uses these. */
static struct sgipool_watch *findings;
static bool incomplete;

static bool watch_is_on(struct sgipool_cache *cache)
{
	return READ_ONCE(watched);
}

int sgipool_watch_follow(struct sgipool_cache *cache)
{
	sgipool_mode_follow(cache, SGIPOOL_MODE_WATCH, watch_is_on);
	return 0;
}

int sgipool_watch_begin(struct sgipool_watch *watch)
{
	if (cmpxchg(&watched, NULL, current))
		return -EBUSY;
	findings = watch;
	incomplete = false;
	watch->allocs = 0;
	return sgipool_for_all_caches(sgipool_watch_follow);
}

bool sgipool_watch_has_live(void)
{
	return !RB_EMPTY_ROOT(&sgipool_watched_allocs.entries);
}

/* What is still live has leaked. */
int sgipool_watch_end(void)
{
	struct sgipool_ledger_entry leak = {};
	int err = 0;

	findings->leaks = sgipool_ledger_clear(&sgipool_watched_allocs, &leak);
	findings->leak_caller = leak.caller;
	findings->leak_size = leak.size;
	if (incomplete)
		err = -ENOMEM;
	/* Pairs with the next watcher's cmpxchg(). */
	smp_store_release(&watched, NULL);
	sgipool_for_all_caches(sgipool_watch_follow);
	return err;
}

static bool watch_sees_caller(void)
{
	return READ_ONCE(watched) == current && in_task();
}

/* Counts an allocation, and returns whether it is to fail. */
bool sgipool_watch_fails(void)
{
	return watch_sees_caller() && ++findings->allocs == findings->fail_nth;
}

void sgipool_watch_free(const void *p)
{
	sgipool_ledger_find(&sgipool_watched_allocs, p, true);
}

void sgipool_watch_alloc(const struct sgipool_request *req, const void *p)
{
	if (p == req->old)
		return;
	if (req->old)
		sgipool_watch_free(req->old);
	if (watch_sees_caller() &&
	    !sgipool_ledger_add(&sgipool_watched_allocs, p, req->size, req->caller, req->gfp))
		incomplete = true;
}
