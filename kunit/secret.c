// SPDX-License-Identifier: GPL-2.0
/*
 * No free object gives away the secret that encodes the links. No user can learn that
 * secret, so this suite reads it from the list, as the inline paths do.
 */

#include "support/support.h"

#define OBJECTS	MANY(4000)
#define SIZE	64

/* Objects are handed out page by page, so keeping these keeps nearly every page. */
#define KEPT_EVERY	16

static void expect_hidden(struct kunit *test, void **objs, unsigned long secret, const char *when)
{
	size_t found = 0;

	for (size_t i = 0; i < OBJECTS; i += KEPT_EVERY) {
		unsigned long *page = PTR_ALIGN_DOWN(objs[i], PAGE_SIZE);

		for (size_t word = 0; word < PAGE_SIZE / sizeof(*page); word++)
			found += READ_ONCE_NOCHECK(page[word]) == secret;
	}
	KUNIT_EXPECT_EQ_MSG(test, found, 0, "%s", when);
}

static void check_cache(struct kunit *test, const struct sgipool_cache_args *args, bool bulk)
{
	struct sgipool_cache *cache = subject(test, SIZE, args);
	void **objs = alloc_many(test, cache, OBJECTS);
	unsigned long secret = raw_cpu_ptr(((struct __sgipool_entry *)cache)->push_to)->secret;

	KUNIT_EXPECT_NE(test, secret, 0);
	expect_hidden(test, objs, secret, "in new pages");
	for (size_t i = 0; i < OBJECTS; i += KEPT_EVERY) {
		size_t n = min_t(size_t, KEPT_EVERY, OBJECTS - i) - 1;

		if (bulk)
			sgipool_cache_free_bulk(cache, n, objs + i + 1);
		else
			free_many(cache, objs + i + 1, n);
	}
	expect_hidden(test, objs, secret, "on the lists");
	sgipool_cache_shrink(cache);
	expect_hidden(test, objs, secret, "after a shrink");
	churn(test, cache, OBJECTS / 2);
	expect_hidden(test, objs, secret, "after refills");
	for (size_t i = 0; i < OBJECTS; i += KEPT_EVERY)
		sgipool_cache_free(cache, objs[i]);
}

static void keep_state(void *obj)
{
}

static void no_free_object_holds_it(struct kunit *test)
{
	need_fast_paths(test);
	check_cache(test, ARGS(), false);
	check_cache(test, ARGS(), true);
	check_cache(test, ARGS(.init_once = keep_state), false);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(no_free_object_holds_it),
	{}
};

SUITE("secret", cases);
