// SPDX-License-Identifier: GPL-2.0
/* The live caches: their list, front end first, their names, and what keeps each alive. */
#include <linux/hashtable.h>
#include <linux/stringhash.h>
#include <linux/wait_bit.h>

#include "registry.h"
#include "slab.h"

/* Protects the list and the names. A cache cannot die while a holder of this lock can find it. */
DEFINE_MUTEX(sgipool_registry_lock);
LIST_HEAD(sgipool_registry);
static DEFINE_HASHTABLE(names, 10);
static unsigned int nr_caches;

/* For work that may wait for memory, and so cannot be on sgipool_reclaim_wq. */
struct workqueue_struct *sgipool_wq;

/* Makes a name one printable word. '#' is escaped too, so that only we add suffixes. */
void sgipool_escape(char *to, const char *name)
{
	const u8 *c = name, *end = c + strnlen(name, SGIPOOL_NAME_BYTES);

	for (; c < end; c++) {
		if (*c > ' ' && *c <= '~' && *c != '\\' && *c != '#')
			*to++ = *c;
		else
			to += sprintf(to, "\\%03o", *c);
	}
	*to = '\0';
}

/* All the numbered namesakes of one name share a key, and the name itself has another. */
static unsigned int registry_key(const char *name, size_t length, bool numbered)
{
	return full_name_hash(NULL, name, length) + numbered;
}

struct sgipool_cache *sgipool_lookup(const char *name)
{
	size_t length = strcspn(name, "#");
	struct sgipool_cache *cache;

	lockdep_assert_held(&sgipool_registry_lock);
	hash_for_each_possible(names, cache, by_name, registry_key(name, length, name[length]))
		if (!strcmp(cache->name, name))
			return cache;
	return NULL;
}

/* A number above those of @name's namesakes. The newest comes first, and has the highest. */
static unsigned int registry_next_number(const char *name, size_t length)
{
	struct sgipool_cache *cache;

	hash_for_each_possible(names, cache, by_name, registry_key(name, length, true))
		if (!strncmp(cache->name, name, length) && cache->name[length] == '#')
			return cache->number + 1;
	return 2;
}

void sgipool_register(struct sgipool_cache *cache)
{
	size_t length = strlen(cache->name);

	lockdep_assert_held(&sgipool_registry_lock);
	if (sgipool_lookup(cache->name)) {
		cache->number = registry_next_number(cache->name, length);
		sprintf(cache->name + length, "#%u", cache->number);
	}
	hash_add(names, &cache->by_name, registry_key(cache->name, length, cache->number));
	list_add_tail(&cache->link, &sgipool_registry);
	WRITE_ONCE(nr_caches, nr_caches + 1);
}

/* Waits for the cache's users. A barrier can become one for as long as it is listed. */
void sgipool_unregister(struct sgipool_cache *cache)
{
	for (;;) {
		wait_var_event(&cache->users, !atomic_read_acquire(&cache->users));
		mutex_lock(&sgipool_registry_lock);
		if (!atomic_read_acquire(&cache->users))
			break;
		mutex_unlock(&sgipool_registry_lock);
	}
	hash_del(&cache->by_name);
	list_del(&cache->link);
	sgipool_fallbacks_exit(cache);
	WRITE_ONCE(nr_caches, nr_caches - 1);
	mutex_unlock(&sgipool_registry_lock);
}

unsigned int sgipool_registry_size(void)
{
	return READ_ONCE(nr_caches);
}

void sgipool_cache_put(struct sgipool_cache *cache)
{
	if (atomic_dec_and_test(&cache->users))
		wake_up_var(&cache->users);
}

/* The work's last act must be sgipool_cache_put(). A destroy then need not flush it. */
void sgipool_cache_queue_work(struct sgipool_cache *cache, struct workqueue_struct *wq,
			      struct work_struct *work)
{
	sgipool_cache_get(cache);
	if (!queue_work(wq, work))
		sgipool_cache_put(cache);
}

/* Calls @fn under the lock. Goes on after an error, so that as many caches as possible follow. */
int sgipool_for_all_caches(int (*fn)(struct sgipool_cache *cache))
{
	struct sgipool_cache *cache;
	int result = 0;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link) {
		int err = fn(cache);

		if (err)
			result = err;
		cond_resched();
	}
	return result;
}

int sgipool_registry_start(void)
{
	sgipool_wq = sgipool_workqueue("sgipool_rcu", 0);
	if (!sgipool_wq)
		return -ENOMEM;
	return 0;
}

void sgipool_registry_stop(void)
{
	if (sgipool_wq)
		destroy_workqueue(sgipool_wq);
}
