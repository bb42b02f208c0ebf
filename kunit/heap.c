// SPDX-License-Identifier: GPL-2.0
/* What only a debug build can show: the validator. */

#include "support/support.h"

#define SIZE	64

/* Makes a free object's link lead to @next for a moment. */
static void expect_fault(struct kunit *test, struct sgipool_cache *cache, void *obj, void *next,
			 const char *words)
{
	struct __sgipool_list *list = raw_cpu_ptr(((struct __sgipool_entry *)cache)->push_to);
	unsigned long *link = obj + list->link_offset, whole = *link;
	const char *fault;

	*link = __sgipool_encode(obj, next, list->encoder);
	fault = __sgipool_validate(cache);
	*link = whole;
	KUNIT_EXPECT_TRUE_MSG(test, fault && strstr(fault, words), "'%s' for '%s'", fault, words);
}

static void validator_names_damage(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, SIZE, NULL);
	unsigned long *stranger = must(test, kunit_kmalloc(test, SIZE, GFP_KERNEL));
	void **objs, *top, *next;

	need_debug_build(test);
	need_fast_paths(test);
	objs = alloc_many(test, cache, 3);
	free_many(cache, objs + 1, 2);
	top = objs[2];
	next = objs[1];

	/* On a CPU's list, and then on the page's. */
	for (int shrunk = 0; shrunk < 2; shrunk++) {
		expect_valid(test, cache);
		expect_fault(test, cache, top, top, "free twice");
		expect_fault(test, cache, top, next + 8, "no object");
		expect_fault(test, cache, top, stranger, "another owner");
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
