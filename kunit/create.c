// SPDX-License-Identifier: GPL-2.0
/* Creating a cache: bad input, awkward names, and no memory. */

#include "support/errand.h"

static void check_refused(struct kunit *test, const char *name, size_t size,
			  const struct sgipool_cache_args *args, const char *cause)
{
	int rows = read_table(test, "caches").rows;
	struct sgipool_cache *cache;

	EXPECT_REPORT(test, cache = sgipool_cache_create(name, size, args), cause, name ?: "");
	KUNIT_EXPECT_NULL_MSG(test, cache, "despite its %s", cause);
	KUNIT_EXPECT_EQ(test, read_table(test, "caches").rows, rows);
	sgipool_cache_destroy(cache);
}

static void bad_size(struct kunit *test)
{
	check_refused(test, SUBJECT, 0, NULL, "size");
	check_refused(test, SUBJECT, KMALLOC_MAX_SIZE + 1, NULL, "size");
	check_refused(test, SUBJECT, SIZE_MAX, NULL, "size");
	/* Its low 32 bits would make a good size. */
	check_refused(test, SUBJECT, ~(SIZE_MAX >> 1) + 8, NULL, "size");
}

static void bad_alignment(struct kunit *test)
{
	check_refused(test, SUBJECT, 8, ARGS(.align = 3), "align");
	check_refused(test, SUBJECT, 8, ARGS(.align = 24), "align");
	check_refused(test, SUBJECT, 8, ARGS(.align = UINT_MAX), "align");
	check_refused(test, SUBJECT, 8, ARGS(.align = BIT(31)), "align");
}

static void unknown_flag(struct kunit *test)
{
	check_refused(test, SUBJECT, 8, ARGS(.flags = BIT(31)), "flag");
	check_refused(test, SUBJECT, 8, ARGS(.flags = SGIPOOL_GUARD | BIT(7)), "flag");
}

static void bad_reserve(struct kunit *test)
{
	check_refused(test, SUBJECT, 8, ARGS(.reserve = 11, .limit = 10), "reserve");
	check_refused(test, SUBJECT, 8, ARGS(.reserve = ULONG_MAX), "memory");
}

static void missing_name(struct kunit *test)
{
	check_refused(test, NULL, 8, NULL, "name");
	check_refused(test, "", 8, NULL, "name");
}

static void check_shown(struct kunit *test, const char *name, const char *shown)
{
	static size_t size;

	/* Odd sizes, pooled and slab-backed in turn, tell the rows apart. */
	size = (size + 4097) % 8192;
	churn(test, sgipool_kunit_cache_create(test, name, size + 1, NULL), 1);
	KUNIT_EXPECT_EQ_MSG(test, count_rows(test, "caches", shown), 1, "%s", shown);
	KUNIT_EXPECT_EQ(test, cell(test, "caches", shown, "size"), size + 1);
	KUNIT_EXPECT_EQ(test, list_length(test, shown, ""), cell(test, "caches", shown, "free"));
}

static void plain_names_are_unchanged(struct kunit *test)
{
	check_shown(test, "x", "x");
	check_shown(test, "Thirty-one_letters-and_digits01", "Thirty-one_letters-and_digits01");
}

static void awkward_names_are_escaped(struct kunit *test)
{
	check_shown(test, "two words", "two\\040words");
	check_shown(test, "tab\there", "tab\\011here");
	check_shown(test, "two\nlines", "two\\012lines");
	check_shown(test, "two\\040words", "two\\134040words");
	check_shown(test, " ", "\\040");
	check_shown(test, "../up/and/down", "../up/and/down");
	check_shown(test, "%s%n%p", "%s%n%p");
	check_shown(test, "\033[2J", "\\033[2J");
}

static void duplicates_gain_a_number(struct kunit *test)
{
	check_shown(test, "twin", "twin");
	check_shown(test, "twin", "twin#2");
	check_shown(test, "twin", "twin#3");
}

static void lookalikes_get_distinct_rows(struct kunit *test)
{
	char *long_name = memset(zeroed(test, 301, 1), ' ', 300);
	const char *const names[] = {
		"twin#2", "twin", "twin", "twin#2", "class:8", "class:*", long_name, long_name + 1,
	};
	int before = read_table(test, "caches").rows;
	struct table table;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		sgipool_kunit_cache_create(test, names[i], i % 2 ? 8 : 8000, NULL);
	table = read_table(test, "caches");
	KUNIT_EXPECT_EQ(test, table.rows, before + ARRAY_SIZE(names));
	for (int row = 1; row < table.rows; row++) {
		const char *name = table_text(&table, row, "name");

		KUNIT_EXPECT_EQ_MSG(test, count_rows(test, "caches", name), 1, "%s", name);
		KUNIT_EXPECT_EQ_MSG(test, count_rows(test, "classes", name), 0, "%s", name);
		KUNIT_EXPECT_STRNEQ(test, name, "class:*");
	}
}

