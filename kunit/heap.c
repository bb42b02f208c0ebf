// SPDX-License-Identifier: GPL-2.0
/* What only a debug build can show: the validator. */

#include "support/support.h"

#define SIZE	64

/* Flips bits of a free object's link for a moment. */
static void expect_fault(struct kunit *test, struct sgipool_cache *cache, unsigned long *link,
			 unsigned long bits, const char *words)
{
	const char *fault;

	*link ^= bits;
	fault = __sgipool_validate(cache);
	*link ^= bits;
	KUNIT_EXPECT_TRUE_MSG(test, fault && strstr(fault, words), "'%s' for '%s'", fault, words);
}

static void validator_names_damage(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	unsigned long *stranger = must(test, kunit_kmalloc(test, SIZE, GFP_KERNEL));
	unsigned long top, next;
	void **objs;

	need_debug_build(test);
	need_fast_paths(test);
	objs = alloc_many(test, cache, 3);
	free_many(cache, objs + 1, 2);
	top = (unsigned long)objs[2];
	next = (unsigned long)objs[1];

	/* On a CPU's list, and then on the page's. */
	for (int shrunk = 0; shrunk < 2; shrunk++) {
		expect_valid(test, cache);
		expect_fault(test, cache, (void *)top, next ^ top, "free twice");
		expect_fault(test, cache, (void *)top, 8, "no object");
		expect_fault(test, cache, (void *)top, next ^ (unsigned long)stranger,
			     "another owner");
		/* Sorting reverses the list. */
		sgipool_cache_shrink(cache);
		swap(top, next);
	}
	free_many(cache, objs, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(validator_names_damage),
	{}
};

SUITE("heap", cases);
