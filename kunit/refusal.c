// SPDX-License-Identifier: GPL-2.0
/* A cache with sound arguments that cannot be created: the log must name the real cause. */

#include "support/support.h"

static void expect_cause(struct kunit *test, size_t size, const struct sgipool_cache_args *args,
			 const char *cause)
{
	struct sgipool_cache *cache;

	EXPECT_REPORT(test, cache = sgipool_cache_create(SUBJECT, size, args), SUBJECT, cause);
	KUNIT_EXPECT_NULL(test, cache);
	sgipool_cache_destroy(cache);
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", SUBJECT), 0);
}

static void a_flag_that_no_kernel_has(struct kunit *test)
{
	expect_cause(test, 64, ARGS(.slab_flags = (__force slab_flags_t)BIT(31)),
		     "the slab allocator refuses its flags");
}

static void keep_state(void *obj)
{
}

/* The slab allocator puts its link behind these objects, and the two fit in no slab. */
static void an_object_that_fits_no_slab(struct kunit *test)
{
	static const char cause[] = "the size is too large for the slab allocator";

	expect_cause(test, KMALLOC_MAX_SIZE, ARGS(.init_once = keep_state), cause);
	expect_cause(test, KMALLOC_MAX_SIZE, ARGS(.flags = SGIPOOL_TYPESAFE_BY_RCU), cause);
}

static void a_reserve_larger_than_memory(struct kunit *test)
{
	static const char cause[] = "no memory for the reserve";

	for (size_t size = 4096; size <= 8192; size *= 2) {
		unsigned long too_many = (totalram_pages() + 1) * DIV_ROUND_UP(PAGE_SIZE, size);

		expect_cause(test, size, ARGS(.reserve = too_many), cause);
		expect_cause(test, size, ARGS(.reserve = ULONG_MAX), cause);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_flag_that_no_kernel_has),
	KUNIT_CASE(an_object_that_fits_no_slab),
	KUNIT_CASE(a_reserve_larger_than_memory),
	{}
};

SUITE("refusal", cases);
