// SPDX-License-Identifier: GPL-2.0
/* The last moment before the OOM killer acts: give back all idle memory, or say who has it. */
#include <linux/oom.h>

#include "../path/rcu.h"
#include "api.h"

/* Less than this would not end the shortage, and busy caches can always spare a little. */
#define WORTH_A_RETRY	(SZ_256K >> PAGE_SHIFT)

/* How often in a row RCU frees may earn a retry without bringing pages back. */
#define FRUITLESS_RETRIES	8

#define NAMED		8

static void oom_report(void)
{
	struct { struct sgipool_cache *cache; unsigned long pages; } top[NAMED + 1] = {};
	struct sgipool_cache *cache;
	static char line[SZ_1K];	/* under the registry's lock */
	int i, length = 0;

	/* Its holder may be waiting for us. */
	if (!mutex_trylock(&sgipool_registry_lock))
		return;
	list_for_each_entry(cache, &sgipool_registry, link) {
		top[NAMED].cache = cache;
		top[NAMED].pages = sgipool_get_stats(cache).pages;
		for (i = NAMED; i && top[i].pages > top[i - 1].pages; i--)
			swap(top[i], top[i - 1]);
	}
	for (i = 0; i < NAMED && top[i].pages; i++)
		length += scnprintf(line + length, sizeof(line) - length, "%s %s %lu KiB",
				    i ? "," : "", top[i].cache->name,
				    top[i].pages << (PAGE_SHIFT - 10));
	if (length)
		pr_info(SGIPOOL_COPY ": largest caches:%s\n", line);
	mutex_unlock(&sgipool_registry_lock);
}

/* If *@data is not 0 after all notifiers, the allocation is tried again and nobody is killed. */
static int oom_notify(struct notifier_block *block, unsigned long unused, void *data)
{
	static DEFINE_RATELIMIT_STATE(retries, HZ, 2);
	static DEFINE_RATELIMIT_STATE(reports, 5 * HZ, 10);
	static unsigned int fruitless;	/* under the kernel's oom_lock */
	unsigned long by_rcu = sgipool_rcu_reclaim(WORTH_A_RETRY << PAGE_SHIFT) >> PAGE_SHIFT;
	unsigned long pages = sgipool_reclaim_all() >> PAGE_SHIFT, *freed = data;

	ratelimit_set_flags(&retries, RATELIMIT_MSG_ON_RELEASE);
	ratelimit_set_flags(&reports, RATELIMIT_MSG_ON_RELEASE);
	/* Neither lists that fill up again nor steady RCU frees may put off a kill for ever. */
	fruitless++;
	if (pages >= WORTH_A_RETRY)
		fruitless = 0;
	if ((by_rcu >= WORTH_A_RETRY && fruitless <= FRUITLESS_RETRIES) ||
	    (pages >= WORTH_A_RETRY && __ratelimit(&retries)))
		*freed += max(pages, by_rcu);
	else
		fruitless = 0;
	if (!*freed && __ratelimit(&reports))
		oom_report();
	return NOTIFY_OK;
}

/* Last, so that it knows whether another notifier has prevented the kill. */
struct notifier_block sgipool_oom_notifier = { .notifier_call = oom_notify, .priority = INT_MIN };