static void name_is_copied(struct kunit *test)
{
	char name[] = "first";

	sgipool_kunit_cache_create(test, name, 8, NULL);
	strscpy(name, "other", sizeof(name));
	check_shown(test, name, "other");
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", "first"), 1);
}

static void destroy_frees_the_name(struct kunit *test)
{
	sgipool_cache_destroy(must(test, sgipool_cache_create(SUBJECT, 8, NULL)));
	KUNIT_EXPECT_EQ(test, count_rows(test, "caches", SUBJECT), 0);
	KUNIT_EXPECT_EQ(test, count_rows(test, "lists", SUBJECT), 0);
	check_shown(test, SUBJECT, SUBJECT);
}

#define TWINS	4

struct twins {
	atomic_t *ready;
	unsigned int cpu;
	struct sgipool_cache *caches[TWINS];
};

static void create_twins(void *data)
{
	struct twins *twins = data;

	move_to_cpu(twins->cpu);
	for (int i = 0; i < TWINS; i++) {
		atomic_inc(twins->ready);
		while (atomic_read(twins->ready) < 2 * (i + 1))
			cond_resched();
		twins->caches[i] = sgipool_cache_create("twin", 64, ON_SLAB());
	}
}

/* As two devices do that are probed at once. Eight kmem_caches must get eight names. */
static void namesakes_may_be_created_at_once(struct kunit *test)
{
	need_two_cpus(test);
	for (int round = 0; round < 4; round++) {
		struct twins *twins = zeroed(test, 2, sizeof(*twins));
		atomic_t *ready = zeroed(test, 1, sizeof(*ready));
		struct errand *errand;

		twins[0] = (struct twins){ .ready = ready, .cpu = 0 };
		twins[1] = (struct twins){ .ready = ready, .cpu = 1 };
		errand = start_errand(test, create_twins, &twins[1]);
		create_twins(&twins[0]);
		KUNIT_ASSERT_TRUE(test, errand_ends(errand));
		KUNIT_EXPECT_NOT_NULL(test, strstr(read_file(test, "/proc/slabinfo"),
						   "\nsgipool-twin-8 "));
		for (int i = 0; i < 2 * TWINS; i++)
			sgipool_cache_destroy(twins[i / TWINS].caches[i % TWINS]);
	}
}

static struct sgipool_cache *create_failing(unsigned int nth, bool *failed, size_t size,
					    const struct sgipool_cache_args *args)
{
	struct sgipool_cache *cache;

	fail_kernel_allocation(nth);
	cache = sgipool_cache_create(SUBJECT, size, args);
	*failed = kernel_allocation_failed();
	return cache;
}

static void check_each_site(struct kunit *test, size_t size, const struct sgipool_cache_args *args)
{
	unsigned int refusals = 0;
	bool failed = true;

	for (unsigned int nth = 1; failed; nth++) {
		struct sgipool_cache *cache;
		int lines = count_reports(test, cache = create_failing(nth, &failed, size, args),
					  SUBJECT, "memory");

		/* Some failures are made up for, and the cache must then be sound. */
		KUNIT_EXPECT_EQ_MSG(test, lines, !cache, "allocation %u failed", nth);
		KUNIT_EXPECT_TRUE(test, cache || failed);
		if (cache) {
			KUNIT_EXPECT_GE(test, subject_cell(test, "free"), args->reserve);
			churn(test, cache, MANY(50));
		}
		refusals += !cache;
		sgipool_cache_destroy(cache);
		KUNIT_EXPECT_EQ(test, count_rows(test, "caches", SUBJECT), 0);
	}
	KUNIT_EXPECT_GT(test, refusals, 0);
}

static void no_memory_at_each_site(struct kunit *test)
{
	prepare_shortage(test, NO_PAGES | NO_SLAB);
	/* The slab allocator warns when it cannot create a cache. */
	announce(test, "WARNING:");
	check_each_site(test, 64, ARGS());
	check_each_site(test, 500, ARGS(.reserve = 20));
	check_each_site(test, 500, ARGS(.flags = SGIPOOL_GUARD, .reserve = 20));
	check_each_site(test, 1000, ON_SLAB(.reserve = 3));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bad_size),
	KUNIT_CASE(bad_alignment),
	KUNIT_CASE(unknown_flag),
	KUNIT_CASE(bad_reserve),
	KUNIT_CASE(missing_name),
	KUNIT_CASE(plain_names_are_unchanged),
	KUNIT_CASE(awkward_names_are_escaped),
	KUNIT_CASE(duplicates_gain_a_number),
	KUNIT_CASE(lookalikes_get_distinct_rows),
	KUNIT_CASE(name_is_copied),
	KUNIT_CASE(destroy_frees_the_name),
	KUNIT_CASE_SLOW(namesakes_may_be_created_at_once),
	KUNIT_CASE_SLOW(no_memory_at_each_site),
	{}
};

SUITE("create", cases);
