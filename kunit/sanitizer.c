// SPDX-License-Identifier: GPL-2.0
/* With bypass, KASAN and kmemleak see each object. */

#include "support/support.h"

#define KMEMLEAK	DEBUGFS "kmemleak"

static void need_sanitizer(struct kunit *test, bool built_in)
{
	if (!built_in || !bypass_mode)
		kunit_skip(test, "needs the sanitizer, and bypass");
}

static void touch(void *byte)
{
	READ_ONCE(*(char *)byte);
}

static void expect_kasan(struct kunit *test, void *byte, const char *bug)
{
	u64 since = log_position();

	announce(test, "BUG: KASAN");
	/* KASAN fails the test of the task that it catches. */
	in_other_task(touch, byte);
	KUNIT_EXPECT_EQ_MSG(test, count_lines(since, "BUG: KASAN", WORDS(bug)), 1,
			    "for %s; is kasan_multi_shot set?", bug);
}

static void kasan_sees_the_front_end(struct kunit *test)
{
	need_sanitizer(test, IS_ENABLED(CONFIG_KASAN));
	for (size_t size = 20; size <= 24; size += 4) {
		void *p = must(test, sgipool_alloc(size, GFP_KERNEL));

		expect_kasan(test, p + size, "out-of-bounds");
		sgipool_free(p);
		expect_kasan(test, p, "use-after-free");
	}
}

static void kasan_sees_a_cache(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 44, NULL);
	void *obj;

	need_sanitizer(test, IS_ENABLED(CONFIG_KASAN));
	obj = *alloc_many(test, cache, 1);
	expect_kasan(test, obj + 44, "out-of-bounds");
	sgipool_cache_free(cache, obj);
	expect_kasan(test, obj, "use-after-free");
}

static void **holder;

/* In another task, so that the test's stack never holds the buffer's address. */
static void attach_buffer(void *command)
{
	*holder = kmalloc(100, GFP_KERNEL);
	sprintf(command, "dump=%#lx", (unsigned long)*holder);
}

static void kmemleak_looks_inside_objects(struct kunit *test)
{
	struct sgipool_cache *cache = subject(test, 40, NULL);
	char command[32];
	u64 since;

	need_sanitizer(test, IS_ENABLED(CONFIG_DEBUG_KMEMLEAK));
	holder = *alloc_many(test, cache, 1);
	in_other_task(attach_buffer, command);
	/* The first scan gives any new object the benefit of the doubt. */
	write_file(test, KMEMLEAK, "scan");
	write_file(test, KMEMLEAK, "scan");
	since = log_position();
	write_file(test, KMEMLEAK, command);
	KUNIT_EXPECT_EQ(test, count_lines(since, "kmemleak:", WORDS(" count = 1")), 1);
	kfree(*holder);
	sgipool_cache_free(cache, holder);
}

static void a_hidden_cache_is_named(struct kunit *test)
{
	u64 since = log_position();

	if (!IS_ENABLED(CONFIG_KASAN))
		kunit_skip(test, "needs KASAN");
	subject(test, 40, ARGS(.flags = SGIPOOL_RESETTABLE));
	sgipool_kunit_cache_create(test, "ordinary", 40, NULL);
	KUNIT_EXPECT_EQ(test, count_lines(since, "sgipool: " SUBJECT, WORDS("KASAN cannot see")),
			1);
	KUNIT_EXPECT_EQ(test, count_lines(since, "sgipool: ordinary", WORDS("KASAN cannot see")),
			!bypass_mode);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(kasan_sees_the_front_end),
	KUNIT_CASE(kasan_sees_a_cache),
	KUNIT_CASE(kmemleak_looks_inside_objects),
	KUNIT_CASE(a_hidden_cache_is_named),
	{}
};

SUITE("sanitizer", cases);
