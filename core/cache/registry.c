// SPDX-License-Identifier: GPL-2.0
/* The list of live caches, the front end first, and the names that they go by. */
#include "cache.h"

/* Protects the list. A cache cannot die while a holder of this lock can find it. */
DEFINE_MUTEX(sgipool_registry_lock);
LIST_HEAD(sgipool_registry);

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

struct sgipool_cache *sgipool_lookup(const char *name)
{
	struct sgipool_cache *cache;

	lockdep_assert_held(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link)
		if (!strcmp(cache->name, name))
			return cache;
	return NULL;
}

/* A taken name gains a number above those that its namesakes have. */
static void registry_make_unique(char *name)
{
	size_t length = strlen(name);
	struct sgipool_cache *cache;
	unsigned int last = 1, number;

	if (!sgipool_lookup(name))
		return;
	list_for_each_entry(cache, &sgipool_registry, link)
		if (!strncmp(cache->name, name, length) && cache->name[length] == '#' &&
		    !kstrtouint(cache->name + length + 1, 10, &number))
			last = max(last, number);
	sprintf(name + length, "#%u", last + 1);
}

void sgipool_register(struct sgipool_cache *cache)
{
	guard(mutex)(&sgipool_registry_lock);
	registry_make_unique(cache->name);
	list_add_tail(&cache->link, &sgipool_registry);
	/* Under the lock, so that a watch that starts or ends now cannot miss the cache. */
	sgipool_mode_update(cache);
}

void sgipool_mode_update_all(void)
{
	struct sgipool_cache *cache;

	guard(mutex)(&sgipool_registry_lock);
	list_for_each_entry(cache, &sgipool_registry, link)
		sgipool_mode_update(cache);
}
